name: micromamba
description: Puts conda-forge's micromamba on PATH, after a check of its sum.
runs:
  using: composite
  steps:
    - shell: bash
      run: |
        curl -fsSLo /tmp/micromamba.tar.bz2 https://conda.anaconda.org/conda-forge/linux-64/micromamba-2.9.0-0.tar.bz2
        sha256sum --check <<< '8761c382127e6363bd9e0a2451aa3ef90d071a79133f736e2f759a3bf13040dd /tmp/micromamba.tar.bz2'
        apt-get update -qq && apt-get install -qq --yes bzip2
        tar -xjf /tmp/micromamba.tar.bz2 -C /usr/local bin/micromamba
        git config --global --add safe.directory "$GITHUB_WORKSPACE"
