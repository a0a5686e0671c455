# Its install script puts the program in place.
RUN npm install --global @anthropic-ai/claude-code@2.1.358
ENV DISABLE_AUTOUPDATER=1
