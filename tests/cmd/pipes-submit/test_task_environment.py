"""What a task is told of its job."""

import pytest
from support.jobs import script, write


@pytest.mark.parametrize("padding", [200, 201])
def test_a_long_list_of_inputs_is_cut_between_two_paths(sh, padding):
    paths = [write(sh, f"in/{'d' * 200}/{number:03}{'x' * padding}", "") for number in range(300)]
    script(sh, "r", 'cat; printf %s "$mapreduce_input_fileinputformat_inputdir" >"$HERE/told"')
    sh("pipes-submit -files r -input in/*/* -output out -mapper cat -reducer r")
    told = (sh.folder / "told").read_text().split(",")
    assert 100 < len(told) < len(paths)
    assert told == [f"file:{path}" for path in paths[: len(told)]]
