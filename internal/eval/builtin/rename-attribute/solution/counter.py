class Counter:
    def __init__(self):
        self.count = 0

    def add(self, amount=1):
        self.count += amount

    def describe(self):
        return f"{self.count} so far"
