import argparse

parser = argparse.ArgumentParser()
parser.add_argument("fields", nargs="+")
args = parser.parse_args()
print(",".join(args.fields))
