#!/usr/bin/env python3
"""A Streaming reducer or combiner that keeps each key's highest value, holding only that one in memory."""

import sys
from itertools import groupby


def main() -> None:
    readings = (line.split("\t") for line in sys.stdin)
    for year, group in groupby(readings, key=lambda reading: reading[0]):
        print(year, max(int(temperature) for _, temperature in group), sep="\t")


if __name__ == "__main__":
    main()
