"""Recording with the tools and with tap, and playing again with replay and minimize."""

import os
import pty
import shutil
import signal
import socket
import subprocess
import sys

import pytest
from support import wire
from support.wire import DUMPS, dump, frame, json_lines, map_task, message, reduce_task

JAVA_IO = "-D mapreduce.pipes.isjavarecordreader=true -D mapreduce.pipes.isjavarecordwriter=true"
MAP = f"{DUMPS}/map-piped.down {DUMPS}/map-piped.up"


def events(sh, path, options=""):
    return json_lines(sh(f"pipes-inspect decode --json {options} {path}").out)


def script(sh, name, text):
    (sh.folder / name).write_text(f"#!/bin/bash\n{text}\n")
    (sh.folder / name).chmod(0o755)


def streaming(sh, lines, **header):
    (sh.folder / "dump").write_bytes(dump(frame("D", lines), protocol="streaming", end={"exit_code": 1}, **header))


def need(program):
    if not shutil.which(program):
        (pytest.fail if "PIPES_CI" in os.environ else pytest.skip)(
            f"{program} is missing; run: .make/packages debuggers"
        )


def test_a_job_keeps_a_dump_of_each_attempt_or_only_of_those_that_fail(sh):
    script(sh, "flaky", "cat; [[ $mapreduce_task_attempt_id != *_m_*_0 ]] || { echo oops >&2; exit 3; }")
    job = "echo word >in; pipes-submit -input in -output out.{0} -mapper ./flaky -reducer cat --job-dir {0} --{0}"
    sh(job.format("dump") + " && " + job.format("dump-failed"))
    assert len(list(sh.folder.glob("dump/attempts/*/dump"))) == 3
    [failed] = sh.folder.glob("dump-failed/attempts/*/dump")
    assert failed.stat().st_mode & 0o777 == 0o600
    *lines, end = events(sh, failed)
    assert [(it["dir"], it["text"]) for it in lines] == [("down", "word"), ("up", "word"), ("stderr", "oops")]
    assert end["exit_code"] == 3 and "failed with code 3" in end["failure"]


def test_the_stage_tools_record_what_replays_and_never_the_secret(sh):
    copy = 'cp "$(printenv hadoop.pipes.shared.secret.location)"'
    script(sh, "program", f"{copy} {sh.folder}/secret.$$; exec $EXAMPLES/wordcount")
    child = "echo to be or not to be >in; pipes-child --input in --program ./program --dump map"
    sh(f"{child} | pipes-sort | pipes-reduce --program ./program --dump reduce")
    recorded = (sh.folder / "map").read_bytes() + (sh.folder / "reduce").read_bytes()
    assert [path.read_bytes() in recorded for path in sh.folder.glob("secret.*")] == [False, False]
    for name in ("map", "reduce"):
        assert b"it agrees" in sh(f"pipes-inspect check {name} && pipes-inspect replay {name} -- ./program").err


def test_a_dump_cut_off_by_a_kill_is_read_up_to_the_cut(sh):
    sh("echo word >in; pipes-child --input in --mapper 'sh -c \"cat; sleep 60\"' --dump dump >out & "
       "until pipes-inspect decode dump 2>&1 | grep -q ' up '; do sleep 0.02; done; kill -9 $!")  # fmt: skip
    result = sh("pipes-inspect decode dump", status=1)
    assert result.out.count(b'"word"') == 2 and b"cut short" in result.err
    result = sh("pipes-inspect replay dump -- cat")
    assert b"Playing what is whole" in result.err and b"as far as that went" in result.err


def test_tap_changes_nothing_and_records_what_the_parent_does(sh):
    script(sh, "tap", f'exec pipes-inspect tap --dump {sh.folder}/taps -- "$@"')
    job = f"pipes-submit pipes {JAVA_IO} $generic -input in -program $EXAMPLES/wordcount"
    sh(f"mkdir taps; seq 100000 >in; {job} -output plain")
    tapped = "generic=-Dmapreduce.pipes.executable.interpretor=$PWD/tap"
    sh(f"{tapped}; {job} -output tapped --dump --job-dir job && diff -r plain tapped")
    taps = sorted((sh.folder / "taps").iterdir())
    assert len(taps) == 2
    for tap in taps:
        assert sh(f"pipes-inspect diff {tap} job/attempts/{tap.stem}/dump").out == b""
    assert b"Pipes reduce" in sh(f"pipes-inspect decode {taps[1]} | head -1").out


