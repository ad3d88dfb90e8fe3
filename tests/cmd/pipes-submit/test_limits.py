"""The limits on a job's size."""

import json

import pytest
from support.jobs import (
    events_of,
    log_of,
    script,
    submit,
)

pytestmark = pytest.mark.usefixtures("unsorted_pairs")


@pytest.mark.parametrize(
    ("program", "flags", "limit"),
    [
        ("seq -f reporter:counter:g,%.0f,1 100001 >&2", "-mapper m", "limit of 100000 counters"),
        ("seq -f reporter:counter:g,%010000.0f,1 900 >&2", "-mapper m", "limit of 8 MiB"),
        ("cat /dev/zero", "-mapper m", "512 MiB"),
        (r"printf '\177\0\0\0'; sleep 500", "-mapper m -io rawbytes", "512 MiB"),
        (r"printf '\0\177\0\0\0'; sleep 500", "-mapper cat -reducer m -io typedbytes", "limit of 536870912"),
        (r"printf '\0\177\0\0\0'; sleep 500", "-mapper cat -combiner m -io typedbytes", "limit of 536870912"),
    ],
    ids=["counters", "names", "line", "record", "reducer", "combiner"],
)
def test_past_a_limit_the_job_fails_at_once_and_names_it(sh, program, flags, limit):
    script(sh, "m", program)
    log = log_of(sh(submit(f"{flags} --jobs 1", "-files m"), status=1))
    assert limit in log and log.count("Status : FAILED") == 1


def test_too_many_reduces_are_refused(sh):
    assert "from 0 to 1000000" in log_of(sh(submit("-mapper cat -numReduceTasks 1000001"), status=1))


def test_the_limit_on_names_is_the_jobs_and_counts_a_name_once(sh):
    sh("cp in/a.txt in/b.txt")
    script(sh, "m", 'seq -f "reporter:counter:g$(printenv "$1"),%050000.0f,1" 100 >&2')
    job = submit("-numReduceTasks 0 --quiet --overwrite --summary s.json", "-files m")
    sh(f"{job} -mapper 'm nothing'")
    assert list(json.loads((sh.folder / "s.json").read_text())["counters"]["g"].values()) == [2] * 100
    assert "limit of 8 MiB" in log_of(sh(f"{job} -mapper 'm mapreduce_task_partition'", status=1))


def test_many_counters_reach_the_log_the_summary_and_the_inspector(sh):
    script(sh, "m", "seq -f reporter:counter:group%.0f,name,1 5000 >&2")
    log = log_of(sh(submit("-mapper m --summary s.json --job-dir job", "-D mapreduce.job.maps=1 -files m")))
    assert log.count("\n\tgroup") == log.count("\n\t\tname=1\n") == 5000
    counters = json.loads((sh.folder / "s.json").read_text())["counters"]
    assert sum(group == {"name": 1} for group in counters.values()) == 5000
    assert json.loads(sh("pipes-inspect job --json job").out)["counters"] == counters


def test_a_long_status_is_cut(sh):
    script(sh, "m", "printf 'reporter:status:%09000d\\n' 1 >&2")
    sh(submit("-mapper m --job-dir job", "-files m"))
    assert events_of(sh.folder / "job", "attempt-finished")[0]["status"] == "0" * 4096
