"""What a failed attempt leaves: nothing in the output, and its last words in the job folder."""

import re

import pytest
from support.jobs import (
    ONCE,
    SORTED,
    assert_nothing_is_left,
    events_of,
    files_in,
    log_of,
    processes_of,
    script,
    submit,
    write,
)


@pytest.mark.usefixtures("unsorted_pairs")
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


@pytest.mark.usefixtures("unsorted_pairs")
def test_a_task_that_fails_for_good_stops_the_others(sh):
    write(sh, "in/b.txt", "c\n")
    script(sh, "m", 'grep -q a && { touch "$HERE/up"; sleep 500; }; until test -e "$HERE/up"; do :; done; exit 3')
    assert "failed with code 3" in log_of(sh(submit("-mapper m --jobs 2", "-files m"), status=1))
    assert processes_of(sh) == []


@pytest.mark.usefixtures("unsorted_pairs")
def test_a_task_whose_watcher_is_killed_is_tried_again(sh):
    script(sh, "m", """test ${mapreduce_task_attempt_id##*_} = 1 || { kill -9 $PPID; sleep 500; }; cat""")
    sh(submit("-mapper m", "-files m"))
    assert files_in(sh.folder / "out") == SORTED
    assert_nothing_is_left(sh)


@pytest.mark.usefixtures("unsorted_pairs")
def test_a_programs_last_words_stay_text_in_the_log_and_in_json(sh):
    script(sh, "m", r"""printf '\033]0;title\007"\\\377\n' >&2; exit 1""")
    log = sh(submit("-mapper m --job-dir job", f"{ONCE} -files m"), status=1).err
    assert b"title" in log
    assert not re.search(rb"[\x1b\x07\xff]", log)
    assert events_of(sh.folder / "job", "attempt-failed")[0]["stderr_tail"] == '\x1b]0;title\x07"\\\ufffd\n'


@pytest.mark.usefixtures("unsorted_pairs")
def test_only_the_ends_of_a_flood_on_stderr_are_kept(sh):
    script(sh, "m", "seq 1000000 >&2")
    sh(submit("-mapper m --job-dir job", "-files m"))
    kept = sh("cat job/attempts/*/stderr").out
    assert kept.startswith(b"1\n2\n") and kept.endswith(b"\n1000000\n") and b"are left out" in kept
    assert len(kept) < 2**20 + 100


@pytest.mark.usefixtures("unsorted_pairs")
@pytest.mark.parametrize("change", ["echo more >>", "truncate -s 100", "rm", "echo 1 | dd conv=notrunc of="])
def test_an_input_that_changes_while_it_is_read_fails_by_name(sh, change):
    sh("seq 1000000 >in/a.txt; touch -d yesterday in/a.txt")
    script(sh, "m", f'read line; {change}{"" if change.endswith("=") else " "}"$HERE/in/a.txt"; wc -l')
    log = log_of(sh(submit("-mapper m", "-files m"), status=1))
    assert re.search(r"in/a.txt: it has (changed|been removed)", log)
    assert not (sh.folder / "out").exists()


@pytest.mark.usefixtures("two_files")
def test_only_a_combiner_that_fails_leaves_a_dump(sh):
    sh("pipes-submit -input pairs -output out -mapper cat -combiner cat --dump --job-dir good")
    assert not list(sh.folder.glob("good/attempts/*/dump.combiner"))
    sh("pipes-submit -input pairs -output no -mapper cat -combiner false --dump-failed --job-dir bad", status=1)
    assert b"code 1" in sh("pipes-inspect decode bad/attempts/*_0/dump.combiner").out
