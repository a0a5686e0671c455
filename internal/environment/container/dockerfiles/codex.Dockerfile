RUN npm install --global --ignore-scripts @openai/codex@0.177.3
