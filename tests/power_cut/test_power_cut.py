"""What is on a disk when its power goes: a loop file system's image is copied at random instants, and mounted.

It needs root, and has its own target, check-power-cut. POWER_CUTS sets the number of cuts for each job.
"""

import os
import random
import subprocess
import threading
import time
from contextlib import contextmanager

import pytest
from support.jobs import files_in, write

CUTS = int(os.environ.get("POWER_CUTS", "40"))
JOB = "pipes-submit --quiet -input in -output disk/new/out -mapper cat -numReduceTasks 4"
OLD = {"_SUCCESS": b"", "part-00000": b"old\n" * 50_000}


@contextmanager
def mounted(sh, image, folder):
    sh(f"mkdir -p {folder} && mount -o loop {image} {folder}")
    try:
        yield sh.folder / folder
    finally:
        sh(f"until umount {folder}; do sleep 0.05; done")


@contextmanager
def busy_journal(disk):
    """As any other program's fsync does, this commits the job's renames without writing the job's data."""
    stop = threading.Event()

    def commit():
        while not stop.wait(0.001):
            commit_journal(disk)

    thread = threading.Thread(target=commit)
    thread.start()
    try:
        yield
    finally:
        stop.set()
        thread.join()


def commit_journal(disk):
    with open(disk / "other", "wb") as other:
        os.fsync(other.fileno())


def cut_power(sh):
    """Two equal readings show that the image stood still while it was read."""
    image, before = sh.folder / "image", None
    while (now := image.read_bytes()) != before:
        before = now
    write(sh, "cut", now)


def disks_after_cuts(sh, command, before):
    """Gives each disk as it would be found, and whether the command had succeeded by then. The last one had."""
    pick = random.Random(command)
    seconds = 0.0
    for cut in range(CUTS + 1):
        sh("rm -f image && truncate -s 12M image && mkfs.ext4 -q -b 4096 -E lazy_itable_init=0 image")
        with mounted(sh, "image", "disk") as disk:
            for name, content in before.items():
                write(sh, f"disk/{name}", content)
            sh("sync -f disk")
            began = time.monotonic()
            with subprocess.Popen(["bash", "-c", command], cwd=sh.folder, env=sh.env) as process:
                with busy_journal(disk):
                    if cut in (0, CUTS):
                        process.wait(60)
                        seconds = time.monotonic() - began
                    else:
                        time.sleep(pick.random() * 1.1 * seconds)
                    has_ended = process.poll() == 0
                commit_journal(disk)
                cut_power(sh)
                assert process.wait(60) == 0
        with mounted(sh, "cut", "found") as found:
            yield found, has_ended


@pytest.fixture
def right(sh):
    pick = random.Random(1)
    for name in "ab":
        write(sh, f"in/{name}", "".join(f"{pick.random()}\tx\n" for _ in range(20_000)))
    sh(JOB.replace("disk/new/out", "right"))
    return files_in(sh.folder / "right")


def test_the_simulation_finds_short_parts_when_nothing_is_synced(sh, right):
    outputs = [files_in(found / "new/out") for found, _ in disks_after_cuts(sh, JOB, {})]
    assert any("_SUCCESS" in output and output != right for output in outputs)


@pytest.mark.parametrize("options", ["--overwrite", "--overwrite --job-dir disk/job"])
def test_a_replaced_output_is_the_old_one_or_the_new(sh, right, options):
    before = {f"new/out/{name}": content for name, content in OLD.items()}
    for found, has_ended in disks_after_cuts(sh, f"{JOB} {options}", before):
        assert files_in(found / "new/out") in ([right] if has_ended else [OLD, right])


STAGES = "pipes-child --input in --mapper cat --reduces 4 | pipes-sort | pipes-reduce --output disk/new/out"


@pytest.mark.parametrize("command", [JOB, STAGES], ids=["job", "stages"])
def test_a_synced_output_is_absent_or_whole(sh, right, command):
    for found, has_ended in disks_after_cuts(sh, f"{command} --sync", {}):
        assert files_in(found / "new/out") in ([right] if has_ended else [{}, right])


def test_a_synced_job_folder_can_be_resumed(sh, right):
    resumed = 0
    for found, _ in disks_after_cuts(sh, f"{JOB} --sync --job-dir disk/job", {}):
        if files_in(found / "new/out") != right and (found / "job/job.json").exists():
            sh("mount --bind found disk; pipes-submit --resume disk/job; status=$?; umount disk; exit $status")
            resumed += 1
            assert files_in(found / "new/out") == right
    assert resumed > 0


def test_a_file_sorted_in_place_is_never_lost(sh, right):
    lines = (sh.folder / "in/a").read_bytes()
    either = [lines, b"".join(sorted(lines.splitlines(keepends=True)))]
    for found, _ in disks_after_cuts(sh, "pipes-sort --text disk/table -o disk/table", {"table": lines}):
        assert (found / "table").read_bytes() in either


def test_a_synced_run_file_is_absent_or_whole(sh, right):
    whole = sh("pipes-sort --text in/a").out
    for found, has_ended in disks_after_cuts(sh, "pipes-sort --text in/a -o disk/table --sync", {}):
        assert files_in(found).get("table") in ([whole] if has_ended else [None, whole])
