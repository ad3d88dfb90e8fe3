"""--timeout, and signals to a job that cannot wind up."""

import json
import os
import signal
import subprocess
from contextlib import suppress

import pytest
from support.jobs import assert_nothing_is_left, wait_until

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


@pytest.fixture
def full_pipe():
    """The writing end of a pipe that nobody reads."""
    reading, writing = os.pipe()
    os.set_blocking(writing, False)
    with suppress(BlockingIOError):
        while True:
            os.write(writing, b"x" * 4096)
    os.set_blocking(writing, True)
    yield writing
    os.close(reading)
    os.close(writing)


@pytest.mark.parametrize("stream", ["stdout", "stderr"])
def test_a_timeout_ends_a_job_whose_reader_is_stuck_and_writes_the_reports(sh, full_pipe, stream):
    job = "pipes-submit -input in -output - -mapper 'seq 300000' --timeout 0.5 --summary s.json --junit j.xml"
    streams = {"stdout": subprocess.DEVNULL, stream: full_pipe}
    tool = subprocess.run(["bash", "-c", f"exec {job}"], cwd=sh.folder, env=sh.env, timeout=30, check=False, **streams)
    assert tool.returncode == 1
    assert "timed out" in json.loads((sh.folder / "s.json").read_text())["causes"][0]
    assert "timed out" in (sh.folder / "j.xml").read_text()
    wait_until(lambda: not os.listdir(sh.env["TMPDIR"]), "the keeper to clear up")


def test_one_signal_ends_a_job_whose_reader_is_stuck(sh):
    job = "exec pipes-submit -input in -output - -mapper 'seq 300000' -numReduceTasks 0 --summary s.json"
    with subprocess.Popen(["bash", "-c", job], cwd=sh.folder, env=sh.env, stdout=subprocess.PIPE) as tool:
        assert tool.stdout and tool.stdout.read(2) == b"1\t"
        tool.terminate()
        assert tool.wait(30) == -signal.SIGTERM
    assert json.loads((sh.folder / "s.json").read_text())["causes"] == ["the job was stopped by SIGTERM"]
    assert_nothing_is_left(sh)
