STOCK = {"apple": 12, "pear": 4}


def stock_of(item):
    return STOCK[item]


def restock(item, amount):
    STOCK[item] = stock_of(item) + amount
