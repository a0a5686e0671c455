STOCK = {"apple": 12, "pear": 4}


def stock_of(item):
    return STOCK.get(item, 0)


def restock(item, amount):
    STOCK[item] = stock_of(item) + amount
