#!/usr/bin/env bash
# Usage: pack.sh VERSION OS/ARCH...
# Packs the binaries that "make dist" left in dist/build into archives, Debian packages and checksums.
set -euo pipefail
export VERSION=$1
shift
build=dist/build

mkdir -p $build/completion
CGO_ENABLED=0 go build -o $build/host/ ./cmd/peer
for shell in bash zsh fish; do
  $build/host/peer completion $shell >$build/completion/$shell
done

for target in "$@"; do
  os=${target%/*}
  export ARCH=${target#*/}
  name=peer_${VERSION}_${os}_$ARCH
  mkdir "$build/$name"
  cp -R "$build/$target"/peer* README.md docs "$build/$name"
  if [ "$os" = windows ]; then
    # Git makes the zip file, so that no other program is needed.
    (cd $build && export GIT_DIR=$name.git GIT_WORK_TREE=. && git init -q && git add -f "$name" &&
      git archive -o "../$name.zip" "$(git write-tree)")
  else
    tar -C $build --owner=0 --group=0 -czf "dist/$name.tar.gz" "$name"
  fi
  if [ "$os" = linux ]; then
    go tool -modfile=.ci/nfpm/go.mod nfpm package --config .ci/packaging/nfpm.yaml --packager deb --target dist/
  fi
done

rm -rf $build
cd dist
if command -v sha256sum >/dev/null; then sha256sum peer_*; else shasum -a 256 peer_*; fi | tee SHA256SUMS
