export CGO_ENABLED ?= 0
# Real clients, peers and the linter are installed here once, and reused.
export MCPCTL_TOOLS ?= /var/tmp/mcpctl-tools
LINTER := $(MCPCTL_TOOLS)/golangci-lint-2.12.2

.PHONY: build test test-e2e bench lint

build:
	go build -ldflags='-s -w' -o bin/ ./cmd/...

test:
	go test ./...

test-e2e:
	go test -tags e2e -count=1 -timeout 60m -p 1 ./e2e/...

bench:
	go test -tags bench -count=1 -timeout 60m -p 1 -run '^$$' -bench . -benchtime 1x ./bench/...

lint: $(LINTER)/bin/golangci-lint
	go vet -tags e2e,bench ./...
	$< run --allow-serial-runners ./...

$(LINTER)/bin/golangci-lint:
	micromamba create --yes --quiet --override-channels --channel conda-forge --prefix $(LINTER) golangci-lint=2.12.2
