"""No process outlives its task or its tool."""

import os
import signal

import pytest
from support.jobs import (
    SORTED,
    assert_nothing_is_left,
    files_in,
    log_of,
    script,
    submit,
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
