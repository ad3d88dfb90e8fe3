"""--timeout."""

import json

import pytest

pytestmark = pytest.mark.usefixtures("file_of_pairs")
JOB = "pipes-submit -input in -output out --overwrite "


def test_a_timeout_stops_the_tasks_and_keeps_the_old_output(sh, tmp_path):
    sh(JOB + "-mapper cat")
    log = sh(JOB + "-mapper 'sleep 1000' --timeout 0.2", status=1).err
    assert b"more than the 0.2 seconds that --timeout allows" in log
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]
    assert (tmp_path / "out/part-00000").read_text() == "a\t1\nb\t2\nc\t3\n"


def test_a_timeout_ends_a_job_that_waits_for_its_input(sh, tmp_path):
    sh("mkfifo pipe; pipes-submit -input - -output out -mapper cat --timeout 0.1 --summary s.json <>pipe", status=1)
    assert "timed out" in json.loads((tmp_path / "s.json").read_text())["causes"][0]
    assert not (tmp_path / "out").exists()
