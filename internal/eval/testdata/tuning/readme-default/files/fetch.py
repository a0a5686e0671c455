import argparse

parser = argparse.ArgumentParser()
parser.add_argument("--retries", type=int, default=5)
parser.add_argument("--timeout", type=int, default=30)
