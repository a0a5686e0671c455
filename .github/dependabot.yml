version: 2
updates:
  - package-ecosystem: gomod
    directory: /
    schedule: { interval: weekly }
    cooldown: { default-days: 2 }
  - package-ecosystem: npm
    directory: /.ci/npm
    schedule: { interval: weekly }
    cooldown: { default-days: 2 }
  - package-ecosystem: github-actions
    directory: /
    schedule: { interval: weekly }
    cooldown: { default-days: 2 }
