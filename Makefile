VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo devel)
LDFLAGS := -s -w -X main.version=$(VERSION)

.PHONY: build install demo test lint bench catalog clean

build: ## Write bin/forge-lsp
	go build -ldflags '$(LDFLAGS)' -o bin/forge-lsp ./cmd/forge-lsp

install: ## Put forge-lsp into Go's bin folder, or into GOBIN
	go install -ldflags '$(LDFLAGS)' ./cmd/forge-lsp

demo: build ## Run the language server on testdata/example
	go run ./internal/demo bin/forge-lsp testdata/example

test:
	go test ./...

lint:
	golangci-lint run
	go vet ./...

bench: build ## Takes MIMIC=path/to/mimic-iv and LEMMY=path/to/lemmy; see docs/performance.md
	go run ./bench -binary bin/forge-lsp -mimic '$(MIMIC)' -lemmy '$(LEMMY)' $(BENCHFLAGS)

catalog: ## Regenerate the built-in names from the empty database at DSN
	psql -X -d '$(DSN)' -f internal/pgsql/builtin/catalog.sql -o internal/pgsql/builtin/catalog.txt

clean:
	rm -rf bin
