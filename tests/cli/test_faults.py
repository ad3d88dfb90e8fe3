"""Nothing is lost and nothing is left, whatever goes wrong. conformance/cases/faults has more."""

import os
import re
import signal
import subprocess
from pathlib import Path

import pytest
from jobs import (
    JAVA,
    ONCE,
    assert_nothing_is_left,
    events_of,
    files_in,
    log_of,
    processes_of,
    script,
    submit,
    wait_until,
    write,
)

SORTED = {"_SUCCESS": b"", "part-00000": b"a\t2\nb\t1\n"}
WAIT_FOR_GO = 'touch "$HERE/started"; until test -e "$HERE/go"; do sleep 0.01; done'


@pytest.fixture(autouse=True)
def some_input(sh):
    write(sh, "in/a.txt", "b\t1\na\t2\n")


@pytest.fixture
def start(sh):
    """Starts a command, and returns once a task has made the file "started"."""
    started = []

    def start(command):
        process = subprocess.Popen(
            ["bash", "-c", f"exec {command}"], cwd=sh.folder, env=sh.env, stderr=subprocess.PIPE, start_new_session=True
        )
        started.append(process)
        wait_until((sh.folder / "started").exists, "a task to start")
        return process

    yield start
    for process in started:
        process.kill()
        process.communicate()


def finish(sh, process):
    (sh.folder / "go").touch()
    log = process.communicate(timeout=30)[1].decode()
    return process.returncode, log


def test_a_failed_attempts_records_counters_and_side_files_never_count(sh):
    script(
        sh,
        "task",
        """attempt=${mapreduce_task_attempt_id##*_}; cat; echo "try$attempt	x"
        echo reporter:counter:Mine,tries,1 >&2; echo said$attempt >&2
        side=${mapreduce_task_output_dir#file:}; mkdir -p "$side"; touch "$side/$1$attempt"; test $attempt = 2""",
    )
    log = log_of(sh(submit("-mapper 'task map' -reducer 'task reduce'", "-files task")))
    assert files_in(sh.folder / "out") == {
        "_SUCCESS": b"",
        "part-00000": b"a\t2\nb\t1\ntry2\tx\ntry2\tx\n",
        "map2": b"",
        "reduce2": b"",
    }
    assert "\t\ttries=2\n" in log
    assert log.count("said2") == 2
    assert_nothing_is_left(sh)


def test_a_task_that_fails_for_good_stops_the_others(sh):
    write(sh, "in/b.txt", "c\n")
    script(sh, "m", 'grep -q a && { touch "$HERE/up"; sleep 500; }; until test -e "$HERE/up"; do :; done; exit 3')
    assert "failed with code 3" in log_of(sh(submit("-mapper m --jobs 2", "-files m"), status=1))
    assert processes_of(sh) == []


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


def test_a_task_whose_watcher_is_killed_is_tried_again(sh):
    script(sh, "m", """test ${mapreduce_task_attempt_id##*_} = 1 || { kill -9 $PPID; sleep 500; }; cat""")
    sh(submit("-mapper m", "-files m"))
    assert files_in(sh.folder / "out") == SORTED
    assert_nothing_is_left(sh)


def test_folders_secrets_and_dumps_are_private_whatever_the_umask(sh):
    body = 'stat -c %a "$HERE"/.out.pipes-* .. "$(printenv hadoop.pipes.shared.secret.location)" >"$HERE/modes"'
    body += '\ncp "$(printenv hadoop.pipes.shared.secret.location)" "$HERE/secret"\nexec "$EXAMPLES/wordcount"'
    write(sh, "p", f"#!/bin/bash\nHERE='{sh.folder}'\n{body}\n", 0o755)
    preserve = "-D mapreduce.pipes.commandfile.preserve=true"
    result = sh("umask 0; mkdir job; " + submit("-program p -reduces 0 --dump --job-dir job", f"{JAVA} {preserve}"))
    assert (sh.folder / "modes").read_text().split() == ["700", "700", "400"]
    assert sh("stat -c %a job job/attempts/*/dump out out/part-00000").out.split() == [b"700", b"600", b"777", b"666"]
    secret = (sh.folder / "secret").read_bytes()
    assert not any(secret in kept for kept in [result.err, *files_in(sh.folder / "job").values()])


def test_the_folder_of_a_failed_job_is_kept_private_and_named(sh):
    folder = re.search("The job folder is (.*)", log_of(sh("umask 0; " + submit("-mapper false"), status=1)))[1]
    assert list(Path(sh.env["TMPDIR"]).iterdir()) == [Path(folder)]
    assert Path(folder).stat().st_mode & 0o777 == 0o700


