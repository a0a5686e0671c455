def format_duration(total):
    minutes, seconds = divmod(total, 60)
    return f"{minutes}:{seconds}"