CHILD = """
import os, signal, socket, sys
address = "127.0.0.1", int(os.environ["mapreduce.pipes.command.port"])
task = socket.create_connection(address)
task.sendall(task.recv(1))
socket.create_connection(address).close()
print("last words", file=sys.stderr, flush=True)
signal.pause()
"""


@pytest.mark.parametrize("path", ["dump", "missing/dump"])
def test_tap_passes_on_bytes_pings_stderr_and_signals_even_if_it_cannot_record(sh, path):
    with socket.create_server(("127.0.0.1", 0)) as parent:
        parent.settimeout(30)
        env = sh.env | {"mapreduce.pipes.command.port": str(parent.getsockname()[1])}
        command = ["pipes-inspect", "tap", "--dump", path, "--", sys.executable, "-c", CHILD]
        with (
            subprocess.Popen(command, cwd=sh.folder, env=env, stderr=subprocess.PIPE) as tap,
            parent.accept()[0] as task,
        ):
            task.sendall(b"\x08")
            assert task.recv(1) == b"\x08"
            with parent.accept()[0] as ping:
                assert ping.recv(1) == b""
            said = next(line for line in tap.stderr if b"last words" in line)
            tap.terminate()
            assert (said, tap.wait(30)) == (b"last words\n", -signal.SIGTERM)
    if path == "dump":
        assert b"was killed by SIGTERM" in sh("pipes-inspect decode dump", status=1).out


@pytest.mark.parametrize(
    ("name", "program"),
    [("map-piped", "wordcount"), ("reduce", "wordcount"), ("map-partition-combine", "partition")],
)
def test_hadoops_recordings_replay_to_the_same_uplink(sh, name, program):
    assert b"it agrees" in sh(f"pipes-inspect replay {DUMPS}/{name}.{{down,up}} -- $PROGRAMS/{program}").err


def test_a_program_with_its_own_reader_or_writer_replays_away_from_home(sh):
    replay = f"pipes-inspect replay {DUMPS}/map-own-reader.{{down,up}}"
    assert (
        b"it agrees" in sh(f"printf 'to be or\\nnot to be\\n' >a.txt; {replay} --input a.txt -- $PROGRAMS/own-io").err
    )
    settings = {"mapreduce.task.output.dir": "file:/no/such/folder", "mapreduce.task.partition": "0"}
    task = reduce_task([(b"k", [b"2", b"3"])], settings).replace(message(wire.RUN_REDUCE, 0, 1), b"\5\0\0")
    sh("pipes-inspect replay - -- $EXAMPLES/wordcount-own-io", task)
    sh(
        "mkdir kept; pipes-inspect replay -D mapred.work.output.dir=file:$PWD/kept - -- $EXAMPLES/wordcount-own-io",
        task,
    )
    assert b"5" in (sh.folder / "kept/part-00000").read_bytes()
    assert os.listdir(sh.env["TMPDIR"]) == []


