"""What a cluster does to a job, and what its user does."""

import signal
from pathlib import Path

import pytest
from slurm_cluster import wait_for
from slurm_fixtures import contents, events, write_script

JOB = "pipes-submit -files gate.sh -input in -output out -mapper gate.sh -numReduceTasks 2 --runner slurm --elements 3"


class Gate:
    """Holds each attempt of map 4 until it is let through. The map marks its output with the attempt's number."""

    def __init__(self, sh):
        self.sh = sh
        self.folder = sh.folder / "gate"
        self.folder.mkdir()
        write_script(
            sh.folder / "gate.sh",
            f"""[ "$mapreduce_task_partition" = 4 ] || exec cat
            number=${{mapreduce_task_attempt_id##*_}}; cd {self.folder}
            echo $SLURMD_NODENAME $SLURM_TASK_PID $$ >new-$number; mv new-$number at-$number
            for i in $(seq 1200); do [ -e open-$number ] && break; sleep 0.1; done
            cat; seq -f "attempt-%g $number" 9""",
        )

    def wait_for_attempt(self, number):
        """Its node, its element's process and its own."""
        wait_for((self.folder / f"at-{number}").exists)
        return (self.folder / f"at-{number}").read_text().split()

    def let_through(self, number):
        (self.folder / f"open-{number}").touch()

    def check_output_is_of(self, number):
        self.sh(
            f"""seq -f 'attempt-%g {number}' 9 >marks
            pipes-submit -input in,marks -output expected -mapper cat -numReduceTasks 2"""
        )
        assert contents(self.sh.folder / "out") == contents(self.sh.folder / "expected")


@pytest.fixture
def gate(sh):
    return Gate(sh)


def has_ended(pid):
    return not Path(f"/proc/{pid}").exists()


def check_each_attempt_ended_once(job):
    ended = [event for kind in ("finished", "failed", "stopped") for event in events(job, f"attempt-{kind}")]
    started = [event["attempt"] for event in events(job, "attempt-started")]
    # The submitter presumes an end when Slurm drops an element, and a lost node's own report may still follow.
    reported = [event["attempt"] for event in ended if "journal" in event]
    presumed = [event["attempt"] for event in ended if "journal" not in event]
    assert all(len(ids) == len(set(ids)) for ids in (started, reported, presumed))
    assert {*reported, *presumed} == set(started)
    assert len(events(job, "attempt-finished")) == 14


def test_after_a_node_is_lost_two_copies_run_and_one_counts(tmp_path, cluster, start_submitter, gate):
    # The reduces wait too, so that the lost copy finishes while the job still runs.
    write_script(tmp_path / "slow.sh", f"until [ -e {tmp_path}/reduce ]; do sleep 0.1; done; cat")
    submitter = start_submitter(JOB.replace("gate.sh", "gate.sh,slow.sh", 1) + " -reducer slow.sh --job-dir job")
    node, _, first_copy = gate.wait_for_attempt(0)
    cluster.lose_node(node)
    assert gate.wait_for_attempt(1)[0] != node
    assert not has_ended(first_copy)

    gate.let_through(1)
    wait_for(lambda: any(event["phase"] == "reduce" for event in events(tmp_path / "job", "attempt-started")))
    gate.let_through(0)
    wait_for(lambda: events(tmp_path / "job", "attempt-stopped"))
    (tmp_path / "reduce").touch()

    assert submitter.wait(90) == 0
    gate.check_output_is_of(1)
    check_each_attempt_ended_once(tmp_path / "job")
    assert "Map input records=3600" in (tmp_path / "log").read_text()


def test_a_lost_element_that_slurm_does_not_requeue_is_submitted_again(tmp_path, cluster, start_submitter, gate):
    submitter = start_submitter(f"{JOB} --sbatch=--no-requeue")
    node, _, first_copy = gate.wait_for_attempt(0)
    gate.let_through(1)
    cluster.lose_node(node)
    assert submitter.wait(90) == 0
    gate.check_output_is_of(1)
    assert "ended (NODE_FAIL)" in (tmp_path / "log").read_text()

    # The lost copy ends after the job, and does not bring its folder back.
    gate.let_through(0)
    wait_for(lambda: has_ended(first_copy))
    wait_for(lambda: not list(Path(gate.sh.env["TMPDIR"]).iterdir()))
    assert not list(tmp_path.glob(".*"))


def test_a_job_outlives_a_restart_of_the_controller(cluster, start_submitter, gate):
    submitter = start_submitter(JOB)
    gate.wait_for_attempt(0)
    cluster.stop("controller")
    gate.let_through(0)
    cluster.start("controller")
    assert submitter.wait(90) == 0
    gate.check_output_is_of(0)


