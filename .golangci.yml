version: "2"

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [forge-lsp]

linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, unconvert, unparam]
  settings:
    misspell:
      ignore-rules: [analyses]
    depguard:
      # The directions of docs/architecture.md. Tests may wire anything together.
      rules:
        vocabulary:
          files: ["**/graph/*.go", "**/columns/*.go", "!$test"]
          allow: [$gostd]
        core:
          files: ["**/analysis/**", "!$test"]
          deny:
            - {pkg: forge-lsp/plugins, desc: the analysis knows plugins only by their contract}
            - {pkg: forge-lsp/internal, desc: the analysis knows no language}
            - {pkg: forge-lsp/store, desc: the analysis knows the store only as an interface}
            - {pkg: forge-lsp/lsp, desc: the analysis knows no editor}
        languages:
          files: ["**/plugins/**", "**/internal/pgsql/**", "!$test"]
          deny:
            - {pkg: forge-lsp/plugins, desc: plugins meet only through names}
            - {pkg: forge-lsp/analysis$, desc: plugins see only the contract}
            - {pkg: forge-lsp/store, desc: plugins see only the contract}
            - {pkg: forge-lsp/lsp, desc: plugins see only the contract}
            - {pkg: os$, desc: plugins do no I/O}
        edges:
          files: ["**/lsp/*.go", "**/store/*.go", "**/registry/*.go", "!$test"]
          deny:
            - {pkg: forge-lsp/plugins, desc: only cmd names concrete plugins}
            - {pkg: forge-lsp/internal, desc: only cmd names concrete plugins}
            - {pkg: forge-lsp/store, desc: only cmd wires the store in}
        protocol:
          files: ["$all", "!**/lsp/*.go", "!**/internal/lspclient/*.go"]
          deny:
            - {pkg: go.lsp.dev, desc: only lsp knows the protocol}
        duckdb:
          files: ["$all", "!**/store/*.go"]
          deny:
            - {pkg: github.com/duckdb, desc: each test binary that links DuckDB costs seconds}