def test_replay_shows_a_difference_a_failure_and_a_cure(sh):
    assert b"the uplinks differ" in sh(f"pipes-inspect replay {MAP} -- $PROGRAMS/fail", status=1).out
    failed = f"pipes-inspect replay {DUMPS}/map-fails.{{down,up}}"
    err = sh(f"{failed} -D test.how=crash --dump again -- $PROGRAMS/fail", status=1).err
    assert b"killed by SIGSEGV" in err and b"failed too" in err
    assert events(sh, "again")[-1]["signal"] == signal.SIGSEGV
    assert b"as far as that went" in sh(f"{failed} -D test.where= -- $PROGRAMS/fail").err


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (f"{MAP} -- true", 1, b"never connected"),
        (f"{MAP} --timeout 0.05 -- sleep 60", 1, b"silent for 0.05 s"),
        (f"{MAP} -- no-such-program", 2, b"not on PATH"),
        (MAP, 2, b"expected a program"),
        (f"{DUMPS}/reduce.up -- true", 1, b"no downlink"),
        (f"<(head -c 70 {DUMPS}/reduce.down) -- true", 1, b"no task to play"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_replay_says_why_it_cannot(sh, arguments, status, cause):
    assert cause in sh(f"pipes-inspect replay {arguments}", status=status).err


def test_a_streaming_replay_has_the_settings_but_not_a_strangers_variables(sh):
    sh("echo a >in; pipes-child --input in --mapper 'printenv my_key' -D my.key=blue -D pipes.env.X=tiger --dump dump")
    assert b"tiger" not in (sh.folder / "dump").read_bytes()
    assert b"it agrees" in sh("pipes-inspect replay dump -- printenv my_key").err
    streaming(sh, b"", settings=[["BASH.ENV", "$(touch ran)"]])
    assert b"BASH.ENV is not put" in sh("pipes-inspect replay dump -- bash -c true").err
    assert not (sh.folder / "ran").exists()


@pytest.mark.parametrize("debugger", ["gdb -q -nx -batch -ex run --args", "valgrind -q --tool=none"])
def test_replay_works_under_a_debugger(sh, programs, debugger):
    need(debugger.split()[0])
    if b"__asan_init" in (programs / "wordcount").read_bytes():
        pytest.skip("AddressSanitizer cannot run under another tool")
    assert b"it agrees" in sh(f"SHELL=/bin/sh pipes-inspect replay {MAP} -- {debugger} $PROGRAMS/wordcount").err


def test_at_a_terminal_the_program_has_the_keys_and_may_run_the_task_twice(sh):
    script(
        sh, "debugger", "trap 'go=1' INT; $1; echo ready; until [[ $go ]]; do sleep 0.02; done; read -r </dev/tty; $1"
    )
    command = f"exec setsid -cw pipes-inspect replay {MAP} --dump dump -- ./debugger $PROGRAMS/wordcount"
    ours, theirs = pty.openpty()
    with subprocess.Popen(
        ["bash", "-c", command], cwd=sh.folder, env=sh.env, stdin=theirs, stdout=subprocess.PIPE
    ) as run:
        assert run.stdout.readline() == b"ready\n"
        os.write(ours, b"\x03\n")
        assert run.wait(30) == 0
    os.close(ours)
    os.close(theirs)
    assert len(events(sh, "dump", "--type DONE")) == 1


def test_minimize_finds_the_one_record_of_a_pipes_map(sh):
    values = [b"0" * 87 + b"+00221"] * 20000
    values[12344] = b"short"
    (sh.folder / "down").write_bytes(map_task(values)[:-9])  # As a parent leaves it when its child dies.
    assert (
        sh("pipes-inspect minimize down -- $EXAMPLES/max-temperature").out == b'record 12345: key=12344 value="short"\n'
    )
    assert (
        b"weather record: short" in sh("pipes-inspect replay minimized.dump -- $EXAMPLES/max-temperature", status=1).err
    )


@pytest.mark.parametrize("place", [0, 1, 2])
def test_minimize_keeps_a_reduce_value_with_its_key(sh, place):
    groups = [(b"k%02d" % number, [b"1"] * 3) for number in range(30)]
    groups[17][1][place] = b"many"
    out = sh("pipes-inspect minimize - -- $EXAMPLES/max-temperature", reduce_task(groups)).out
    assert out == b'record %d: key="k17" value="many"\n' % (52 + place)


def test_minimize_keeps_records_that_fail_only_together_and_is_not_led_off_by_another_failure(sh):
    rules = """/^7$/ { armed = 1 }
        /^93$/ && armed { print "boom at", NR; hit = 1; exit 1 }
        END { if (!hit && NR < 50) { print "too few"; exit 1 } }"""
    script(sh, "map", f"exec awk '{rules}' >&2")
    streaming(sh, b"".join(b"%d\n" % number for number in range(1, 101)))
    assert sh("pipes-inspect minimize dump -o small -- ./map").out == b'record 7: "7"\nrecord 93: "93"\n'
    assert sh("pipes-inspect minimize dump --match '^boom' -- ./map").out == b'record 7: "7"\nrecord 93: "93"\n'
    assert b"limit of --max-runs" in sh("pipes-inspect minimize dump --max-runs 3 -- ./map").err


def test_minimize_takes_typed_bytes_a_pair_at_a_time(sh):
    pairs = [
        b"\3\0\0\0" + bytes([number]) + b"\7\0\0\0\3" + (b"bad" if number == 11 else b"o\nk") for number in range(40)
    ]
    streaming(sh, b"".join(pairs), settings=[["stream.map.input", "typedbytes"]])
    assert sh("pipes-inspect minimize dump -- sh -c '! grep -aq bad'").out == b'record 12: key=11 value="bad"\n'


def test_minimize_says_when_records_are_not_to_blame(sh):
    streaming(sh, b"a\nb\n")
    assert b"does not fail here" in sh("pipes-inspect minimize dump -- cat", status=1).err
    assert not (sh.folder / "minimized.dump").exists()
    result = sh("pipes-inspect minimize dump -- sh -c 'mktemp -u >&2; exit 2'")
    assert result.out == b"" and b"kept 0 of 2 records" in result.err
    assert b"last words change" in result.err and b"the recorded program exited with code 1" in result.err
    assert b"read its input itself" in sh(f"pipes-inspect minimize {DUMPS}/map-own-reader.down -- true", status=1).err
