VERSION ?= $(shell git describe --tags --dirty 2>/dev/null | sed 's/^v//' | grep . || echo 0.1.0+$$(git rev-parse --short HEAD 2>/dev/null || echo source))
# Root installs for everyone; others install for themselves.
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64
# The race detector needs a C compiler, so it is on where there is one.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

# The tag leaves out a Markdown library that every start would pay for.
BUILD = CGO_ENABLED=0 go build -tags urfave_cli_no_docs -ldflags '-s -X main.version=$(VERSION)'

.PHONY: build test lint install demo bench chaos dist clean

build:
	$(BUILD) -o bin/ ./cmd/peer

# No cached results: the cache cannot see the sources of the binary that some tests build.
test:
	go test $(RACE) -count=1 -timeout 20m ./...

lint:
	go tool -modfile=.ci/tools/go.mod golangci-lint run --allow-serial-runners

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/peer '$(DESTDIR)$(PREFIX)/bin/peer'
	@case ":$$PATH:" in *':$(PREFIX)/bin:'*) ;; *) echo 'Add $(PREFIX)/bin to your PATH.' ;; esac

demo: build
	@go run ./internal/demo bin/peer

bench:
	go run ./cmd/peer-bench all

chaos:
	go run ./cmd/peer-bench chaos $(FLAGS)

dist:
	rm -rf dist
	set -e; for target in $(TARGETS); do \
		GOOS=$${target%/*} GOARCH=$${target#*/} $(BUILD) -trimpath -o dist/build/$$target/ ./cmd/peer; \
	done
	.ci/packaging/pack.sh '$(VERSION)' $(TARGETS)

clean:
	rm -rf bin dist
