version: 2
updates:
  - package-ecosystem: gomod
    directory: /
    schedule: { interval: weekly }
    cooldown: { default-days: 2 }
  - package-ecosystem: npm
    directories: [/.ci/npm, /.ci/pi-packages]
    schedule: { interval: weekly }
    cooldown: { default-days: 2 }
  - package-ecosystem: github-actions
    directory: /
    schedule: { interval: weekly }
    cooldown: { default-days: 2 }
