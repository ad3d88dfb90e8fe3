"""--dry-run refuses exactly what a run would, and changes nothing."""

import os
import re

import pytest
from support.jobs import LIB, WAIT_FOR_GO, files_in, log_of, script, submit

pytestmark = pytest.mark.usefixtures("sorted_pairs")

JOB = submit("-mapper cat")
FAILED_JOB = submit("-mapper cat -reducer false --job-dir job") + " || true"

# What is there first, the command, and the status and words of its refusal.
REFUSED = {
    "output exists": (JOB, JOB, 5, "already exists"),
    "overwrite the input": (JOB, "pipes-submit -input out -output out -mapper cat --overwrite", 5, "the job needs"),
    "overwrite a user's folder": ("mkdir out; touch out/thesis.tex", f"{JOB} --overwrite", 5, "--overwrite"),
    "parent is a file": ("touch file", "pipes-submit -input in -output file/out -mapper cat", 5, "file"),
    "no split points for a class": (
        "",
        submit(f"-inputformat KeyValueTextInputFormat -partitioner {LIB}.TotalOrderPartitioner -numReduceTasks 2"),
        1,
        "split points",
    ),
    "combiner of other types": ("", submit(f"-mapper {LIB}.IdentityMapper -combiner cat"), 1, "the combiner must"),
    "input missing": ("rm -r in", JOB, 5, "Input path does not exist"),
    "job folder of another job": (FAILED_JOB, f"{JOB} --job-dir job", 1, "--resume job"),
    "job folder of the user's": ("", f"{JOB} --job-dir in", 1, "new or empty folder"),
    "resume with other input": (f"{FAILED_JOB}; echo c >>in/a.txt", "pipes-submit --resume job", 1, "been modified"),
    "resume with other settings": (FAILED_JOB, "pipes-submit -D my.key=1 --resume job", 1, "my.key has changed"),
}


@pytest.fixture(params=["local", "slurm"])
def runner(sh, request):
    """The option that chooses it. Slurm's commands are there, but a job that is refused never calls them."""
    for name in ("sbatch", "squeue", "scancel", "sacct", "scontrol"):
        script(sh, f"bin/{name}", 'touch "$HERE/called"; exit 1')
    sh.env["PATH"] = f"{sh.folder}/bin:{sh.env['PATH']}"
    return f"--runner {request.param}"


def state_of(sh):
    """A folder's time shows even what was made in it and removed again."""
    paths = [sh.folder, *sh.folder.rglob("*")]
    times = {path: (path.lstat().st_mode, path.lstat().st_mtime_ns) for path in paths}
    return files_in(sh.folder), times, sorted(os.listdir(sh.env["TMPDIR"]))


def without_times(result):
    return re.sub(r"(?m)^\d{4}-\d\d-\d\d [\d:,]+ ", "", log_of(result))


def assert_both_refuse(sh, command, status, words):
    before = state_of(sh)
    dry_run = sh(f"{command} --dry-run", status=status)
    assert state_of(sh) == before
    assert dry_run.out == b""
    assert words in log_of(dry_run)
    assert without_times(dry_run) == without_times(sh(command, status=status))
    assert not (sh.folder / "called").exists()


@pytest.mark.parametrize("case", REFUSED)
def test_a_dry_run_is_refused_as_the_job_is(sh, runner, case):
    setup, command, status, words = REFUSED[case]
    sh(setup)
    assert_both_refuse(sh, f"{command} {runner}", status, words)


def test_a_parent_that_cannot_be_written_is_refused_by_both(sh, runner):
    as_user = "unshare --user " if os.geteuid() == 0 else ""  # There, root may no longer write everywhere.
    if sh(f"mkdir -m 555 locked; {as_user}test ! -w locked", status=None).status != 0:
        pytest.skip("root needs user namespaces to be refused a folder")
    command = f"{as_user}pipes-submit -input in -output locked/new/out -mapper cat {runner}"
    assert_both_refuse(sh, command, 5, "Permission denied")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("pipes-submit -input in -output other -mapper cat --job-dir job", "job"),
        ("pipes-submit --resume job", "still running"),
    ],
    ids=["--job-dir", "--resume"],
)
def test_the_folder_of_a_running_job_is_refused_by_both(sh, start, runner, command, words):
    script(sh, "m", WAIT_FOR_GO)
    start(submit("-mapper m --job-dir job", "-files m"))
    dry_run, run = (sh(f"{command} {runner} {option}", status=1) for option in ("--dry-run", ""))
    assert words in log_of(run)
    assert without_times(dry_run) == without_times(run)
    assert not (sh.folder / "other").exists()


@pytest.mark.parametrize(
    "setting",
    [
        "mapreduce.local.reduce.tasks.maximum=0",
        "mapreduce.task.io.sort.mb=4000",
        "mapreduce.job.reduce.slowstart.completedmaps=banana",
        "mapreduce.reduce.maxattempts=many",
        "mapreduce.job.running.reduce.limit=few",
    ],
)
def test_a_bad_setting_is_refused_by_both_before_any_task(sh, runner, setting):
    script(sh, "m", 'touch "$HERE/ran"; cat')
    job = submit(f"-mapper m -combiner cat {runner}", f"-D {setting} -files m")
    assert_both_refuse(sh, job, 1, setting.partition("=")[0])
    assert not (sh.folder / "ran").exists()


@pytest.mark.parametrize(
    ("setup", "command"),
    [
        ("", "pipes-submit -input in -output new/out -mapper cat --job-dir new/job"),
        (JOB, f"{JOB} --overwrite"),
        (FAILED_JOB, "pipes-submit --resume job"),
    ],
    ids=["new folders", "--overwrite", "--resume"],
)
def test_a_dry_run_that_passes_changes_nothing(sh, runner, setup, command):
    sh(setup)
    before = state_of(sh)
    assert b"pipes-child" in sh(f"{command} {runner} --dry-run").out
    assert state_of(sh) == before
