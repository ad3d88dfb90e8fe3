"""The runs that pipes-reduce takes."""

import pytest
from support.jobs import log_of, submit


@pytest.mark.parametrize("before", ["printf 'b\\na\\n'", "pipes-child --input in --mapper ./words"])
def test_reduce_refuses_what_is_not_sorted(sh, counts, before):
    assert "not sorted" in log_of(sh(f"{before} | pipes-reduce --output out", status=1))
    assert not (sh.folder / "out").exists()


def test_partitions_reduced_one_by_one_from_run_files_are_the_parts(sh, counts):
    sh("for i in 0 1 2; do pipes-child --input in --task $i --mapper ./words | pipes-sort --reduces 2 -o $i.run; done")
    sh(submit("-mapper ./words -numReduceTasks 2"))
    for partition in (0, 1):
        sh(f"pipes-reduce --partition {partition} 0.run 1.run 2.run | cmp - out/part-0000{partition}")
