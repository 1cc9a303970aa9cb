VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS := -s -w -X main.version=$(VERSION)
BINARY := bin/forge-lsp$(shell go env GOEXE)
RELEASE := forge-lsp-$(VERSION)-$(shell go env GOOS)-$(shell go env GOARCH)
NPM_PROJECTS := graphview editors/vscode
NODE_MODULES := $(NPM_PROJECTS:%=%/node_modules/go.mod)

.PHONY: build install dist vsix demo test test-go test-race test-npm lint graphview bench catalog clean

build: ## Write bin/forge-lsp
	go build -ldflags '$(LDFLAGS)' -o $(BINARY) ./cmd/forge-lsp

install: ## Put forge-lsp into Go's bin folder, or into GOBIN
	go install -ldflags '$(LDFLAGS)' ./cmd/forge-lsp

dist: build bin/NOTICES ## Write a release archive for this machine into bin
	rm -rf bin/$(RELEASE) && mkdir -p bin/$(RELEASE)/editors bin/$(RELEASE)/testdata
	cp -R $(BINARY) bin/NOTICES LICENSE README.md docs examples bin/$(RELEASE)
	cp -R editors/nvim bin/$(RELEASE)/editors
	cp -R testdata/example bin/$(RELEASE)/testdata
	tar -C bin -czf bin/$(RELEASE).tar.gz $(RELEASE)
	rm -rf bin/$(RELEASE)

bin/NOTICES: go.mod | build
	go list -deps -f '{{with .Module}}{{if not .Main}}{{.Path}} {{.Dir}}{{end}}{{end}}' ./cmd/forge-lsp | sort -u | while read -r module folder; do \
	  printf '\n==== %s\n\n' "$$module"; find "$$folder" -maxdepth 1 -type f \( -iname 'licen[cs]e*' -o -iname 'notice*' -o -iname 'copying*' \) -exec cat {} +; \
	done >$@

vsix: build bin/NOTICES editors/vscode/node_modules/go.mod ## Write bin/forge-lsp.vsix, the VS Code extension with the server inside
	npm --prefix editors/vscode run package

demo: build ## Run the language server on testdata/example
	go run ./internal/demo $(BINARY) testdata/example

test: test-go
ifeq ($(shell command -v npm)$(CI),)
	@echo "npm is not installed, so the tests of the graph view and the VS Code extension are skipped"
else
	$(MAKE) test-npm
endif

test-go:
	go test ./...

# The C parser is compiled again for this, which is quickest without optimising.
test-race:
	CGO_CFLAGS=-O0 go test -race ./lsp

test-npm: vsix $(NODE_MODULES)
	npm --prefix graphview test
	npm --prefix editors/vscode test

lint: $(NODE_MODULES)
	golangci-lint run
	go vet ./...
	ruff check --no-cache
	mypy --strict --cache-dir=/dev/null bench examples/python testdata/dbt_expand.py
	npm --prefix graphview run lint
	npm --prefix editors/vscode run lint
	luacheck --quiet --config editors/nvim/.luacheckrc editors/nvim
	luacheck --quiet --config editors/nvim/.luacheckrc --max-line-length 140 testdata/*.lua

graphview: graphview/node_modules/go.mod ## Rebuild graphview/dist, which is committed so that go build needs no npm
	npm --prefix graphview run build

# The go.mod marks the install as done, and keeps Go's tools out of the Go files that npm packages ship.
%/node_modules/go.mod: %/package-lock.json
	npm --prefix $* ci
	echo 'module node_modules' >$@

bench: build bin/peers ## Takes MIMIC=path/to/mimic-iv, LEMMY= and JOB=; see docs/performance.md
	go run ./bench -binary $(BINARY) -peers bin/peers/node_modules -mimic '$(MIMIC)' -lemmy '$(LEMMY)' -job '$(JOB)' $(BENCHFLAGS)

bin/peers:
	npm install --prefix $@ --no-save @pondpilot/flowscope-core@0.3.1 squawk-cli@2.74.0 || { rm -rf $@; exit 1; }
	echo 'module peers' >$@/go.mod

catalog: ## Regenerate the built-in names from the empty database at DSN
	psql -X -d '$(DSN)' -f internal/pgsql/builtin/catalog.sql -o internal/pgsql/builtin/catalog.txt
	psql -X -d '$(DSN)' -f internal/pgsql/builtin/words.sql -o internal/pgsql/builtin/words.txt

clean:
	rm -rf bin
