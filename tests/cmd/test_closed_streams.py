"""Each tool, when a standard stream is closed or its reader has gone."""

import json

import pytest
from support.jobs import SORTED, files_in, log_of, submit

pytestmark = pytest.mark.usefixtures("unsorted_pairs")


def unread(command: str) -> str:
    """Standard output is a pipe whose reader went before the command started."""
    return f"mkfifo pipe; exec 3<>pipe >pipe 3<&-; {command}"


@pytest.mark.parametrize(
    "command",
    [
        "pipes-submit -input - -output out -mapper cat --overwrite",
        "pipes-child --mapper cat --output out --overwrite",
        "pipes-reduce --output out --overwrite",
        "pipes-reduce --output out --overwrite /dev/stdin",
        "pipes-sort -o out/part-00000",
        "pipes-inspect cat",
    ],
)
def test_a_closed_standard_input_is_not_empty_input(sh, command):
    sh(submit("-mapper cat"))
    log = log_of(sh(f"! {command} <&-"))
    assert "standard input" in log or "/dev/stdin" in log
    assert files_in(sh.folder / "out") == SORTED


@pytest.mark.parametrize("report", ["-", "/dev/full"])
def test_a_report_that_cannot_be_written_fails_a_job_that_was_launched(sh, report):
    log = log_of(sh(unread(submit(f"-mapper cat --junit {report} --summary summary")), status=1))
    assert f"the report {report} is not written" in log
    assert "Launching" not in log
    assert files_in(sh.folder / "out") == SORTED
    assert json.loads((sh.folder / "summary").read_text())


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        (submit("-mapper false --summary -"), 1, "exited with code 1"),
        (submit("-mapper cat -input absent --summary -"), 5, "does not exist"),
        (submit("-mapper cat --expect-counter 'A:b>5' --junit -"), 1, "A:b is 0"),
        ("pipes-submit -input in -output - -mapper cat --expect-counter 'A:b>5'", 1, "A:b is 0"),
        ("pipes-child --input in --mapper cat --output out --dump -", 1, "cannot write standard output"),
    ],
)
def test_a_reader_that_has_gone_hides_no_failure(sh, command, status, words):
    assert words in log_of(sh(unread(command), status=status))


@pytest.mark.parametrize("verb", ["diff cat.dump wc.dump", "replay cat.dump -- wc", "stats cut.dump"])
def test_the_inspector_gives_its_verdict_with_no_reader(sh, verb):
    sh("for m in cat wc; do pipes-child --input in --mapper $m --text --dump $m.dump; done")
    sh("head -c -30 cat.dump >cut.dump")
    sh(f"pipes-inspect {verb}", status=1)
    sh(unread(f"pipes-inspect {verb}"), status=1)


def test_a_job_runs_though_nobody_reads_its_verbose_lines(sh):
    sh(unread(submit("-mapper cat -verbose")))
    assert files_in(sh.folder / "out") == SORTED