def test_a_programs_last_words_stay_text_in_the_log_and_in_json(sh):
    script(sh, "m", r"""printf '\033]0;title\007"\\\377\n' >&2; exit 1""")
    log = sh(submit("-mapper m --job-dir job", f"{ONCE} -files m"), status=1).err
    assert b"title" in log
    assert not re.search(rb"[\x1b\x07\xff]", log)
    assert events_of(sh.folder / "job", "attempt-failed")[0]["stderr_tail"] == '\x1b]0;title\x07"\\\ufffd\n'


def test_only_the_ends_of_a_flood_on_stderr_are_kept(sh):
    script(sh, "m", "seq 1000000 >&2")
    sh(submit("-mapper m --job-dir job", "-files m"))
    kept = sh("cat job/attempts/*/stderr").out
    assert kept.startswith(b"1\n2\n") and kept.endswith(b"\n1000000\n") and b"are left out" in kept
    assert len(kept) < 2**20 + 100


@pytest.mark.parametrize(
    ("mapper", "flags", "limit"),
    [
        ("cat", "-numReduceTasks 1000001", "from 0 to 1000000"),
        ("seq -f reporter:counter:g,%.0f,1 100001 >&2", "", "limit of 100000 counters"),
        (r"printf '\177\0\0\0'; sleep 500", "-io rawbytes", "512 MiB"),
    ],
    ids=["reduces", "counters", "record"],
)
def test_past_a_limit_the_job_fails_and_names_it(sh, mapper, flags, limit):
    script(sh, "m", mapper)
    assert limit in log_of(sh(submit(f"-mapper m {flags}", "-files m"), status=1))


def test_overwrite_keeps_the_old_output_until_the_new_one_is_whole(sh, start):
    sh(submit("-mapper cat -numReduceTasks 3"))
    old = files_in(sh.folder / "out")
    sh(submit("-mapper cat -reducer false --overwrite --job-dir failed"), status=1)
    script(sh, "r", f"cat; {WAIT_FOR_GO}")
    process = start(submit("-mapper cat -reducer r --overwrite", "-files r"))
    assert files_in(sh.folder / "out") == old
    assert finish(sh, process)[0] == 0
    assert files_in(sh.folder / "out") == SORTED
    assert_nothing_is_left(sh)


@pytest.mark.parametrize(
    ("setup", "flags"),
    [
        ("rm out/_SUCCESS; touch out/thesis.tex", "-input in"),
        ("rm -r out; echo text >out", "-input in"),
        ("mv out real; ln -s real out", "-input in"),
        ("", "-input out"),
        ("", "-input 'o*/part-*'"),
        ("ln -s ../out/part-00000 in/link", "-input in"),
        ("touch out/table", "-files out/table -input in"),
        ("", "-input in --job-dir out/job"),
        ("mkdir out/tmp", "-input in --tmp-dir out/tmp"),
    ],
)
def test_overwrite_refuses_what_is_no_output_or_is_needed(sh, setup, flags):
    sh(submit("-mapper cat") + f"; {setup}")
    before = files_in(sh.folder)
    assert "--overwrite" in log_of(sh(f"pipes-submit {flags} -output out -mapper 'wc -l' --overwrite", status=5))
    assert files_in(sh.folder) == before


def test_overwrite_refuses_the_folder_of_a_script_that_the_job_runs(sh):
    sh(submit("-mapper cat"))
    mapper = script(sh, "out/m", "cat")
    for command in (str(mapper), "out/m", "'sh out/m'"):
        assert "which the job needs" in log_of(sh(submit(f"-mapper {command} --overwrite"), status=5))


def test_overwrite_looks_again_at_a_folder_that_appears_while_the_job_runs(sh, start):
    script(sh, "m", f"cat; {WAIT_FOR_GO}")
    process = start(submit("-mapper m --overwrite", "-files m"))
    write(sh, "out/part-00000", "another's\n")
    status, log = finish(sh, process)
    assert (status, files_in(sh.folder / "out")) == (1, {"part-00000": b"another's\n"})
    assert "appeared while the job ran" in log


@pytest.mark.parametrize(
    "second", [submit("-mapper cat --overwrite"), "pipes-child --input in --mapper cat --output out"]
)
def test_a_second_job_cannot_claim_an_output_that_is_being_written(sh, start, second):
    script(sh, "m", f"cat; {WAIT_FOR_GO}")
    process = start(submit("-mapper m", "-files m"))
    assert "another job is writing it" in log_of(sh(second, status=None))
    assert finish(sh, process)[0] == 0
    assert files_in(sh.folder / "out") == SORTED


@pytest.mark.parametrize("change", ["echo more >>", "truncate -s 100", "rm", "echo 1 | dd conv=notrunc of="])
def test_an_input_that_changes_while_it_is_read_fails_by_name(sh, change):
    sh("seq 1000000 >in/a.txt; touch -d yesterday in/a.txt")
    script(sh, "m", f'read line; {change}{"" if change.endswith("=") else " "}"$HERE/in/a.txt"; wc -l')
    log = log_of(sh(submit("-mapper m", "-files m"), status=1))
    assert re.search(r"in/a.txt: it has (changed|been removed)", log)
    assert not (sh.folder / "out").exists()


