RUN npm install --global --ignore-scripts @earendil-works/pi-coding-agent@1.11.0
