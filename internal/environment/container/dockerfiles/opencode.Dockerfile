# Its install script puts the program in place.
RUN npm install --global opencode-ai@1.19.5
ENV OPENCODE_DISABLE_AUTOUPDATE=1
