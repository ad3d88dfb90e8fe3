"""-background."""

import re
from pathlib import Path

import pytest
from support.jobs import (
    SORTED,
    WAIT_FOR_GO,
    assert_nothing_is_left,
    files_in,
    log_of,
    processes_of,
    script,
    submit,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("unsorted_pairs")


def test_background_returns_at_once_and_the_job_carries_on(sh):
    script(sh, "m", f"cat; {WAIT_FOR_GO}")
    log = log_of(sh(submit("-mapper m -background --job-dir job", "-files m")))
    assert f"pipes-inspect job {sh.folder}/job" in log
    assert not (sh.folder / "out").exists()
    (sh.folder / "go").touch()
    wait_until(lambda: not processes_of(sh), "the job")
    assert files_in(sh.folder / "out") == SORTED
    assert "completed successfully" in (sh.folder / "job/log").read_text()
    assert_nothing_is_left(sh)


def test_background_still_reports_a_job_that_cannot_start(sh):
    assert "already exists" in log_of(sh("mkdir out; " + submit("-mapper cat -background"), status=5))


def test_a_job_in_the_background_that_fails_keeps_its_log(sh):
    folder = re.search("pipes-inspect job (.*)", log_of(sh(submit("-mapper false -background"))))[1]
    wait_until(lambda: not processes_of(sh), "the job")
    assert "failed with code 1" in Path(folder, "log").read_text()
