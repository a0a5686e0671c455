features:
  search: true
  dark_mode: true
  beta_banner: false
