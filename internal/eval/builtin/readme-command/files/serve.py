print("Listening on port 8000")
