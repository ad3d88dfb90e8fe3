#!/usr/bin/env python3
"""A Streaming mapper from records of NOAA's Integrated Surface Database to year and temperature.

pipes-submit -files max_temperature_mapper.py,max_reducer.py -input ncdc -output hottest
    -mapper max_temperature_mapper.py -reducer max_reducer.py
"""

import sys


def main() -> None:
    for line in sys.stdin:
        year, temperature, quality = line[15:19], line[87:92], line[92]
        if temperature != "+9999" and quality in "01459":
            print(year, temperature, sep="\t")


if __name__ == "__main__":
    main()
