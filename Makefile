export CGO_ENABLED ?= 0
# Real clients, peers and the linter are installed here once, and reused.
export MCPCTL_TOOLS ?= /var/tmp/mcpctl-tools
LINTER := $(MCPCTL_TOOLS)/golangci-lint-2.16.0
GORELEASER ?= $(MCPCTL_TOOLS)/goreleaser-2.11.2/bin/goreleaser
CONDA := micromamba create --yes --quiet --override-channels --channel conda-forge

PREFIX ?= /usr/local
# zsh and sh pass PREFIX=~/.local as it is, and the recipes quote it.
tilde = $(filter ~%,$(patsubst x%,%,$(firstword $(subst /, ,x$1))))
expand = $(if $(tilde),$(subst ^$(tilde),$(or $(wildcard $(tilde)),$(error $(tilde) is not a home)),^$1),$1)
override PREFIX := $(call expand,$(PREFIX))
override DESTDIR := $(call expand,$(DESTDIR))
FOR_BASH := share/bash-completion/completions/mcpctl
FOR_ZSH := share/zsh/site-functions/_mcpctl
FOR_FISH := share/fish/vendor_completions.d/mcpctl.fish
INSTALLED := bin/mcpctl bin/mcpctl-recall $(FOR_BASH) $(FOR_ZSH) $(FOR_FISH)
# Of `make dist`: the last tag, such as v1.2.3, and how far past it this commit is.
VERSION ?= $(patsubst v%,%,$(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo 0.0.0-dev))

.PHONY: build demo completions install uninstall dist cross test test-race test-e2e bench lint

build:
	go build -ldflags='-s -w' -o bin/ ./cmd/...

completions: build
	mkdir -p bin/completions
	for shell in bash zsh fish; do bin/mcpctl completion $$shell >bin/completions/mcpctl.$$shell || exit; done

install: completions
	umask 022 && for dir in $(dir $(INSTALLED)); do mkdir -p "$(DESTDIR)$(PREFIX)/$$dir" || exit; done
	install -m 755 bin/mcpctl bin/mcpctl-recall "$(DESTDIR)$(PREFIX)/bin/"
	install -m 644 bin/completions/mcpctl.bash "$(DESTDIR)$(PREFIX)/$(FOR_BASH)"
	install -m 644 bin/completions/mcpctl.zsh "$(DESTDIR)$(PREFIX)/$(FOR_ZSH)"
	install -m 644 bin/completions/mcpctl.fish "$(DESTDIR)$(PREFIX)/$(FOR_FISH)"

uninstall:
	for file in $(INSTALLED); do rm -f "$(DESTDIR)$(PREFIX)/$$file" || exit; done

dist: | $(GORELEASER)
	VERSION=$(VERSION) $(GORELEASER) release --snapshot --clean

cross:
	for os in darwin windows; do GOOS=$$os go build ./... && GOOS=$$os go vet ./... || exit; done

# Plans and applies ./mcp.hcl in a home that is then thrown away.
demo: build
	@home=$$(mktemp -d) && trap 'rm -rf "$$home"' EXIT && \
	for command in plan 'apply -y' plan; do \
		printf '\n$$ mcpctl %s\n' "$$command"; \
		env -i HOME="$$home" TERM="$$TERM" bin/mcpctl $$command || exit; \
	done

test:
	go test ./...

test-race:
	CGO_ENABLED=1 go test -race -timeout 30m ./...

test-e2e:
	go test -tags e2e -count=1 -timeout 60m -p 1 ./e2e/...

bench:
	go test -tags bench -count=1 -timeout 60m -p 1 -run '^$$' -bench . -benchtime 1x ./bench/...

lint: $(LINTER)/bin/golangci-lint
	go vet -tags e2e,bench ./...
	$< run --allow-serial-runners ./...

# From source, as it must be built with a Go as new as the code's.
$(LINTER)/bin/golangci-lint:
	GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0

$(MCPCTL_TOOLS)/goreleaser-%/bin/goreleaser:
	$(CONDA) --prefix $(MCPCTL_TOOLS)/goreleaser-$* goreleaser=$*