def test_background_returns_at_once_and_the_job_carries_on(sh):
    script(sh, "m", f"cat; {WAIT_FOR_GO}")
    log = log_of(sh(submit("-mapper m -background --job-dir job", "-files m")))
    assert f"pipes-inspect job {sh.folder}/job" in log
    assert not (sh.folder / "out").exists()
    (sh.folder / "go").touch()
    wait_until(lambda: not processes_of(sh), "the job")
    assert files_in(sh.folder / "out") == SORTED
    assert "completed successfully" in (sh.folder / "job/log").read_text()
    assert_nothing_is_left(sh)


def test_background_still_reports_a_job_that_cannot_start(sh):
    assert "already exists" in log_of(sh("mkdir out; " + submit("-mapper cat -background"), status=5))


def test_a_job_in_the_background_that_fails_keeps_its_log(sh):
    folder = re.search("pipes-inspect job (.*)", log_of(sh(submit("-mapper false -background"))))[1]
    wait_until(lambda: not processes_of(sh), "the job")
    assert "failed with code 1" in Path(folder, "log").read_text()


def test_standard_input_goes_with_files_and_standard_output_gets_the_parts_in_order(sh):
    printed = sh("pipes-submit -input in -input - -output - -mapper cat -numReduceTasks 3", b"c\t3\na\t4").out
    write(sh, "in/b.txt", "c\t3\na\t4")
    assert printed == sh(submit("-mapper cat -numReduceTasks 3") + " && cat out/part-*").out
    assert sh("pipes-submit -input - -output - -mapper cat").out == b""
    assert_nothing_is_left(sh)


def test_a_failed_job_writes_nothing_to_standard_output(sh):
    assert sh("pipes-submit -input in -output - -mapper cat -reducer 'sed $q1'", status=1).out == b""


@pytest.mark.parametrize(
    "command",
    ["pipes-submit -input in -output - -mapper cat", "pipes-split in", "pipes-child --input in --mapper cat"]
    + ["pipes-sort in/a.txt", "pipes-sort in/a.txt | pipes-reduce"],
)
def test_a_full_standard_output_is_a_failure(sh, command):
    assert "No space left" in log_of(sh(f"{command} >/dev/full", status=1))


@pytest.mark.parametrize(
    "command",
    [
        "pipes-submit -input in -output disk/out -mapper cat",
        "pipes-submit -input in -output disk/out -mapper cat -numReduceTasks 0",
        "pipes-submit -input in -output out -mapper cat --memory 1M --tmp-dir disk",
        "pipes-submit -input in -output out -mapper cat --job-dir disk/job",
        "pipes-submit -input - -output out -mapper cat --tmp-dir disk <in/a.txt",
        "pipes-sort --memory 1M --tmp-dir disk in/a.txt | pipes-reduce --output out",
    ],
    ids=["part", "map's part", "spill", "run", "stdin", "spill of a stage"],
)
def test_a_full_disk_fails_the_job_by_name_and_publishes_nothing(sh, command):
    sh("seq 500000 >in/a.txt; mkdir disk")
    mount = "mount -t tmpfs -o size=256k none disk"
    if sh(f"unshare -rm {mount}", status=None).status != 0:
        pytest.skip("a small disk needs user namespaces")
    result = sh(f"unshare -rm sh -c '{mount}; ! {command} && test ! -e out && test ! -e disk/out'")
    last_lines = "\n".join(log_of(result).splitlines()[-15:])
    assert re.search(rf"{sh.folder}/disk.*No space left", last_lines)


@pytest.mark.parametrize("input_words", ["table", "link", "<table"])
def test_sorting_a_file_onto_itself_loses_nothing_if_it_cannot_be_written(sh, input_words):
    sh("seq 100000 >table; cp table copy; ln -s table link; chmod 640 table")
    assert "File too large" in log_of(sh(f"ulimit -f 100; pipes-sort --text -o table {input_words}", status=1))
    sh(f"cmp table copy && pipes-sort --text -o table {input_words} && pipes-sort --text copy | cmp - table")
    assert (sh.folder / "table").stat().st_mode & 0o777 == 0o640
    assert_nothing_is_left(sh)


@pytest.mark.parametrize("tool", ["pipes-sort -o out", "pipes-reduce --output out"])
def test_a_damaged_run_fails_by_name(sh, tool):
    sh("seq 1000 | pipes-sort -o good.run; cp good.run bad.run; printf X | dd of=bad.run bs=1 seek=999 conv=notrunc")
    assert "bad.run is damaged at byte" in log_of(sh(f"{tool} good.run bad.run", status=1))
    assert not (sh.folder / "out").exists()
