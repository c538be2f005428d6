name: peer
arch: ${ARCH}
version: ${VERSION}
section: utils
maintainer: The peer project
description: |
  Full-text search across all of a team's machines.
  Each machine indexes its own folders, and any of them searches all. The
  service is off until you set it up in /etc/peer/peer.env.
contents:
  - {src: "dist/build/linux/${ARCH}/peer", dst: /usr/bin/peer, expand: true, file_info: {mode: 0755}}
  - {src: .ci/packaging/peer.service, dst: /usr/lib/systemd/system/peer.service, file_info: {mode: 0644}}
  - {src: .ci/packaging/peer.env, dst: /etc/peer/peer.env, type: config, file_info: {mode: 0644}}
  - {src: dist/build/completion/bash, dst: /usr/share/bash-completion/completions/peer}
  - {src: dist/build/completion/zsh, dst: /usr/share/zsh/vendor-completions/_peer}
  - {src: dist/build/completion/fish, dst: /usr/share/fish/vendor_completions.d/peer.fish}
  - {src: README.md, dst: /usr/share/doc/peer/README.md}
  - {src: docs, dst: /usr/share/doc/peer/docs, type: tree}
depends: [passwd]
scripts:
  postinstall: .ci/packaging/postinst
  preremove: .ci/packaging/prerm
  postremove: .ci/packaging/postrm
