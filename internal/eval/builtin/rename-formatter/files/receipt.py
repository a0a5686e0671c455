import money


def receipt_line(name, cents):
    return name + ": " + money.fmt(cents)
