FROM docker.io/library/node:24-trixie
RUN apt-get update && apt-get install --yes --no-install-recommends gh golang-go jq less pipx ripgrep && rm -rf /var/lib/apt/lists/* \
 && PIPX_HOME=/opt/pipx PIPX_BIN_DIR=/usr/local/bin pipx install uv==0.13.15
