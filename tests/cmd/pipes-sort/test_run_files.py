"""The files that pipes-sort writes, and what is made of a damaged or a foreign one."""

import pytest
from support.jobs import (
    BY_FIRST_FIELD,
    FIELDS,
    assert_nothing_is_left,
    log_of,
)


@pytest.mark.usefixtures("unsorted_pairs")
@pytest.mark.parametrize("input_words", ["table", "link", "<table"])
def test_sorting_a_file_onto_itself_loses_nothing_if_it_cannot_be_written(sh, input_words):
    sh("seq 100000 >table; cp table copy; ln -s table link; chmod 640 table")
    assert "File too large" in log_of(sh(f"ulimit -f 100; pipes-sort --text -o table {input_words}", status=1))
    sh(f"cmp table copy && pipes-sort --text -o table {input_words} && pipes-sort --text copy | cmp - table")
    assert (sh.folder / "table").stat().st_mode & 0o777 == 0o640
    assert_nothing_is_left(sh)


@pytest.mark.usefixtures("unsorted_pairs")
@pytest.mark.parametrize("tool", ["pipes-sort -o out", "pipes-reduce --output out"])
def test_a_damaged_run_fails_by_name(sh, tool):
    sh("seq 1000 | pipes-sort -o good.run; cp good.run bad.run; printf X | dd of=bad.run bs=1 seek=999 conv=notrunc")
    assert "bad.run is damaged at byte" in log_of(sh(f"{tool} good.run bad.run", status=1))
    assert not (sh.folder / "out").exists()


@pytest.mark.usefixtures("two_files")
def test_runs_of_different_partitioners_are_not_merged(sh):
    sh(f"pipes-sort {FIELDS} --reduces 2 pairs -o one; pipes-sort {FIELDS} {BY_FIRST_FIELD} --reduces 2 pairs -o two")
    for command in ("pipes-reduce one two", "pipes-reduce two one", f"pipes-reduce {BY_FIRST_FIELD} one"):
        assert b"placed by another partitioner" in sh(command, status=1).err
