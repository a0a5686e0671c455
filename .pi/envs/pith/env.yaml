name: pith
description: Work on pith itself
workdir: .
prompt: >-
  You work on pith, a coding agent in Go. Test a change from outside, through e2e, and run
  go vet and the tests of the packages that you touch before you call it done.
rules:
  - path: AGENTS.md
  - path: docs/architecture.md
mcp:
  context7:
    type: local
    command: [npx, -y, --ignore-scripts, "@upstash/context7-mcp@4.7.1"]
skills:
  - { name: systematic-debugging, source: registry, package: obra/superpowers }
permissions:
  bash:
    "git push *": ask
  network:
    allow: [proxy.golang.org, sum.golang.org, storage.googleapis.com, registry.npmjs.org, "*.context7.com"]
deps:
  packages: [tmux]
