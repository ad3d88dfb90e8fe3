"""Assertions on what a job says when it fails, is refused or warns."""

import re
from collections.abc import Iterable

from support.jobs import log_of
from support.shell import Shell


def assert_has(text: str, words: Iterable[str]) -> None:
    assert [word for word in words if word not in text] == [], text


def fails(sh: Shell, command: str, *words: str) -> str:
    """A task fails the job, and `words` are both where wrappers look and where people do."""
    log = log_of(sh(command, status=1))
    under_first_failure = re.search(r"Status : FAILED\n(Error: .*\n(?:  .*\n)*)", log)
    assert under_first_failure, log
    last_lines = "\n".join(log.splitlines()[-15:])
    for place in (under_first_failure[1], last_lines):
        assert re.search(r"(map|reduce) \d+ \(.+\) failed: ", place)
        assert_has(place, [*words, "repeat it alone: pipes-"])
    assert "ERROR mapreduce.Job" in last_lines
    assert not (sh.folder / "out").exists()
    return log


def is_refused(sh: Shell, command: str, status: int, *words: str) -> None:
    log = log_of(sh(command, status=status))
    assert_has(log, words)
    assert "Running job" not in log
    assert len(log.splitlines()) <= 4


def warns(sh: Shell, command: str, *words: str) -> None:
    warnings = [line for line in log_of(sh(command)).splitlines() if " WARN " in line]
    assert len(warnings) == 1, warnings
    assert_has(warnings[0], words)
