def word_count(text):
    return len(text.split())


def initials(name):
    return "".join(part[0] for part in name.split())
