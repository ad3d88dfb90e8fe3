"""--overwrite, and who may write an output folder."""

import pytest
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
