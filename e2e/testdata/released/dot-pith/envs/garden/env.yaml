name: garden
description: For the garden
agent: pith
model: local/m1
prompt: Be brief.
mcp:
  shed:
    type: remote
    url: http://mcp.invalid
