def flatten(lists):
    return [item for items in lists for item in items]


def first(items):
    return items[0] if items else None
