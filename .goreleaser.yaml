version: 2
project_name: pith

before:
  hooks:
    - go mod verify
    - sh -ec '.ci/licenses > THIRD_PARTY_LICENSES'
    - sh -ec 'mkdir -p completions; go build -trimpath ./cmd/pith; for shell in bash zsh fish; do ./pith completion $shell > completions/pith.$shell; done'

env: [CGO_ENABLED=0]

builds:
  # Go takes the version from the tag, as it does for go install.
  - main: ./cmd/pith
    goos: [linux, darwin, windows]
    goarch: [amd64, arm64]
    flags: [-trimpath, -buildvcs=true]
    ldflags: [-s, -w]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files: [LICENSE, THIRD_PARTY_LICENSES, README.md, CHANGELOG.md, docs/*.md, docs/*.png, docs/*.svg, completions/*]
    format_overrides:
      - { goos: windows, formats: [zip] }

nfpms:
  - formats: [deb]
    description: A coding agent for people who run their own models
    maintainer: The pith authors
    homepage: https://github.com/pith/pith
    license: MIT
    section: devel
    recommends: [git, bubblewrap, ca-certificates]
    contents:
      - { src: completions/pith.bash, dst: /usr/share/bash-completion/completions/pith }
      - { src: completions/pith.zsh, dst: /usr/share/zsh/vendor-completions/_pith }
      - { src: completions/pith.fish, dst: /usr/share/fish/vendor_completions.d/pith.fish }
      - { src: LICENSE, dst: /usr/share/doc/pith/copyright }
      - { src: THIRD_PARTY_LICENSES, dst: /usr/share/doc/pith/THIRD_PARTY_LICENSES }

release:
  github: { owner: pith, name: pith }
  draft: true
