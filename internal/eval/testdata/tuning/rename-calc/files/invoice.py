def calc(item):
    return item["price"] * item["quantity"]


def total(items):
    return sum(calc(item) for item in items)


def largest(items):
    return max(items, key=calc)
