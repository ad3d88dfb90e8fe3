"""Each tool, when what it writes does not fit."""

import re

import pytest
from support.jobs import (
    log_of,
)

pytestmark = pytest.mark.usefixtures("unsorted_pairs")


@pytest.mark.parametrize(
    "command",
    ["pipes-submit -input in -output - -mapper cat", "pipes-split in", "pipes-child --input in --mapper cat"]
    + ["pipes-sort in/a.txt", "pipes-sort in/a.txt | pipes-reduce"],
)
def test_a_full_standard_output_is_a_failure(sh, command):
    assert "No space left" in log_of(sh(f"{command} >/dev/full", status=1))


@pytest.mark.parametrize(
    "command",
    [
        "pipes-submit -input in -output disk/out -mapper cat",
        "pipes-submit -input in -output disk/out -mapper cat -numReduceTasks 0",
        "pipes-submit -input in -output out -mapper cat --memory 1M --tmp-dir disk",
        "pipes-submit -input in -output out -mapper cat --job-dir disk/job",
        "pipes-submit -input - -output out -mapper cat --tmp-dir disk <in/a.txt",
        "pipes-sort --memory 1M --tmp-dir disk in/a.txt | pipes-reduce --output out",
    ],
    ids=["part", "map's part", "spill", "run", "stdin", "spill of a stage"],
)
def test_a_full_disk_fails_the_job_by_name_and_publishes_nothing(sh, command):
    sh("seq 500000 >in/a.txt; mkdir disk")
    mount = "mount -t tmpfs -o size=256k none disk"
    if sh(f"unshare -rm {mount}", status=None).status != 0:
        pytest.skip("a small disk needs user namespaces")
    result = sh(f"unshare -rm sh -c '{mount}; ! {command} && test ! -e out && test ! -e disk/out'")
    last_lines = "\n".join(log_of(result).splitlines()[-15:])
    assert re.search(rf"{sh.folder}/disk.*No space left", last_lines)
