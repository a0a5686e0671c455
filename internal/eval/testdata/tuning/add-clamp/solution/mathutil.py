def lerp(a, b, t):
    return a + (b - a) * t


def sign(value):
    return (value > 0) - (value < 0)


def clamp(value, low, high):
    return max(low, min(value, high))
