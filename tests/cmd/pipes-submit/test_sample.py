"""--sample."""

import bz2
import gzip

import pytest
from support.jobs import LIB, NUMBERS, SEQUENCE

pytestmark = pytest.mark.usefixtures("file_of_pairs")
JOB = "pipes-submit -input in -output out --overwrite "


@pytest.mark.parametrize(
    "flags",
    [
        "",
        "-jobconf fs.local.block.size=13",
        f"-inputformat {LIB}.CombineTextInputFormat -jobconf mapred.max.split.size=30",
    ],
)
def test_a_sample_is_the_first_records_of_each_file(sh, tmp_path, flags):
    files = {
        "plain": NUMBERS,
        "a.gz": gzip.compress(NUMBERS),
        "a.bz2": bz2.compress(NUMBERS),
        "short": b"7\n",
        "no": b"",
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    out = sh(f"pipes-submit -input {','.join(files)} -output - -mapper 'cut -f2' --sample 9 {flags}").out
    assert out.split() == [number for number in NUMBERS.split()[:9] for _ in range(3)] + [b"7"]


def test_a_sample_starts_no_map_past_its_end(sh):
    job = f"pipes-submit -input - -output - -inputformat {LIB}.NLineInputFormat -mapper 'cut -f2' --sample 3"
    result = sh(job, NUMBERS)
    assert result.out.split() == [b"100", b"101", b"102"]
    assert b"number of splits:3\n" in result.err


def test_a_sample_counts_the_records_of_a_sequence_file(sh):
    sh(JOB + "-mapper cat " + SEQUENCE)
    job = "pipes-submit -input out -output - -inputformat SequenceFileAsTextInputFormat -mapper cat --sample 2"
    assert sh(job).out == b"a\t1\nb\t2\n"


def test_a_sample_shortens_the_splits_of_a_program_that_reads(sh):
    result = sh('pipes-submit -input - -output - -program "$EXAMPLES/wordcount-own-io" --sample 2', NUMBERS)
    assert result.out == b"100\t1\n101\t1\n"
    assert b"can only shorten its splits" in result.err
