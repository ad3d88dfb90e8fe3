"""The limits on a job's size."""

import pytest
from support.jobs import (
    log_of,
    script,
    submit,
)

pytestmark = pytest.mark.usefixtures("unsorted_pairs")


@pytest.mark.parametrize(
    ("mapper", "flags", "limit"),
    [
        ("cat", "-numReduceTasks 1000001", "from 0 to 1000000"),
        ("seq -f reporter:counter:g,%.0f,1 100001 >&2", "", "limit of 100000 counters"),
        (r"printf '\177\0\0\0'; sleep 500", "-io rawbytes", "512 MiB"),
    ],
    ids=["reduces", "counters", "record"],
)
def test_past_a_limit_the_job_fails_and_names_it(sh, mapper, flags, limit):
    script(sh, "m", mapper)
    assert limit in log_of(sh(submit(f"-mapper m {flags}", "-files m"), status=1))
