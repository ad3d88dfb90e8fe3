#!/usr/bin/env python3
"""A Streaming reducer or combiner that adds up each key's values. Lines with one key arrive together."""

import sys
from itertools import groupby


def main() -> None:
    pairs = (line.split(b"\t") for line in sys.stdin.buffer)
    for key, group in groupby(pairs, key=lambda pair: pair[0]):
        sys.stdout.buffer.write(b"%s\t%d\n" % (key, sum(int(count) for _, count in group)))


if __name__ == "__main__":
    main()
