def add_tag(tag, tags=[]):
    tags.append(tag)
    return tags


def format_tags(tags):
    return ", ".join(sorted(tags))
