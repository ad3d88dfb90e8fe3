"""Each end of our Pipes against Apache's other end, as tests/dumps recorded it."""

import json
import socket
import struct
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from jobs import log_of, write

DUMPS = Path(__file__).parents[1] / "dumps"
TEXT = "the quick brown fox\njumps over the lazy dog\nthe café\n"
HANDSHAKE_BYTES = 30

# Each recording's program, and the stage tool's line that asks for the same task.
TASKS = {
    "map-piped": ("wordcount", "pipes-child --input in --text"),
    "map-partition-combine": ("partition", "pipes-child --input in --text --reduces 2"),
    "map-own-reader": ("own-io", "pipes-child --input own --text --own-reader"),
    "reduce": ("wordcount", "pipes-child --input in --program $PROGRAMS/wordcount | pipes-sort | pipes-reduce"),
    "map-fails": ("fail", "pipes-child --input two --text"),
}
UPLINK_FIELDS = {50: "ss", 51: "iss", 52: "s", 53: "f", 54: "", 55: "iss", 56: "ii", 57: "s"}


def recorded(name, side):
    return (DUMPS / f"{name}.{side}").read_bytes()


def messages(name, direction):
    lines = map(json.loads, (DUMPS / f"{name}.jsonl").read_text().splitlines())
    return [line for line in lines if line["dir"] == direction]


def meaning(uplink):
    """The messages that do not depend on the clock, and the counters' sums. Every vint here is one byte."""
    rest, kept, names, sums = bytearray(uplink), [], {}, Counter()

    def take(kind):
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


def after_settings(name):
    """Hadoop's downlink from where it no longer names the files of its own machine."""
    down = messages(name, "down")
    return recorded(name, "down")[down[3 if name == "reduce" else min(4, len(down) - 1)]["offset"] :]


def host(sh, name, uplink=None, manner="", status=0, first="", then=""):
    """Runs our host with a child that plays the recorded uplink, or `uplink`."""
    write(sh, "in", TEXT)
    write(sh, "own", "to be or\nnot to be\n")
    write(sh, "two", "one\ntwo\n")
    write(sh, "child", f"#!{sys.executable} -IS\n" + Path(__file__).with_name("recorded_child.py").read_text())
    sh.env["UPLINK"] = str(write(sh, "uplink", recorded(name, "up")[HANDSHAKE_BYTES:] if uplink is None else uplink))
    sh.env.update(DOWNLINK=str(sh.folder / "downlink"), DOWNLINK_END=after_settings(name)[-12:].hex(), MANNER=manner)
    tool = TASKS[name][1] if not then else TASKS[name][1].replace(" --text", "")
    return sh(f"{first}{tool} --program ./child --counters {then}", status=status)


def lines_of(kept):
    return b"".join(b"%s\t%s\n" % message[-2:] for message in kept if message[0] in (50, 51))


@pytest.mark.parametrize("manner", ["", "trickle"])
@pytest.mark.parametrize("name", ["map-piped", "map-partition-combine", "map-own-reader", "reduce"])
def test_our_host_sends_what_hadoop_sent_and_takes_what_apaches_client_answered(sh, name, manner):
    result = host(sh, name, manner=manner)
    kept, sums = meaning(recorded(name, "up"))
    assert result.out == lines_of(kept)
    assert [name for name, total in sums.items() if b"\t%s=%d\n" % (name, total) not in result.err] == []
    downlink = (sh.folder / "downlink").read_bytes()
    assert downlink.startswith(b"\0\0\1")
    assert downlink.endswith(after_settings(name)[-18:] if name == "map-own-reader" else after_settings(name))


def test_our_host_keeps_the_partitions_that_apaches_client_chose(sh):
    then = "| pipes-sort | pipes-reduce --partition 0"
    assert host(sh, "map-partition-combine", then=then).out == b"lazy\t1\nover\t1\n"


def test_our_host_fails_an_uplink_with_no_done(sh):
    assert "without sending DONE" in log_of(host(sh, "map-fails", status=1))


@pytest.mark.parametrize(
    ("uplink", "words"),
    [
        (b"2\1k\5v", "without sending DONE"),
        (b"2\1k\1vhello", "at byte 35"),
        (b"2\xff", "negative length"),
        (b"2\x8c\x7f\xff\xff\xff", "512 MiB"),
        (b"3\2\1k\1v6", "expected a partition from 0 to 1, got 2"),
        (b"8\7\1", "never registered"),
    ],
)
def test_our_host_names_what_breaks_the_protocol(sh, uplink, words):
    assert words in log_of(host(sh, "map-partition-combine", uplink, status=1))


