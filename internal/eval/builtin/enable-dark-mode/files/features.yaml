features:
  search: true
  dark_mode: false
  beta_banner: false
