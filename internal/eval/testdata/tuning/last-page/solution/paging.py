def page_count(total, per_page):
    return (total + per_page - 1) // per_page


def page(items, number, per_page):
    start = (number - 1) * per_page
    return items[start:start + per_page]
