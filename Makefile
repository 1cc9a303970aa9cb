VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS := -s -w -X main.version=$(VERSION)
NPM_PROJECTS := graphview editors/vscode
NODE_MODULES := $(NPM_PROJECTS:%=%/node_modules/go.mod)

.PHONY: build install vsix demo test test-go test-npm lint graphview bench catalog clean

build: ## Write bin/forge-lsp
	go build -ldflags '$(LDFLAGS)' -o bin/forge-lsp ./cmd/forge-lsp

install: ## Put forge-lsp into Go's bin folder, or into GOBIN
	go install -ldflags '$(LDFLAGS)' ./cmd/forge-lsp

vsix: build editors/vscode/node_modules/go.mod ## Write bin/forge-lsp.vsix, the VS Code extension with the server inside
	npm --prefix editors/vscode run package

demo: build ## Run the language server on testdata/example
	go run ./internal/demo bin/forge-lsp testdata/example

test: test-go
ifeq ($(shell command -v npm)$(CI),)
	@echo "npm is not installed, so the tests of the graph view and the VS Code extension are skipped"
else
	$(MAKE) test-npm
endif

test-go:
	go test ./...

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

bench: build ## Takes MIMIC=path/to/mimic-iv, LEMMY= and JOB=; see docs/performance.md
	go run ./bench -binary bin/forge-lsp -mimic '$(MIMIC)' -lemmy '$(LEMMY)' -job '$(JOB)' $(BENCHFLAGS)

catalog: ## Regenerate the built-in names from the empty database at DSN
	psql -X -d '$(DSN)' -f internal/pgsql/builtin/catalog.sql -o internal/pgsql/builtin/catalog.txt
	psql -X -d '$(DSN)' -f internal/pgsql/builtin/words.sql -o internal/pgsql/builtin/words.txt

clean:
	rm -rf bin