def test_ctrl_c_cancels_the_elements_and_resume_runs_the_rest(sh, tmp_path, cluster, start_submitter, gate):
    submitter = start_submitter(f"{JOB} --job-dir job")
    process = gate.wait_for_attempt(0)[2]
    wait_for((tmp_path / "job/done/map-000000").exists)
    submitter.send_signal(signal.SIGINT)
    assert submitter.wait(60) == -signal.SIGINT
    wait_for(lambda: not cluster.queue() and has_ended(process))
    assert not (tmp_path / "out").exists()

    gate.let_through(1)
    assert b"Submitted Slurm job" in sh("pipes-submit --resume job").err
    gate.check_output_is_of(1)
    assert not list(tmp_path.glob("job/attempts/*_m_000000_1"))


def test_resume_takes_over_the_elements_of_a_killed_submitter(sh, tmp_path, start_submitter, gate):
    submitter = start_submitter(JOB)
    gate.wait_for_attempt(0)
    (job,) = tmp_path.glob(".pipes-job-*")
    assert b"still running" in sh(f"pipes-submit --resume {job}", status=1).err
    submitter.kill()
    submitter.wait()

    submitter = start_submitter(f"pipes-submit --resume {job}")
    wait_for(lambda: "Taking over" in (tmp_path / "log").read_text())
    gate.let_through(0)
    assert submitter.wait(90) == 0
    gate.check_output_is_of(0)
    check_each_attempt_ended_once(job)


def test_resume_with_a_new_program_cancels_the_old_ones_elements(sh, tmp_path, start_submitter, gate):
    submitter = start_submitter(f"{JOB} --job-dir job")
    process = gate.wait_for_attempt(0)[2]
    submitter.kill()
    submitter.wait()
    write_script(tmp_path / "new.sh", "wc -l")
    sh("mv new.sh gate.sh && pipes-submit --resume job --if-changed rerun")
    assert sh("cat out/part-*").out == b"300\t\n" * 12
    wait_for(lambda: has_ended(process))


def test_scancel_fails_the_job(sh, tmp_path, cluster, start_submitter, gate):
    submitter = start_submitter(JOB)
    gate.wait_for_attempt(0)
    sh("scancel --partition=main")
    assert submitter.wait(60) == 1
    assert "was cancelled, with" in (tmp_path / "log").read_text()
    assert not (tmp_path / "out").exists()


def test_a_job_that_cannot_start_says_why_and_can_be_cancelled(sh, tmp_path, start_submitter, gate):
    submitter = start_submitter(f"{JOB} --sbatch=--hold")
    wait_for(lambda: (tmp_path / "log").exists() and "is waiting: JobHeldUser" in (tmp_path / "log").read_text())
    sh("scancel --partition=main")
    assert submitter.wait(60) == 1
    assert "was cancelled, with 4 maps undone" in (tmp_path / "log").read_text()
    assert not list(tmp_path.glob(".*"))


def test_a_timeout_takes_the_job_out_of_the_queue(sh, cluster, gate):
    assert b"the job timed out" in sh(f"{JOB} --sbatch=--hold --timeout 2", status=1).err
    wait_for(lambda: not cluster.queue())


def test_a_program_that_is_edited_in_the_queue_is_not_run(sh, tmp_path, cluster, start_submitter, gate):
    submitter = start_submitter(JOB.replace("-files", "-D mapreduce.map.maxattempts=1 -files") + " --sbatch=--hold")
    wait_for(cluster.queue)
    write_script(tmp_path / "gate.sh", "cat")
    sh("scontrol release $(squeue --noheader --format=%F)")
    assert submitter.wait(60) == 1
    assert "its last words: pipes-child: gate.sh has changed since" in (tmp_path / "log").read_text()


def test_an_element_that_is_killed_every_time_fails_the_job(sh, tmp_path, start_submitter, gate):
    submitter = start_submitter(
        JOB.replace("-files", "-D mapreduce.map.maxattempts=2 -files") + " --elements 12 --job-dir job"
    )
    for number in range(2):
        sh(f"kill -KILL {gate.wait_for_attempt(number)[1]}")
    assert submitter.wait(60) == 1
    assert "ended (FAILED) with 1 map undone, and finished none in 2 attempts" in (tmp_path / "log").read_text()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ("export SBATCH_PARTITION=absent", "Invalid partition name"),
        (
            "(cat $SLURM_CONF; echo SlurmctldPort=17999; echo MessageTimeout=1) >conf; export SLURM_CONF=$PWD/conf",
            "Unable to contact slurm controller",
        ),
    ],
)
def test_a_slurm_that_refuses_gives_one_error_and_leaves_nothing(sh, tmp_path, gate, change, cause):
    assert sh(f"{change}; {JOB}", status=1).err.decode().count(cause) == 1
    assert not list(tmp_path.glob(".*"))
    assert not (tmp_path / "out").exists()
