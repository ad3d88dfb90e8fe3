"""--resume, and jobs that are killed at random instants."""

import json
import os
import random
import re
import shlex
import shutil
import signal
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import pytest
from support.jobs import (
    JAVA,
    LIB,
    ONCE,
    assert_nothing_is_left,
    files_in,
    log_of,
    processes_of,
    script,
    submit,
    write,
)

TASK = """name=$1$mapreduce_task_partition; echo $name >>"$HERE/ran"; test ! -e "$HERE/break-$name" || exit 1
echo reporter:counter:Mine,tasks,1 >&2; cat"""
ONE_BY_ONE = "-D mapreduce.local.map.tasks.maximum=1 -D mapreduce.local.reduce.tasks.maximum=1"
JOB = submit("-mapper 'task m' -reducer 'task r' -numReduceTasks 2 --job-dir job", f"{ONCE} {ONE_BY_ONE} -files task")
WHOLE = {"_SUCCESS": b"", "part-00000": b"a\t0\na\t1\na\t2\n", "part-00001": b"b\t0\nb\t1\nb\t2\n"}


def fail_at(sh, task, job=JOB):
    for number in range(3):
        write(sh, f"in/{number}", f"b\t{number}\na\t{number}\n")
    script(sh, "task", TASK)
    sh(f"touch break-{task}; {job}", status=1)
    sh(f"rm break-{task} ran")


def tasks_run(sh):
    return (sh.folder / "ran").read_text().split()


@pytest.mark.parametrize("resume", ["cd / && pipes-submit --resume $OLDPWD/job --memory 9M", f"{JOB} --resume job"])
@pytest.mark.parametrize(("failed", "rest"), [("m1", ["m1", "m2", "r0", "r1"]), ("r1", ["r1"])])
def test_only_unfinished_tasks_run_and_each_counts_once(sh, resume, failed, rest):
    fail_at(sh, failed)
    assert "\t\ttasks=5\n" in log_of(sh(resume))
    assert tasks_run(sh) == rest
    assert files_in(sh.folder / "out") == WHOLE


@pytest.mark.parametrize(
    ("change", "flags", "words"),
    [
        ("echo more >>in/2", "", "in/2 has been modified"),
        ("touch -d yesterday in/0", "", "in/0 has been modified"),
        ("echo more >in/3", "", "in/3 is new"),
        ("rm in/1", "", "in/1 is gone"),
        ("", "-D my.key=1", "my.key has changed"),
        ("", "-numReduceTasks 3", "mapreduce.job.reduces has changed"),
        ("", "-mapper cat", "pipes.map.command has changed"),
        ("sed -i 's/task r/cat/' job/settings.json", "", "settings.json have changed"),
        ("echo >>task", "", "the program has changed since the job started: task. Give --if-changed keep"),
    ],
)
def test_a_change_is_refused_by_name(sh, change, flags, words):
    fail_at(sh, "r1")
    assert words in log_of(sh(f"{change}\npipes-submit {flags} --resume job", status=1))
    assert not (sh.folder / "ran").exists()


@pytest.mark.parametrize(("choice", "rest"), [("keep", ["r1"]), ("rerun", ["m0", "m1", "m2", "r0", "r1"])])
def test_the_user_chooses_what_a_changed_program_keeps(sh, choice, rest):
    fail_at(sh, "r1")
    sh(f"echo >>task; pipes-submit --resume job --if-changed {choice}")
    assert tasks_run(sh) == rest
    assert files_in(sh.folder / "out") == WHOLE


@pytest.mark.parametrize(
    ("damage", "link"),
    [
        ("printf X | dd of=job/done/map-000001/run bs=1 seek=60 conv=notrunc", "map-000001"),
        ("truncate -s -1 job/done/map-000001/run", "map-000001"),
        ("truncate -s 4 job/done/reduce-000000/output/part-00000", "reduce-000000"),
        ("rm -r job/done/reduce-000000/output", "reduce-000000"),
        ("rm job/done/map-000001/run", "map-000001"),
        ("rm job/done/map-000001/result.json", "map-000001"),
        ("""sed -i 's/"tasks":1/"tasks":3/' job/done/map-000001/counters.json""", "map-000001"),
    ],
)
def test_damaged_results_fail_by_name_and_their_task_can_be_run_again(sh, damage, link):
    fail_at(sh, "r1")
    result = sh(f"{damage}; pipes-submit --resume job", status=None)
    assert result.status != 0
    assert f"job/done/{link}/" in log_of(result)
    assert f"rm {sh.folder}/job/done/{link}" in log_of(result)
    assert not (sh.folder / "out").exists()
    sh(f"rm job/done/{link} && pipes-submit --resume job")
    assert files_in(sh.folder / "out") == WHOLE


