"""How many tasks a job has, and how many of them run at once."""

import pytest
from support.jobs import log_of, script, submit
from support.messages import warns

# It notes how many tasks of its kind are running, once $2 are or all four have started.
TASK = """mkdir -p "$HERE/$1/live" "$HERE/$1/started"; cd "$HERE/$1"; touch live/$$ started/$$
until test $(ls live | wc -l) -ge $2 || test $(ls started | wc -l) = 4; do sleep 0.01; done
sleep 0.1; ls live | wc -l >>seen; rm live/$$; cat"""


@pytest.fixture(autouse=True)
def four_files(sh):
    sh("mkdir in; for n in 1 2 3 4; do echo $n >in/$n; done")


@pytest.mark.parametrize("limit", [1, 2])
@pytest.mark.parametrize(("limited", "free"), [("map", "reduce"), ("reduce", "map")])
def test_a_running_limit_bounds_its_own_phase_alone(sh, limited, free, limit):
    script(sh, "task", TASK)
    most = {limited: limit, free: 4}
    flags = f"-mapper 'task map {most['map']}' -reducer 'task reduce {most['reduce']}' -numReduceTasks 4 --jobs 4"
    sh(submit(flags, f"-D mapreduce.job.running.{limited}.limit={limit} -files task"))
    assert {phase: max(map(int, (sh.folder / phase / "seen").read_text().split())) for phase in most} == most


@pytest.mark.parametrize("limit", [0, -1])
def test_a_running_limit_below_one_is_no_limit(sh, limit):
    script(sh, "task", TASK)
    sh(submit("-mapper 'task map 4' --jobs 4", f"-D mapreduce.job.running.map.limit={limit} -files task"))
    assert "4" in (sh.folder / "map/seen").read_text().split()


@pytest.mark.parametrize("key", ["mapreduce.job.maps", "mapred.map.tasks"])
@pytest.mark.parametrize("strict", ["", "--strict"])
def test_asking_for_more_maps_than_splits_gets_a_warning_that_strict_lets_pass(sh, key, strict):
    warns(sh, submit(f"-mapper cat -numReduceTasks 0 {strict}", f"-D {key}=5"), "mapreduce.job.maps")
    assert len(list(sh.folder.glob("out/part-*"))) == 4


@pytest.mark.parametrize("maps", [1, 4])
def test_asking_for_no_more_maps_than_splits_gets_no_warning(sh, maps):
    log = log_of(sh(submit("-mapper cat", f"-D mapreduce.job.maps={maps}")))
    assert "number of splits:4\n" in log
    assert "WARN" not in log
