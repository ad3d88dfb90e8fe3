"""What a person sees of a job, on a real terminal."""

import contextlib
import fcntl
import os
import pty
import re
import struct
import subprocess
import termios

import pytest

JOB = "pipes-submit -input in -output out "
COLOR = re.compile(r"\x1b\[\d+m")
ERASE = re.compile(r"\r\x1b\[(\d+)A\x1b\[J")


@pytest.fixture
def terminal(sh, tmp_path):
    """Runs a script on a terminal, and returns all that was sent to it. Once that has `cue`, the file go is made."""
    (tmp_path / "in").write_text("b\t2\na\t1\n")

    def run(script, status=0, columns=80, cue=None):
        ours, theirs = pty.openpty()
        fcntl.ioctl(ours, termios.TIOCSWINSZ, struct.pack("4H", 24, columns, 0, 0))
        env = {**sh.env, "TERM": "xterm", "NO_COLOR": ""}
        command = ["timeout", "60", "bash", "-c", script]
        with subprocess.Popen(command, cwd=tmp_path, env=env, stdin=theirs, stdout=theirs, stderr=theirs) as process:
            os.close(theirs)
            sent = b""
            with contextlib.suppress(OSError):  # The end of a terminal is EIO.
                while chunk := os.read(ours, 4096):
                    sent += chunk
                    if cue and cue in sent:
                        (tmp_path / "go").touch()
        os.close(ours)
        assert process.returncode == status, sent
        return sent.decode().replace("\r\n", "\n")

    return run


def screen_of(sent):
    """The lines that are left to see."""
    first, *rest = ERASE.split(COLOR.sub("", sent))
    lines = first.splitlines()
    for count, text in zip(rest[::2], rest[1::2], strict=True):
        lines[-int(count) :] = text.splitlines()
    return lines


def test_bars_show_rate_and_time_left_and_a_summary_follows(terminal, tmp_path):
    (tmp_path / "map").write_text(
        "#!/bin/sh\necho reporter:counter:Mine,Maps,1 >&2; echo chatter >&2; cat\n"
        f'[ "$mapreduce_task_partition" = 0 ] || until [ -e "{tmp_path}/go" ]; do sleep 0.02; done\n'
    )
    job = "pipes-submit -D mapreduce.local.map.tasks.maximum=1 -files map -input in,b,c -output out -mapper map"
    sent = terminal("cp in b; cp in c; " + job, cue=b"  1/3  ")
    assert re.search(r"map    \[#+\.+\] +\d\d%  1/3  \d+ B/s  [\d.]+ s left\n", COLOR.sub("", sent))
    assert COLOR.search(sent)
    *above, map_bar, reduce_bar, summary, counter = screen_of(sent)
    assert above == ["chatter"] * 3
    assert re.fullmatch(r"map    \[#+\] 100%  3/3  .*B/s  in .* s", map_bar)
    assert re.fullmatch(r"reduce \[#+\] 100%  1/1  .*rec/s  in .* s", reduce_bar)
    assert re.fullmatch(r"Succeeded in .* s: 6 records in, 6 out to out", summary)
    assert counter == "  Mine:Maps=3"


def test_a_failure_is_told_once_and_cannot_steer_the_terminal(terminal, tmp_path):
    (tmp_path / "map").write_text("#!/bin/sh\nprintf 'oh\\033[2Jno' >&2; exit 3\n")
    sent = terminal(JOB + "-file map -mapper map", status=1)
    assert "\x1b[2J" not in sent
    screen = "\n".join(screen_of(sent))
    assert screen.count("its last words: oh") == 1
    assert re.search(r"\nFailed after .* s\n  The job folder is /", screen)


def test_output_on_the_terminal_is_not_erased(terminal):
    screen = screen_of(terminal("pipes-submit -input in -output - -mapper cat -reducer NONE"))
    assert screen[1:-1] == ["b\t2", "a\t1"]


@pytest.mark.parametrize("columns", [8, 30])
def test_bars_never_wrap(terminal, columns):
    *bars, _ = screen_of(terminal(JOB + "-mapper cat", columns=columns))
    assert [len(bar) < columns for bar in bars] == [True, True]


def test_no_color_keeps_the_bars(terminal):
    sent = terminal(f"NO_COLOR=1 {JOB} -mapper cat")
    assert "#] 100%" in sent
    assert not COLOR.search(sent)


def test_quiet_shows_nothing(terminal):
    assert terminal(JOB + "-mapper cat --quiet") == ""


@pytest.mark.parametrize(
    "script",
    [
        JOB + "-mapper cat 2>&1 | cat",
        f"TERM=dumb {JOB} -mapper cat",
        'eval "$(pipes-submit --stand-in root)"; hadoop fs -put in; mapred streaming -input in -output out -mapper cat',
    ],
)
def test_hadoops_lines_are_for_whatever_may_parse_them(terminal, script):
    sent = terminal(script)
    assert " INFO mapreduce.Job:  map 100% reduce 100%\n" in sent
    assert "\x1b" not in sent
