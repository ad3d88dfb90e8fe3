"""The Pipes tasks that tests/dumps recorded, for the tests of either end."""

import json
import struct
from collections import Counter
from typing import Any

from support.wire import DUMPS

TEXT = "the quick brown fox\njumps over the lazy dog\nthe café\n"

# Each recording's program, and the stage tool's line that asks for the same task.
TASKS = {
    "map-piped": ("wordcount", "pipes-child --input in --text"),
    "map-partition-combine": ("partition", "pipes-child --input in --text --reduces 2"),
    "map-own-reader": ("own-io", "pipes-child --input own --text --own-reader"),
    "reduce": ("wordcount", "pipes-child --input in --program $PROGRAMS/wordcount | pipes-sort | pipes-reduce"),
    "map-fails": ("fail", "pipes-child --input two --text"),
}
UPLINK_FIELDS = {50: "ss", 51: "iss", 52: "s", 53: "f", 54: "", 55: "iss", 56: "ii", 57: "s"}


def recorded(name: str, side: str) -> bytes:
    return (DUMPS / f"{name}.{side}").read_bytes()


def messages(name: str, direction: str) -> list[dict[str, Any]]:
    lines = map(json.loads, (DUMPS / f"{name}.jsonl").read_text().splitlines())
    return [line for line in lines if line["dir"] == direction]


def meaning(uplink: bytes) -> tuple[list[Any], Counter[bytes]]:
    """The messages that do not depend on the clock, and the counters' sums. Every vint here is one byte."""
    rest, kept, names, sums = bytearray(uplink), [], {}, Counter[bytes]()

    def take(kind: str) -> bytes:
        size = {"i": 1, "f": 4}.get(kind) or rest.pop(0)
        field, rest[:size] = bytes(rest[:size]), b""
        return field

    while rest:
        code = rest.pop(0)
        fields = [take(kind) for kind in UPLINK_FIELDS[code]]
        if code == 55:
            names[fields[0]] = fields[2]
        elif code == 56:
            sums[names[fields[0]]] += struct.unpack("b", fields[1])[0]
        elif code not in (52, 53):
            kept.append((code, *fields))
    return kept, sums


def lines_of(kept: list[Any]) -> bytes:
    return b"".join(b"%s\t%s\n" % message[-2:] for message in kept if message[0] in (50, 51))
