import argparse

parser = argparse.ArgumentParser()
parser.add_argument("fields", nargs="+")
parser.add_argument("--sep", default=",")
args = parser.parse_args()
print(args.sep.join(args.fields))
