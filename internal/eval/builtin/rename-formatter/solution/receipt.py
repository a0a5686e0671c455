import money


def receipt_line(name, cents):
    return name + ": " + money.format_price(cents)
