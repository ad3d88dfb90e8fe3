#!/usr/bin/env python3
"""A Streaming mapper that keeps only the words in dictionary.txt, which -files puts in its working folder.

pipes-submit -files dictionary_mapper.py,sum_reducer.py,dictionary.txt -input books -output counts
    -mapper dictionary_mapper.py -reducer sum_reducer.py
"""

import sys
from pathlib import Path


def main() -> None:
    dictionary = set(Path("dictionary.txt").read_bytes().split())
    unknown = 0
    for line in sys.stdin.buffer:
        for word in line.split():
            if word in dictionary:
                sys.stdout.buffer.write(word + b"\t1\n")
            else:
                unknown += 1
    print(f"reporter:counter:Dictionary,Unknown words,{unknown}", file=sys.stderr)


if __name__ == "__main__":
    main()
