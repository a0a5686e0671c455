from shipping import shipping_cost


def order_total(prices):
    subtotal = sum(prices)
    return subtotal + shipping_cost(subtotal)