@pytest.mark.parametrize(("manner", "who"), [("wrong digest", "we refused it"), ("refuse", "it refused our digest")])
def test_digests_that_differ_name_the_side_that_refused(sh, manner, who):
    log = log_of(host(sh, "map-piped", manner=manner, status=1))
    assert [words for words in ("authentication failed", who, "libhadooppipes") if words not in log] == []


def test_a_program_that_is_killed_in_the_handshake_is_not_blamed_for_its_digest(sh):
    log = log_of(host(sh, "map-piped", manner="die", status=1))
    assert "SIGKILL" in log
    assert "digest" not in log


@pytest.mark.parametrize(("manner", "descriptors"), [("strangers", 1024), ("crowd", 256)])
def test_strangers_on_the_port_neither_take_nor_stall_the_task(sh, manner, descriptors):
    result = host(sh, "map-piped", manner=manner, first=f"ulimit -n {descriptors}; ")
    assert result.out == lines_of(meaning(recorded("map-piped", "up"))[0])


def test_the_host_listens_on_loopback_only(sh):
    port = '$(printf %04X "$(printenv mapreduce.pipes.command.port)")'
    write(sh, "p", f'#!/bin/bash\ngrep -ho "[0-9A-F]*:{port} 0*:0000 0A" /proc/net/tcp* >&2\n', 0o755)
    assert "its last words: 0100007F:" in log_of(sh("pipes-child --input p --program ./p --text", status=1))


def downlink_for(sh, name):
    """The split of map-own-reader names a file in /tmp; this one of the same length is in the test's folder."""
    write(sh, "in/a.txt", "to be or\nnot to be\n")
    down = recorded(name, "down")
    return down.replace(b"\x1afile:/tmp/job/own/in/a.txt", b"\x1afile:././././././/in/a.txt")


def client_environment(sh, **variables):
    return {"hadoop.pipes.shared.secret.location": str(write(sh, "secret", "open-sesame")), **variables}


def over_a_socket(sh, program, downlink):
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.settimeout(30)
        variables = client_environment(sh, **{"mapreduce.pipes.command.port": str(server.getsockname()[1])})
        with subprocess.Popen(program, cwd=sh.folder, env=variables), server.accept()[0] as connection:
            connection.settimeout(30)
            connection.sendall(downlink)
            return connection.makefile("rb").read()


def over_a_command_file(sh, program, downlink):
    variables = client_environment(sh, **{"mapreduce.pipes.commandfile": str(write(sh, "commands", downlink))})
    subprocess.run(program, cwd=sh.folder, env=variables, timeout=30)
    return (sh.folder / "commands.out").read_bytes()


@pytest.mark.parametrize("transport", [over_a_socket, over_a_command_file])
@pytest.mark.parametrize("name", TASKS)
def test_our_client_answers_hadoop_as_apaches_did(sh, programs, name, transport):
    uplink = transport(sh, programs / TASKS[name][0], downlink_for(sh, name))
    assert meaning(uplink) == meaning(recorded(name, "up"))


def test_our_client_runs_hadoops_own_command_file(sh, programs):
    kept, _ = meaning(over_a_command_file(sh, programs / "wordcount", recorded("downlink", "data")))
    assert lines_of(kept).decode() == "".join(f"{word}\t1\n" for word in TEXT.split())
    assert kept[-1] == (54,)


def test_our_client_sends_nothing_to_a_parent_with_another_secret(sh, programs):
    downlink = recorded("map-piped", "down").replace(b"MPPNFyEg", b"mppnfyeg")
    assert over_a_command_file(sh, programs / "wordcount", downlink) == b""


@pytest.mark.parametrize("name", ["map-piped", "reduce"])
def test_our_client_gives_the_same_records_over_text(sh, name):
    forms = {
        "START": "start\t{version}",
        "RUN_MAP": "runMap\tsplit\t{reducers}\ttrue",
        "SET_INPUT_TYPES": "setInputTypes\t{key_class}\t{value_class}",
        "MAP_ITEM": "mapItem\t0\t{value}",
        "RUN_REDUCE": "runReduce\t{partition}\ttrue",
        "REDUCE_KEY": "reduceKey\t{key}",
        "REDUCE_VALUE": "reduceValue\t{value}",
        "CLOSE": "close",
    }
    lines = [forms[line["type"]].format(**line) + "\n" for line in messages(name, "down") if line["type"] in forms]
    printed = sh("$PROGRAMS/wordcount", "".join(lines).encode("latin-1"), status=None).out.splitlines(keepends=True)
    records = b"".join(line.removeprefix(b"output\t") for line in printed if line.startswith(b"output\t"))
    assert records == lines_of(meaning(recorded(name, "up"))[0]).replace("é".encode(), rb"\c3\a9")
    assert printed[-1] == b"done\n"
