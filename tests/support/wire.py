"""Pipes messages and dumps, built from pipes-protocol(5) and with none of the toolkit's code."""

import json
import struct
from pathlib import Path
from typing import Any

DUMPS = Path(__file__).resolve().parents[1] / "dumps"
SAMPLES = DUMPS.with_name("samples")
LONG, TEXT = b"org.apache.hadoop.io.LongWritable", b"org.apache.hadoop.io.Text"
START, SET_JOB_CONF, SET_INPUT_TYPES, RUN_MAP, MAP_ITEM, RUN_REDUCE, REDUCE_KEY, REDUCE_VALUE = range(8)
CLOSE, ABORT, AUTHENTICATION_REQ = range(8, 11)
OUTPUT, PARTITIONED_OUTPUT, STATUS, PROGRESS, DONE, REGISTER_COUNTER, INCREMENT_COUNTER = range(50, 57)
AUTHENTICATION_RESP = 57


def vint(value: int) -> bytes:
    if -112 <= value <= 127:
        return struct.pack("b", value)
    magnitude = ~value if value < 0 else value
    size = (magnitude.bit_length() + 7) // 8
    return bytes([(0x88 if value < 0 else 0x90) - size]) + magnitude.to_bytes(size, "big")


def message(code: int, *fields: int | bytes) -> bytes:
    return bytes([code]) + b"".join(vint(it) if isinstance(it, int) else vint(len(it)) + it for it in fields)


def opening(settings: dict[str, str] | None = None) -> bytes:
    strings = [text.encode() for pair in (settings or {}).items() for text in pair]
    request = message(AUTHENTICATION_REQ, b"d" * 28, b"1234")
    return request + message(START, 0) + message(SET_JOB_CONF, len(strings), *strings)


def map_task(values: list[bytes], settings: dict[str, str] | None = None, reducers: int = 1) -> bytes:
    items = b"".join(message(MAP_ITEM, struct.pack(">q", at), value) for at, value in enumerate(values))
    task = message(RUN_MAP, b"split", reducers, 1) + message(SET_INPUT_TYPES, LONG, TEXT)
    return opening(settings) + task + items + message(CLOSE)


def reduce_task(groups: list[tuple[bytes, list[bytes]]], settings: dict[str, str] | None = None) -> bytes:
    parts = [message(REDUCE_KEY, key) + b"".join(message(REDUCE_VALUE, it) for it in values) for key, values in groups]
    return opening(settings) + message(RUN_REDUCE, 0, 1) + b"".join(parts) + message(CLOSE)


def uplink(*messages: bytes) -> bytes:
    return message(AUTHENTICATION_RESP, b"r" * 28) + b"".join(messages) + message(DONE)


def frame(kind: str, payload: bytes, seconds: float = 0) -> bytes:
    return kind.encode() + struct.pack(">qI", round(seconds * 1e6), len(payload)) + payload


def dump(*frames: bytes, end: dict[str, Any] | None = None, **header: Any) -> bytes:
    usual = {"protocol": "pipes", "role": "map", "attempt": "", "started_ms": 1, "command": [], "settings": []}
    last = frame("Z", json.dumps(end or {"exit_code": 0}).encode())
    return b"pipes-dump 1\n" + frame("H", json.dumps(usual | header).encode()) + b"".join(frames) + last


def json_lines(text: bytes) -> list[Any]:
    return [json.loads(line) for line in text.splitlines()]
