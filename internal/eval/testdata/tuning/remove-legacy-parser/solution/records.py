def parse(line):
    return line.strip().split(",")


def parse_all(lines):
    return [parse(line) for line in lines]
