"""What the report of a failed task must name."""

import re
import sys

import pytest
from support.jobs import JAVA, script, submit, write
from support.messages import fails

pytestmark = pytest.mark.usefixtures("sorted_pairs")


@pytest.mark.parametrize("first_line", ["#!/bin/sh", "#!/usr/bin/env sh"])
def test_a_crlf_script_gets_a_command_that_mends_it(sh, first_line):
    write(sh, "my src/m.sh", f"{first_line}\r\ncat\r\n")
    job = submit("-mapper renamed", "-files 'my src/m.sh#renamed'")
    log = fails(sh, job, "renamed exists", "line 1 ends in CR")
    assert log.count("Status : FAILED") == 1
    sh(re.search("mend it with: (.*)", log)[1])
    sh(job)


def test_a_script_with_a_byte_order_mark_gets_a_command_that_mends_it(sh):
    write(sh, "m.py", f"\ufeff#!{sys.executable}\nprint(input())\n")
    job = submit("-mapper m.py", "-files m.py")
    sh(re.search("remove it with: (.*)", fails(sh, job, "byte order mark"))[1])
    sh(job)


def test_a_script_with_no_interpreter_line(sh):
    write(sh, "m.py", "import sys\nfor line in sys.stdin:\n  print(line)\n")
    script(sh, "bin/import", "exit 127")  # ImageMagick has a command of that name.
    job = "PATH=$PWD/bin:$PATH " + submit("-mapper m.py", "-files m.py")
    fails(sh, job, "no #! line, so sh ran it", "-mapper 'python3 m.py'")


def test_a_missing_interpreter(sh):
    write(sh, "m.py", "#!/usr/bin/env anaconda9\n")
    script(sh, "bin/anaconda3", "")
    job = "PATH=$PWD/bin:$PATH " + submit("-mapper m.py", "-files m.py")
    fails(sh, job, "interpreter anaconda9", f"not on PATH ({sh.folder}/bin:", f"there is {sh.folder}/bin/anaconda3")


def test_a_programs_own_error_is_not_repeated_by_retries_nor_hidden_by_a_broken_pipe(sh):
    sh("seq 500000 >in/a.txt")
    write(sh, "m.py", f'#!{sys.executable}\nprint "x"\n')
    log = fails(sh, submit("-mapper m.py", "-files m.py"), "SyntaxError", "subprocess failed with code 1")
    assert (log.count("Status : FAILED"), log.count("SyntaxError"), log.count("Broken pipe")) == (4, 2, 0)


def test_a_report_has_the_task_the_command_the_input_the_records_and_the_last_words(sh):
    script(sh, "m.sh", "cat; seq 100 >&2; echo the end >&2; exit 3")
    log = fails(
        sh,
        submit("-mapper 'm.sh now'", "-files m.sh"),
        f"map 0 ({sh.folder}/in/a.txt:0+8)",
        "`m.sh now` exited with code 3",
        "sent 2 records\n",
        "the end",
    )
    assert log.endswith("Job not successful!\nStreaming Command Failed!\n")


@pytest.mark.parametrize(
    ("setup", "command", "words"),
    [
        ("", submit("-mapper 'cat | wc -l'"), ["no shell runs", "[cat] [|] [wc] [-l]", "sh -c"]),
        ("echo text >in/x.gz", submit("-mapper cat"), ["in/x.gz: not a gzip file", "suffix .gz chose"]),
        (
            "seq 100000 | gzip | head -c 3000 >in/x.gz",
            submit("-mapper cat"),
            ["in/x.gz", "at byte 3000", "not the mapper"],
        ),
        ("", submit("-mapper 'grep zzz'"), ["no output", "stderr is empty", "stream.non.zero.exit.is.failure=false"]),
        ("seq 500000 >in/a.txt", submit("-mapper 'head -n1'"), ["exited with code 0", "unread", "small inputs hide"]),
        ("echo 'kill -SEGV $$' >m", submit("-mapper 'sh m'", "-files m"), ["code 139", "killed by SIGSEGV"]),
        ("echo 'kill -KILL $$' >m", submit("-mapper 'sh m'", "-files m"), ["code 137", "SIGKILL", "peak memory was"]),
        ("echo 'sh -c \"kill -SEGV \\$\\$\"; exit' >m", submit("-mapper 'sh m'", "-files m"), ["by SIGSEGV"]),
        (
            "",
            submit("-mapper 'sleep 50'", "-D mapreduce.task.timeout=50"),
            ["was silent for", "mapreduce.task.timeout, is 50 ms", "reporter:status:"],
        ),
        (
            "printf '<configuration><property><name>big</name><value>%0140000d</value></property></configuration>' >c",
            submit("-mapper cat", "-conf c"),
            ["big has 140000 bytes", "stream.jobconf.truncate.limit"],
        ),
        ("", submit("-program $EXAMPLES/wordcount"), ["RecordReader not defined", JAVA]),
        (
            "",
            submit("-program $PROGRAMS/fail", f"{JAVA} -D test.where=map -D test.how=throw"),
            ["SIGABRT", "what():  asked to fail in map", "a\\t1"],
        ),
        ("", submit("-program /bin/true", JAVA), ["exited with code 0", "without connecting", "Streaming mapper?"]),
        (
            "cc -shared -x c /dev/null -o libgone.so && echo 'int main() {}' | "
            "cc -x c - -Wl,--no-as-needed -L. -lgone -o p && rm libgone.so",
            submit("-program p", JAVA),
            ["exited with code 127", "libgone.so: cannot open shared object file"],
        ),
    ],
    ids=[
        "shell syntax",
        "not really gzip",
        "gzip cut short",
        "grep finds nothing",
        "mapper stops reading",
        "SIGSEGV",
        "SIGKILL",
        "signal behind a shell",
        "silent too long",
        "huge setting",
        "Pipes with no reader",
        "C++ exception",
        "not a Pipes program",
        "library missing",
    ],
)
def test_a_failed_task_names_its_cause(sh, setup, command, words):
    sh(setup)
    fails(sh, command, *words)


def test_a_debug_print_that_breaks_the_reducer_is_shown(sh):
    script(sh, "m.sh", "echo starting; cat; seq -f 'z%g\t1' 50")
    fails(sh, submit('-mapper m.sh -reducer "$EXAMPLES/sum_reducer.py"', "-files m.sh"), "reduce 0", '"starting"')
