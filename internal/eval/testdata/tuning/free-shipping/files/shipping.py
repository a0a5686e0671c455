FLAT_RATE = 5


def shipping_cost(subtotal):
    if subtotal > 50:
        return 0
    return FLAT_RATE
