"""No process outlives its task or its tool."""

import os
import signal
from pathlib import Path

import pytest
from support.jobs import (
    SORTED,
    WAIT_FOR_GO,
    assert_nothing_is_left,
    files_in,
    log_of,
    processes_of,
    script,
    submit,
    wait_until,
)

pytestmark = pytest.mark.usefixtures("unsorted_pairs")


def test_what_a_task_left_running_is_gone_before_the_next_task_starts(sh):
    script(sh, "m", 'setsid sleep 500 >/dev/null 2>&1 & echo $! >"$HERE/pid"; cat')
    script(sh, "r", '! kill -0 $(cat "$HERE/pid") 2>/dev/null && cat')
    assert "were killed" in log_of(sh(submit("-mapper m -reducer r", "-files m,r")))
    assert files_in(sh.folder / "out") == SORTED


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP], ids=str)
@pytest.mark.parametrize(
    "command",
    [submit("-mapper m", "-files m"), "pipes-child --input in --mapper ./m --output out"],
    ids=["job", "stage"],
)
def test_no_descendant_outlives_a_killed_tool_even_after_setsid(sh, start, command, signal_number):
    script(sh, "deep", 'trap "" TERM HUP INT; touch "$HERE/started" junk; sleep 500')
    script(sh, "m", '(setsid "$HERE/deep" &); sleep 500')
    process = start(f"env --default-signal {command}")
    os.killpg(process.pid, signal_number)
    assert process.wait(30) == -signal_number
    assert_nothing_is_left(sh)
    assert not (sh.folder / "out").exists()


def children_of(pid):
    return [int(child) for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]


def test_with_its_keeper_killed_the_tool_clears_up_itself(sh, start):
    sh(submit("-mapper cat -numReduceTasks 0"))
    script(sh, "m", f"{WAIT_FOR_GO}; echo new")
    tool = start(submit("-mapper m -numReduceTasks 0 --overwrite", "-D mapreduce.job.maps=1 -files m"))
    (keeper,) = children_of(tool.pid)
    os.kill(keeper, signal.SIGKILL)
    sh("touch go")
    assert tool.wait(30) == 0
    assert files_in(sh.folder / "out")["part-00000"] == b"new\t\n"
    assert_nothing_is_left(sh)


def test_a_killed_warden_takes_its_task_along_and_the_task_is_tried_again(sh, start):
    script(sh, "m", 'test -e "$HERE/started" && exec cat; read -r _; setsid sleep 500 & touch "$HERE/started"; wait')
    tool = start(submit("-mapper m", "-D mapreduce.job.maps=1 -files m"))
    (keeper,) = children_of(tool.pid)
    (warden,) = children_of(keeper)
    os.kill(warden, signal.SIGKILL)
    assert tool.wait(30) == 0
    assert files_in(sh.folder / "out") == SORTED
    assert_nothing_is_left(sh)


def test_a_tasks_process_group_ends_when_the_tool_and_all_its_keepers_are_killed_at_once(sh, start):
    script(sh, "m", 'trap "" HUP IO; read -r _; sleep 500 & touch "$HERE/started"; wait')
    tool = start(submit("-mapper m", "-D mapreduce.job.maps=1 -files m"))
    (keeper,) = children_of(tool.pid)
    ours = [tool.pid, keeper, *children_of(keeper)]
    for number in (signal.SIGSTOP, signal.SIGKILL):
        for pid in reversed(ours):
            os.kill(pid, number)
    wait_until(lambda: not processes_of(sh), "the task and its child to end")