def test_a_link_to_another_tasks_result_is_noticed(sh):
    fail_at(sh, "r1")
    result = sh('ln -sfn "$(readlink job/done/map-000000)" job/done/map-000001; pipes-submit --resume job', status=5)
    assert f"rm {sh.folder}/job/done/map-000001" in log_of(result)


def test_no_flipped_bit_in_the_folder_gives_a_wrong_result(sh):
    """Whatever is hit, the job is right, or says what to remove and is right after that."""
    fail_at(sh, "r1", "cat in/* | " + JOB.replace("-input in", "-D fs.local.block.size=8 -input -"))
    sh("cp -a job saved")
    pick = random.Random(1)
    files = sorted(path for path in (sh.folder / "job").rglob("*") if path.is_file() and path.stat().st_size > 0)
    assert {"stdin", "maps.json", "result.json", "run.index"} <= {path.name for path in files}
    for path in files * 2:
        sh("rm -rf job out; cp -a saved job")
        data, times = bytearray(path.read_bytes()), path.stat()
        data[pick.randrange(len(data))] ^= 1 << pick.randrange(8)
        path.write_bytes(data)
        os.utime(path, ns=(times.st_atime_ns, times.st_mtime_ns))
        result = sh("pipes-submit --resume job", status=None)
        if result.status != 0:
            advice = re.search(r": (rm .*)", log_of(result))
            assert advice and not (sh.folder / "out").exists(), f"{path}: {log_of(result)}"
            if advice[1].startswith("rm -r"):
                continue
            result = sh(f"{advice[1]} && pipes-submit --resume job")
        assert files_in(sh.folder / "out") == WHOLE, path
        assert "\t\ttasks=5\n" in log_of(result), path


def test_work_that_was_kept_is_still_known_to_be_the_old_programs(sh):
    fail_at(sh, "r1")
    sh("echo >>task; touch break-r1; pipes-submit --resume job --if-changed keep", status=1)
    assert "since some of the tasks were done" in log_of(sh("rm break-r1 ran; pipes-submit --resume job", status=1))
    sh("pipes-submit --resume job --if-changed rerun")
    assert tasks_run(sh) == ["m0", "m1", "m2", "r0", "r1"]


def test_a_task_that_was_committed_with_another_command_is_not_taken_for_the_jobs(sh):
    fail_at(sh, "m0")
    sh("pipes-child --job job --commit 0/3 --mapper rev")
    assert "--if-changed" in log_of(sh("pipes-submit --resume job", status=1))


def test_a_folder_of_the_first_release_is_resumed_and_then_checked(sh):
    """That release wrote no result.json, and none of these checksums."""
    fail_at(sh, "r1")
    sh("rm job/attempts/*/result.json")
    for name in ("job.json", "done/maps.json"):
        fields = json.loads((sh.folder / "job" / name).read_text())
        write(
            sh, f"job/{name}", json.dumps({k: v for k, v in fields.items() if k not in ("checksum", "input_checksums")})
        )
    sh("echo >>task; pipes-submit --resume job --if-changed keep")
    assert (tasks_run(sh), files_in(sh.folder / "out")) == (["r1"], WHOLE)
    sh("rm ran; pipes-submit --resume job --overwrite --if-changed rerun")
    assert len(tasks_run(sh)) == 5


def test_standard_input_is_kept_for_the_resumed_job(sh):
    fail_at(sh, "m0", "cat in/* | " + JOB.replace("-input in", "-input -"))
    sh("pipes-submit --resume job")
    assert files_in(sh.folder / "out") == WHOLE


def test_a_folder_is_refused_if_it_is_another_jobs_or_the_users_or_in_use(sh):
    fail_at(sh, "m0")
    assert "--resume job" in log_of(sh(JOB, status=1))
    assert "new or empty folder" in log_of(sh(JOB.replace("--job-dir job", "--job-dir in"), status=1))
    assert "no job to resume" in log_of(sh("pipes-submit --resume in", status=1))
    assert "goes with --resume" in log_of(sh(f"{JOB} --if-changed keep", status=1))
    script(sh, "m", 'cd "$HERE"; pipes-submit --resume running 2>&1 | head -n1')
    assert b"still running" in sh("pipes-submit -input in/0 -output - -mapper ./m --job-dir running").out


