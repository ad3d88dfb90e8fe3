"""What the Slurm runner rests on, with no Slurm: --commit, the index of a run, and the calls to sbatch."""

import json
import shlex
import struct

import pytest


@pytest.fixture
def job(sh, tmp_path):
    """The folder of a job with 40 maps and 3 reduces, of which none is done. `expected` is its output."""
    sh(
        """mkdir in; for n in $(seq 10 49); do seq -f "%g	$n" 20 >in/$n; done
        pipes-submit -input in -output out -mapper cat -numReduceTasks 3 --job-dir job
        mv out expected; rm -r job/done job/attempts"""
    )
    return tmp_path / "job"


def test_a_share_whose_slices_outgrow_its_memory_reads_the_indexes_again(sh):
    sh("""mkdir in; for n in $(seq 60); do seq -f "%g	$n" 300 >in/$n; done
        pipes-submit -input in -output out -mapper cat -numReduceTasks 100 --job-dir job
        mv out expected; rm -r job/done/reduce-*
        pipes-reduce --job job --commit 0/1 --memory 1M""")
    assert b"Launched reduce tasks" not in sh("pipes-submit --resume job && diff -r out expected").err


def test_a_share_is_every_nth_task_and_resume_runs_the_others(sh, job):
    sh("pipes-child --job job --commit 3/16")
    assert sorted(link.name for link in job.glob("done/*")) == ["map-000003", "map-000019", "map-000035"]
    assert b"Launched map tasks=37" in sh("pipes-submit --resume job && diff -r out expected").err


def test_of_copies_that_race_one_commits_each_task(sh, job):
    for tool in ("pipes-child", "pipes-reduce"):
        sh(f"seq 3 | xargs -P3 -I@ {tool} --job job --commit 0/1")
    lines = [json.loads(line) for journal in job.glob("journals/*") for line in journal.read_text().splitlines()]
    finished = [line["attempt"] for line in lines if line["event"] == "attempt-finished"]
    assert sorted(finished) == sorted(link.readlink().name for link in job.glob("done/*"))
    assert b"Launched" not in sh("pipes-submit --resume job && diff -r out expected").err


def test_a_local_job_takes_the_records_of_a_map_that_another_process_committed_first(sh):
    sh(
        """echo a >in; echo 'cat; cd $1; [ ! -e hold ] || { rm hold; pipes-child --job job --commit 0/1; }' >step
        touch hold; pipes-submit -files step -input in -output out -mapper "sh step $PWD" --job-dir job"""
    )
    assert sh("readlink job/done/map-000000").out.endswith(b"_1\n")
    assert sh("cat out/part-00000").out == b"a\t\n"


def test_a_copy_that_outlives_its_job_does_not_commit_into_the_next(sh, tmp_path):
    result = sh(
        """echo old >in; echo 'cat; cd $1; [ ! -e hold ] || { rm hold; sh next-job; }' >step
        echo 'rm -r job out; echo new >in; pipes-submit -input in -output out -mapper cat -numReduceTasks 0 \
          --job-dir job; rm -r job/done' >next-job
        pipes-submit -files step -input in -output out -mapper "sh step $PWD" -numReduceTasks 0 --job-dir job
        rm -r job/done; touch hold; pipes-child --job job --commit 0/1""",
        status=1,
    )
    assert b"has another job" in result.err
    assert not (tmp_path / "job/done").exists()


@pytest.mark.parametrize("uncommit", ["mv job/done job/undone", "rm -r job/done"])
def test_a_task_that_began_before_a_rerun_does_not_commit_into_it(sh, tmp_path, uncommit):
    """The task itself does what --if-changed rerun does, at the instant before job.json shows it."""
    sh(
        f"""echo old >in; echo 'cat; cd $1; [ ! -e hold ] || {{ {uncommit}; mkdir job/done; }}' >step
        pipes-submit -files step -input in -output out -mapper "sh step $PWD" -numReduceTasks 0 --job-dir job
        rm job/done/*; touch hold"""
    )
    sh("pipes-child --job job --commit 0/1", status=None)
    assert list(tmp_path.glob("job/attempts/*_m_000000_1/counters.json"))
    assert not list(tmp_path.glob("job/done/*"))


def test_a_reduce_needs_fewer_descriptors_than_there_are_maps(sh, job):
    sh("pipes-child --job job --commit 0/1 && ulimit -n 30 && pipes-reduce --job job --commit 0/1")
    sh("cmp job/done/reduce-000002/output/part-00002 expected/part-00002")


def test_a_reduce_reads_its_own_partition_alone(sh, job):
    sh("pipes-child --job job --commit 0/1")
    run = job / "done/map-000007/run"
    partition, offset, size, _ = struct.unpack_from(">IQQQ", run.with_suffix(".index").read_bytes(), 16 + 28)
    assert partition == 1
    data = bytearray(run.read_bytes())
    data[offset + size - 1] ^= 1
    run.write_bytes(data)
    for number in (0, 2):
        sh(f"pipes-reduce --job job --partition {number} | cmp - expected/part-0000{number}")
    assert b"map-000007/run is damaged" in sh("pipes-reduce --job job --commit 1/3", status=1).err


