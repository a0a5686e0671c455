version: "2"
linters:
  default: standard
  enable: [bodyclose, depguard, errname, errorlint, gocritic, misspell, modernize, nilerr, nolintlint, unconvert, unparam, usestdlibvars, wastedassign]
  settings:
    depguard:
      # The layers themselves are checked by layers_test.go.
      rules:
        start:
          files: ["!$test", "!**/internal/config/cloud/generate/**"]
          deny:
            - { pkg: github.com/alecthomas/chroma/v2, desc: its tables take 20 ms at every start }
            - { pkg: github.com/alecthomas/chroma/v3/styles, desc: it builds every style at every start }
            - { pkg: charm.land, desc: glamour and lipgloss work at init }
            - { pkg: github.com/charmbracelet/glamour, desc: it takes 24 ms at every start }
            - { pkg: github.com/charmbracelet/lipgloss, desc: it may start tmux at init }
            - { pkg: github.com/openai, desc: the SDKs of providers add megabytes and milliseconds }
            - { pkg: github.com/anthropics, desc: the SDKs of providers add megabytes and milliseconds }
            - { pkg: google.golang.org, desc: the SDKs of providers add megabytes and milliseconds }
        loop:
          files: ["**/internal/core/agent/**", "!$test"]
          deny:
            - { pkg: github.com/pith/pith/internal/core/history, desc: the loop knows no storage }
            - { pkg: github.com/pith/pith/internal/provider, desc: the loop knows no provider }
    misspell:
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist: [github.com/pith/pith/internal/testkit]
  exclusions:
    rules:
      # A deferred Close is for what was only read. Files that were written are closed and checked in line.
      - { linters: [errcheck], source: 'defer [\w.]+\.Close\(\)' }
formatters:
  enable: [gofmt]
