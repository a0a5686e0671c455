# pith is mounted from the host.