@pytest.mark.parametrize(
    ("damage", "error"),
    [
        ("truncate -s -28 run.index", "run.index is damaged"),
        (": >run.index", "run.index is not the index of a run"),
        (r"printf '\2' | dd of=run.index bs=1 seek=7 conv=notrunc", "run.index has format version 2"),
        ("truncate -s -120 run", "was cut short"),
    ],
)
def test_damage_is_never_taken_for_an_empty_partition(sh, job, damage, error):
    sh(f"pipes-child --job job --commit 0/1 && cd job/done/map-000007 && {damage}")
    assert error in sh("pipes-reduce --job job --partition 2", status=1).err.decode()


def test_an_index_of_version_1_is_read(sh):
    sh(
        """echo x >in; pipes-submit -input in -output out -mapper cat -numReduceTasks 3 --job-dir job
        cp $SOURCE/tests/samples/indexed-run-1 job/done/map-000000/run
        cp $SOURCE/tests/samples/indexed-run-1.index job/done/map-000000/run.index"""
    )
    assert [sh(f"pipes-reduce --job job --partition {n}").out for n in range(3)] == [b"b\t2\n", b"c\t1\nc\t3\n", b""]


def test_reduces_that_began_without_a_map_all_go_without_it(sh):
    sh(
        """mkdir in; seq 1 10 >in/a; seq 11 14 >in/b
        echo 'cat; [ -e "$1/mended" ] || [ $mapreduce_task_partition = 0 ]' >step
        pipes-submit -D mapreduce.map.failures.maxpercent=50 -files step -input in -output out --jobs 1 \
          -mapper "sh step $PWD" -reducer "sh step $PWD" -numReduceTasks 2 --job-dir job""",
        status=1,
    )
    assert b"without 1 map that had been given up" in sh("touch mended; pipes-submit --resume job").err
    assert sorted(map(int, sh("cat out/part-*").out.split())) == list(range(1, 11))


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("--commit 0/1", "--commit needs --job"),
        ("--job job --commit 3/3", "--commit takes I/N"),
        ("--job job --commit 0/1 --output out", "no option may name others"),
    ],
)
def test_commit_refuses_what_it_cannot_honour(sh, job, words, error):
    assert error in sh(f"pipes-child {words}", status=2).err.decode()


def test_the_elements_of_an_array_share_the_running_limit(sh):
    calls = sh(
        """echo x >in; pipes-submit -D mapreduce.job.running.reduce.limit=5 -input in -output out -mapper cat \
          -numReduceTasks 9 --runner slurm --dry-run --elements 2"""
    )
    maps, reduces = (line for line in calls.out.decode().splitlines() if not line.startswith("#"))
    assert "limit" not in maps
    assert "--array=0-1" in reduces and "-D mapreduce.job.running.reduce.limit=2" in reduces


def test_a_dry_run_prints_an_sbatch_call_for_each_phase(sh, tmp_path):
    calls = sh(
        """mkdir in; for n in 1 2 3 4 5; do echo x >in/$n; done
        pipes-submit -D pipes.slurm.reduce.options=--mem=8G -input in -output out -mapper cat -numReduceTasks 2 \
          --runner slurm --dry-run --elements 3 --sbatch --time=5 --sbatch '--comment=$(a b)' --job-dir 'a job'"""
    )
    maps, reduces = (shlex.split(line) for line in calls.out.decode().splitlines() if not line.startswith("#"))
    assert {"sbatch", "--array=0-2", "--time=5", "--comment=$(a b)"} <= set(maps)
    assert {"sbatch", "--array=0-1", "--time=5", "--mem=8G"} <= set(reduces)
    assert "--mem=8G" not in maps
    assert shlex.split(maps[-1])[2:] == ["--job", f"{tmp_path}/a job", "--commit", "$SLURM_ARRAY_TASK_ID/3"]
    assert [path.name for path in tmp_path.iterdir()] == ["in"]


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ("--sbatch=--time=5", "--sbatch needs --runner slurm"),
        ("--runner slurm --sbatch '-p main'", "--sbatch takes long options"),
        ("--runner slurm --sbatch --time=5 --sbatch -N2", "--sbatch takes long options"),
        ("--runner slurm --sbatch=--array=1-9", "give --elements"),
        ("--runner slurm --sbatch=--out=log", "cannot pass --out on"),
        ("--runner slurm --elements 0", "--elements takes a number of at least 1"),
        ("--runner slurm", "needs Slurm's sbatch, which is not on PATH"),
    ],
)
def test_a_job_for_slurm_is_refused_before_anything_is_written(sh, tmp_path, build, words, error):
    result = sh(f"PATH={build}/bin pipes-submit -input in -output out -mapper /bin/cat {words}", status=1)
    assert error in result.err.decode()
    assert not list(tmp_path.iterdir())


def test_a_reduce_alone_has_the_counters_that_it_has_in_its_job(sh):
    def counters_of_reduce(command):
        lines = sh(command).err.decode().splitlines()
        return [line for line in lines if line.startswith(("\t\tReduce ", "\t\tBytes Written"))]

    in_job = counters_of_reduce("seq 5 >in; pipes-submit -input in -output out -mapper cat -reducer cat --job-dir job")
    assert any("Reduce shuffle bytes" in line for line in in_job)
    assert counters_of_reduce("pipes-reduce --job job --partition 0 --counters --output alone") == in_job
