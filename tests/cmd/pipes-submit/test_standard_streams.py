"""-input - and -output -."""

import pytest
from support.jobs import (
    assert_nothing_is_left,
    script,
    submit,
    write,
)

pytestmark = pytest.mark.usefixtures("unsorted_pairs")


def test_standard_input_goes_with_files_and_standard_output_gets_the_parts_in_order(sh):
    printed = sh("pipes-submit -input in -input - -output - -mapper cat -numReduceTasks 3", b"c\t3\na\t4").out
    write(sh, "in/b.txt", "c\t3\na\t4")
    assert printed == sh(submit("-mapper cat -numReduceTasks 3") + " && cat out/part-*").out
    assert sh("pipes-submit -input - -output - -mapper cat").out == b""
    assert_nothing_is_left(sh)


def test_a_failed_job_writes_nothing_to_standard_output(sh):
    assert sh("pipes-submit -input in -output - -mapper cat -reducer 'sed $q1'", status=1).out == b""


def test_parts_are_printed_by_number_even_past_five_digits(sh):
    script(sh, "m", 'for n in 100000 99999 10001; do echo $n >"${mapreduce_task_output_dir#file:}/part-$n"; done')
    assert sh("pipes-submit -input in -output - -mapper ./m -numReduceTasks 0").out == b"10001\n99999\n100000\n"
