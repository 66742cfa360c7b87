"""Prints the paths of farro's jars, as spark-submit's --jars takes them."""

import argparse

from . import SetupError, jars


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m farro", description=__doc__)
    parser.add_argument("--spark", metavar="X.Y", help="Spark's version [default: that of SPARK_HOME, or of pyspark]")
    args = parser.parse_args()
    try:
        print(*jars(args.spark), sep=",")
    except SetupError as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
