import argparse

parser = argparse.ArgumentParser()
parser.add_argument("words", nargs="+")
parser.add_argument("--reverse", action="store_true")
args = parser.parse_args()
print(" ".join(sorted(args.words, reverse=args.reverse)))
