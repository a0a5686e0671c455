class Counter:
    def __init__(self):
        self.cnt = 0

    def add(self, amount=1):
        self.cnt += amount

    def describe(self):
        return f"{self.cnt} so far"
