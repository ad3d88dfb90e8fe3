"""The command that repeats a failed task alone."""

import re

import pytest
from support.jobs import JAVA, log_of, script, submit, write
from support.messages import assert_has, fails

pytestmark = pytest.mark.usefixtures("sorted_pairs")


@pytest.mark.parametrize(
    ("generic", "flags", "last_words"),
    [
        ("-files bad,table", "-mapper bad -reducer cat", "cannot take b2"),
        ("-files bad,table", "-mapper bad -numReduceTasks 0", "cannot take b2"),
        ("-files bad,table", "-mapper cat -combiner bad -reducer cat", "cannot take b2"),
        ("-files bad,table", "-mapper cat -reducer bad -numReduceTasks 3", "cannot take b2"),
        ("-files bad,table", "-mapper cat -reducer bad -numReduceTasks 3 --job-dir 'my job'", "cannot take b2"),
        ("-files table", "-mapper cat -reducer ./bad", "cannot take b2"),
        ("-archives box.tgz#box -files table", "-mapper box/bad", "cannot take b2"),
        (f"{JAVA} -D test.where=map -D test.how=assert", "-program ./fail", "asked to fail in map"),
        (f"{JAVA} -D test.where=reduce -D test.how=throw", "-program fail -reduces 2", "asked to fail in reduce"),
    ],
    ids=["map", "map only", "combiner", "reduce", "--job-dir", "unshipped", "archive", "Pipes map", "Pipes reduce"],
)
@pytest.mark.parametrize("source", ["in", "- <in/a.txt"])
def test_the_repeat_command_fails_in_the_same_way_from_any_folder(sh, generic, flags, last_words, source):
    write(sh, "in/0.txt", "fine\t0\n")
    write(sh, "table", "cannot take")
    script(sh, "bad", """awk -v why="$(cat table)" '$1 == "b" { print why, $1 $2 >"/dev/stderr"; exit 3 } 1'""")
    sh('tar czf box.tgz bad && cp "$PROGRAMS/fail" .')
    log = fails(sh, f"pipes-submit {generic} -input {source} -output out {flags}", last_words)
    task = re.search(r"ERROR mapreduce.Job: (.*)", log)[1]
    repeated = log_of(sh("cd / && " + re.findall("repeat it alone: (.*)", log)[-1], status=1))
    assert_has(repeated, [task, last_words])


def test_the_first_failure_can_be_repeated_though_another_reduce_ended_the_job(sh):
    first = 'test $mapreduce_task_partition = 0 || { until test -e "$HERE/retried"; do :; done; exit 4; }'
    script(sh, "r", first + '\ntest ${mapreduce_task_attempt_id##*_} = 0 && exit 3; touch "$HERE/retried"; sleep 50')
    log = log_of(sh(submit("-mapper cat -reducer r -numReduceTasks 2 --jobs 2", "-files r"), status=1))
    commands = re.findall("repeat it alone: (.*)", log)
    assert "with code 3" in log_of(sh(commands[0], status=1))
    assert "with code 4" in log_of(sh(commands[-1], status=1))


def test_the_repeat_command_shows_the_tasks_output_once_the_script_is_mended(sh):
    script(sh, "r", "exit 1")
    log = fails(sh, submit("-mapper cat -reducer r", "-files r"))
    script(sh, "r", "tac")
    assert sh(re.findall("repeat it alone: (.*)", log)[-1]).out == b"b\t2\na\t1\n"


def test_a_stage_tool_says_how_to_repeat_one_of_its_tasks(sh):
    write(sh, "in/b.txt", "c\n")
    command = "pipes-child --input in --mapper 'grep a' --text"
    option = re.search("repeat it alone: add (.*) to this command", log_of(sh(command, status=1)))[1]
    assert "in/b.txt:0+2) failed" in log_of(sh(f"{command} {option}", status=1))


@pytest.mark.parametrize(
    ("phase", "flags"),
    [("map", "-mapper bad"), ("map", "-mapper bad -reducer NONE"), ("reduce", "-mapper cat -reducer bad")],
    ids=["map", "map only", "reduce"],
)
def test_a_task_that_a_successful_job_gave_up_can_be_repeated(sh, phase, flags):
    write(sh, "in/b.txt", "c\t3\n")
    script(sh, "bad", """awk '$1 == "b" { print "cannot take b" >"/dev/stderr"; exit 3 } 1'""")
    generic = f"-D mapreduce.{phase}.failures.maxpercent=60 -D mapreduce.job.reduces=2 -files bad"
    commands = re.findall("repeat it alone: (.*)", log_of(sh(submit(flags, generic))))
    assert (sh.folder / "out/_SUCCESS").exists()
    assert_has(log_of(sh(f"cd / && {commands[-1]}", status=1)), [f"{phase} ", "cannot take b"])
