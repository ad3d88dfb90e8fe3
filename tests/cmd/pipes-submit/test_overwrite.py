"""--overwrite, and who may write an output folder."""

import errno

import pytest
from support.faults import failing
from support.jobs import (
    SORTED,
    WAIT_FOR_GO,
    assert_nothing_is_left,
    files_in,
    log_of,
    script,
    submit,
    write,
)

pytestmark = pytest.mark.usefixtures("unsorted_pairs")


def finish(sh, process):
    (sh.folder / "go").touch()
    log = process.communicate(timeout=30)[1].decode()
    return process.returncode, log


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
        ("rm out/_SUCCESS; touch out/part-1-intro.md", "-input in"),
        ("rm out/_SUCCESS; mkdir out/part-00001; touch out/part-00001/notes", "-input in"),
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


@pytest.mark.parametrize("change", ["echo mine >out/thesis", "echo mine >>out/part-00000", "echo mine >out/side/new"])
def test_overwrite_keeps_a_folder_that_was_changed_while_the_job_ran(sh, start, change):
    sh(submit("-mapper cat") + "; mkdir out/side")
    script(sh, "m", f"cat; {WAIT_FOR_GO}")
    process = start(submit("-mapper m --overwrite", "-files m"))
    sh(change)
    changed = files_in(sh.folder / "out")
    status, log = finish(sh, process)
    assert (status, files_in(sh.folder / "out")) == (1, changed)
    assert f"{change.split('out/')[1]} appeared or changed" in log


@pytest.mark.parametrize(
    ("mount", "flags"),
    [
        ("mkdir out; mount -t tmpfs none out", "--overwrite"),
        ("mkdir saved; mount -t tmpfs none saved", "--expect saved --expect-update"),
        ("touch report other; mount --bind other report", "--summary report"),
    ],
)
def test_a_mount_point_is_refused_before_the_work(sh, mount, flags):
    if sh("unshare -rm mount -t tmpfs none in", status=None).status != 0:
        pytest.skip("a mount needs user namespaces")
    script(sh, "m", 'touch "$HERE/ran"; cat')
    result = sh(f"unshare -rm sh -c '{mount}; ! {submit(f'-mapper m {flags}', '-files m')}'")
    assert "is a mount point" in log_of(result)
    assert not (sh.folder / "ran").exists()


NO_EXCHANGE = f"renameat2:1:{errno.EINVAL}"
REPLACE = submit("-mapper cat --overwrite")
ADD = "pipes-submit -input in -output out -program $EXAMPLES/wordcount-own-io"


@pytest.mark.parametrize("rule", [NO_EXCHANGE, f"renameat2:1+:{errno.EINVAL}", f"renameat2:1:{errno.EXDEV}"])
def test_overwrite_works_where_folders_cannot_be_exchanged(sh, rule):
    sh(submit("-mapper cat -numReduceTasks 3"))
    sh(failing(REPLACE, rule))
    assert files_in(sh.folder / "out") == SORTED
    assert_nothing_is_left(sh)


@pytest.mark.parametrize("how", [errno.EIO, "kill"])
@pytest.mark.parametrize(
    ("command", "rules", "step"),
    [(REPLACE, [NO_EXCHANGE], 2), (REPLACE, [NO_EXCHANGE], 3), *((ADD, [], step) for step in (1, 2, 3, 4))],
)
def test_the_old_output_is_put_back_if_one_of_several_renames_is_not_made(sh, command, rules, step, how):
    sh(submit("-mapper cat -numReduceTasks 3"))
    old = files_in(sh.folder / "out")
    sh(failing(command, *rules, f"renameat2:{step}:{how}"), status=137 if how == "kill" else 1)
    assert files_in(sh.folder / "out") == old
    assert sorted(path.name for path in (sh.folder / "out").iterdir()) == sorted(old)
    assert_nothing_is_left(sh)


def test_a_file_system_without_hard_links_works(sh):
    sh(failing(submit("-mapper cat --job-dir job"), f"link:1+:{errno.EPERM}"))
    assert files_in(sh.folder / "out") == SORTED


def test_a_job_folder_without_symbolic_links_is_refused_before_the_work(sh):
    job = submit(f"-mapper 'touch {sh.folder}/ran' --job-dir job")
    assert "hold symbolic links" in log_of(sh(failing(job, f"symlink:1+:{errno.EPERM}"), status=5))
    assert not (sh.folder / "ran").exists()