def kill_a_task(sh, pick):
    for pid in pick.sample(found := processes_of(sh), len(found)):
        with suppress(OSError):
            if "/attempt_" in os.readlink(f"/proc/{pid}/cwd"):
                return os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize(
    ("seed", "generic", "flags"),
    [
        (1, "", "-mapper cat -combiner cat -reducer cat -numReduceTasks 2"),
        (2, JAVA, "-program {examples}/wordcount -reduces 2"),
    ],
    ids=["streaming", "pipes"],
)
def test_after_a_kill_at_any_instant_the_output_is_absent_or_right(sh, examples, seed, generic, flags):
    pick = random.Random(seed)
    for number in range(3):
        write(sh, f"in/{number}", "".join(f"{pick.randrange(500)}\t{line}\n" for line in range(2000)))
    job = shlex.split(submit(flags.format(examples=examples), generic))
    out, job_folder = sh.folder / "out", sh.folder / "job"

    def start(words):
        return subprocess.Popen(words, cwd=sh.folder, env=sh.env, stderr=subprocess.DEVNULL, start_new_session=True)

    def run(words):
        began = time.monotonic()
        sh(shlex.join(words))
        return time.monotonic() - began

    seconds = run(job)
    right, old = files_in(out), {"_SUCCESS": b"", "part-00009": b"old\n"}
    unfinished = 0
    for _ in range(100):
        shutil.rmtree(out)
        shutil.rmtree(job_folder, ignore_errors=True)
        options = pick.choice([[], ["--overwrite"], ["--job-dir", "job"], ["--job-dir", "job"]])
        before = old if options == ["--overwrite"] else {}
        for name, content in before.items():
            write(sh, f"out/{name}", content)

        victim = pick.choice(["submitter", "its group", "task"])
        with start(job + options) as process:
            time.sleep(pick.random() * seconds)
            if victim == "task":
                kill_a_task(sh, pick)
                assert process.wait(30) == 0
            else:
                (os.kill if victim == "submitter" else os.killpg)(process.pid, signal.SIGKILL)
        assert_nothing_is_left(sh)

        if files_in(out) != right:
            assert (out.exists(), files_in(out)) == (bool(before), before)
            unfinished += 1
            resumes = Path(job_folder, "job.json").exists()
            taken = run(["pipes-submit", "--resume", "job"] if resumes else job + options)
            seconds = seconds if resumes else taken  # The instants follow the machine's load.
            assert files_in(out) == right
    assert unfinished > 0
    assert_nothing_is_left(sh)


@pytest.mark.usefixtures("two_files")
def test_a_folder_is_new_if_a_kill_left_only_the_trial_of_its_links(sh):
    job = submit("-mapper cat --job-dir job")
    assert b"holds link" in sh(f"mkdir job; ln -s ../in job/link; {job}", status=1).err
    sh(f"ln -sfn . job/link; {job}")


@pytest.mark.usefixtures("two_files")
def test_resume_refuses_a_setting_that_the_environment_has_changed(sh):
    sh("V=1 pipes-submit -D 'x=${env.V}' -input in -output out -mapper cat -reducer false --job-dir job", status=1)
    assert b"the setting x has changed" in sh("V=2 pipes-submit --resume job", status=1).err
    assert b"cannot resume" not in sh("V=1 pipes-submit --resume job", status=1).err


@pytest.mark.usefixtures("two_files")
def test_resume_refuses_other_split_points(sh):
    points = (
        "echo {} >p; pipes-submit -input p -output o -mapper cat -reducer NONE -outputformat"
        " org.apache.hadoop.mapred.SequenceFileOutputFormat --overwrite; cp o/part-00000 _partition.lst"
    )
    sh(points.format(2))
    job = f"-input in -output out -mapper cat -reducer false -numReduceTasks 2 -partitioner {LIB}.TotalOrderPartitioner"
    sh(f"pipes-submit {job} --job-dir job", status=1)
    sh(points.format(5))
    assert b"the file of split points has changed" in sh("pipes-submit --resume job", status=1).err


SLOW_FLOCK = """#include <sys/syscall.h>
#include <unistd.h>
int flock(int fd, int how) { long result = syscall(SYS_flock, fd, how); if (!result) usleep(20000); return result; }"""


def test_looking_at_a_job_never_makes_it_seem_to_be_running(sh):
    """Each resumed job fails again at once. Any lock that the onlooker takes, it holds as a busy machine would."""
    fail_at(sh, "m0")
    sh("cc -shared -fPIC -x c - -o slow.so && touch break-m0", SLOW_FLOCK.encode())
    result = sh(
        """until test -e stop; do LD_PRELOAD=./slow.so pipes-inspect job job; done >/dev/null 2>&1 &
        for try in $(seq 30); do pipes-submit --resume job; done; touch stop; wait"""
    )
    assert "still running" not in log_of(result)
    assert tasks_run(sh) == ["m0"] * 30
