"""Streams, runs and job folders that version 1 wrote are still read.

All three are of one job: cat over two files, into two partitions. Its reducer, grep b, failed for partition 0.
"""

import pytest
from support.jobs import log_of

PARTS = ["a\t1\na\t1\na\t2\nc\té\n".encode(), b"b\t1\n"]


@pytest.fixture(autouse=True)
def copies(sh):
    sh('cp -a "$SOURCE"/tests/samples/{stream-1,run-1,job-1} . && chmod -R u+w .')


@pytest.mark.parametrize("command", ["pipes-sort stream-1 | pipes-reduce", "pipes-reduce run-1"])
def test_a_stream_and_a_run_keep_their_records_partitions_and_counters(sh, command):
    for partition, records in enumerate(PARTS):
        result = sh(f"{command} --partition {partition} --counters")
        assert result.out == records
        assert "Map input records=5\n" in log_of(result)


def test_a_job_folders_reduces_run_from_its_saved_input_and_from_its_runs(sh):
    assert sh("pipes-reduce --job job-1 --partition 0 --reducer cat").out == PARTS[0]
    assert sh("pipes-reduce --job job-1 --partition 1").out == PARTS[1]


def test_a_job_folders_events_and_manifest_are_read(sh):
    assert b"subprocess failed with code 1" in sh("pipes-inspect job job-1", status=None).out
    assert 'from "2" to "3"' in log_of(sh("pipes-submit --resume job-1 -numReduceTasks 3", status=1))
