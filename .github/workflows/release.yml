name: release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  # DuckDB and PostgreSQL's parser are C, so each platform builds its own.
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-15, macos-15-intel, windows-2025]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - run: make dist vsix
      - name: Run the archive outside the checkout
        run: |
          tar -xzf - -C "$RUNNER_TEMP" <bin/forge-lsp-*.tar.gz
          cd "$RUNNER_TEMP"/forge-lsp-*/
          ./forge-lsp lineage mart.availability.share_free testdata/example | grep 'Dock reading#free'
          ./forge-lsp index testdata/example
      - run: mv bin/forge-lsp.vsix "$(echo bin/forge-lsp-*.tar.gz | sed 's/tar\.gz$/vsix/')"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: |
            bin/forge-lsp-*.tar.gz
            bin/forge-lsp-*.vsix
          if-no-files-found: error

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: |
          sha256sum forge-lsp-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --repo "$GITHUB_REPOSITORY" forge-lsp-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
