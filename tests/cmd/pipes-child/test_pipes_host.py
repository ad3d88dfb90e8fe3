"""Our end of Pipes against Apache's client, as tests/dumps recorded it."""

import sys
from pathlib import Path

import pytest
from support.jobs import JAVA, log_of, write
from support.recorded_traffic import TASKS, TEXT, lines_of, meaning, messages, recorded

HANDSHAKE_BYTES = 30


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


@pytest.mark.parametrize(("uplink", "attempts"), [(b"2\x8c\x7f\xff\xff\xff", 1), (b"2\xff", 4)])
def test_a_message_past_the_limit_is_the_one_fault_that_is_not_tried_again(sh, uplink, attempts):
    host(sh, "map-piped", uplink, status=1)
    job = f"DOWNLINK_END= pipes-submit {JAVA} -D mapreduce.job.maps=1 -input in -output out -program ./child"
    assert log_of(sh(job, status=1)).count("Status : FAILED") == attempts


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
