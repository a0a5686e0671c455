def add_tag(tag, tags=None):
    if tags is None:
        tags = []
    tags.append(tag)
    return tags


def format_tags(tags):
    return ", ".join(sorted(tags))
