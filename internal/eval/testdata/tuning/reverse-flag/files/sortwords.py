import argparse

parser = argparse.ArgumentParser()
parser.add_argument("words", nargs="+")
args = parser.parse_args()
print(" ".join(sorted(args.words)))
