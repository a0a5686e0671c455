name: CI

on:
  pull_request:
  push:
    branches: [main]
    tags: ["v*"]
  schedule:
    - cron: "17 5 * * *"

permissions:
  contents: read

jobs:
  test:
    if: github.event_name != 'schedule'
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    # The tests make namespaces and containers.
    container: { image: "golang:1.26.8-bookworm", options: --privileged --init }
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with: { persist-credentials: false }
      - uses: ./.github/actions/micromamba
      - run: .ci/run

  vulnerabilities:
    runs-on: ubuntu-24.04
    container: golang:1.26.8-bookworm
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with: { persist-credentials: false }
      - run: go run golang.org/x/vuln/cmd/govulncheck@v1.10.0 ./...
        env: { GOFLAGS: -buildvcs=false }

  release:
    if: github.ref_type == 'tag'
    needs: [test, vulnerabilities]
    runs-on: ubuntu-24.04
    container: golang:1.26.8-bookworm
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@08c6903cd8c0fde910a37f88322edcfb5dd907a8 # v5.0.0
        with: { persist-credentials: false, fetch-depth: 0 }
      - uses: ./.github/actions/micromamba
      - run: |
          micromamba create --yes --quiet --prefix /opt/goreleaser --override-channels --channel conda-forge goreleaser=2.11.2
          echo /opt/goreleaser/bin >> "$GITHUB_PATH"
      - run: .ci/release
      - run: goreleaser release
        env:
          GITHUB_TOKEN: ${{ secrets.GITHUB_TOKEN }}
