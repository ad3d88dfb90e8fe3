"""pipes-sort reads a file in pieces and merges by ranges of keys, and none of that shows in what it writes."""

import errno
import random

import pytest
from support.faults import failing
from support.jobs import BY_FIRST_FIELD, FIELDS, LIB, log_of, write

LINES = 90_000  # Of about 100 bytes, which is enough for four pieces.
COMPARATOR = f"-D mapreduce.job.output.key.comparator.class={LIB}.KeyFieldBasedComparator"
RESOURCES = ["--jobs 2", "--jobs 16 --memory 1G", "--jobs 3 --memory 24M", "--jobs 2 --memory 16M"]


def ordered_by(options: str) -> str:
    return f"{FIELDS} {COMPARATOR} -D 'mapreduce.partition.keycomparator.options={options}'"


def table(keys: int, lines: int = LINES) -> list[bytes]:
    """Lines of a word, a number and a payload that does not compress. Half have one and the same word."""
    pick = random.Random(keys)
    words = (pick.randrange(keys) * (number % 2) for number in range(lines))
    return [b"w%d\t%d\t%s\n" % (word, pick.randrange(-50, 50), pick.randbytes(45).hex().encode()) for word in words]


@pytest.fixture
def lines(sh) -> list[bytes]:
    """The file `in`; returns its lines as they are sorted."""
    unsorted = table(1000)
    write(sh, "in", b"".join(unsorted))
    return sorted(unsorted, key=lambda line: line.split(b"\t")[0])


@pytest.mark.parametrize(
    ("keys", "settings", "key_of"),
    [
        (1, "", lambda fields: fields[0]),
        (10**9, "", lambda fields: fields[0]),
        (1000, ordered_by("-k1,1 -k2,2nr"), lambda fields: (fields[0], -int(fields[1]))),
        (1000, ordered_by("-k2,2n"), lambda fields: int(fields[1])),
    ],
    ids=["one key", "many keys", "key fields", "numbers"],
)
def test_the_sort_is_stable_for_any_jobs_and_memory(sh, keys, settings, key_of):
    unsorted = table(keys)
    write(sh, "in", b"".join(unsorted))
    write(sh, "expected", b"".join(sorted(unsorted, key=lambda line: key_of(line.split(b"\t")))))
    for resources in RESOURCES:
        sh(f"pipes-sort --text {settings} {resources} in >out && cmp out expected >&2")


@pytest.mark.usefixtures("lines")
@pytest.mark.parametrize(
    "flags",
    [
        "--text --reduces 3",
        f"--text --reduces 500 {FIELDS} {BY_FIRST_FIELD}",
        "--text -D stream.map.output.field.separator=ab",
        "--reduces 3",
    ],
)
def test_partitions_separators_and_streams_are_those_of_one_thread(sh, flags):
    sh(f"seq 30000 | sed 's/.*\\(..\\)$/\\1/' >repeats; pipes-sort {flags} --jobs 1 repeats in repeats -o expected")
    for resources in RESOURCES:
        sh(f"pipes-sort {flags} {resources} repeats in repeats >out && cmp out expected >&2")


@pytest.mark.parametrize("end", [b"\r\n", b"\r", b"\n\n"])
def test_pieces_keep_every_kind_of_line(sh, end):
    unsorted = [line[:-1] + end for line in table(1000)]
    unsorted.insert(LINES // 2, b"long\t" + b"x" * 5_000_000 + end)
    write(sh, "in", b"\xef\xbb\xbf" + b"".join(unsorted) + b"no end")
    sh("cat in | pipes-sort --text --jobs 1 >expected; pipes-sort --text --jobs 7 in >out && cmp out expected >&2")


def test_standard_streams_are_used_from_their_positions_and_left_after_the_data(sh, lines):
    sh("{ echo head; cat in; } >headed")
    sh("{ read -r line; echo $line; pipes-sort --text --jobs 4; cat; echo tail; } <headed >out")
    sh("echo head >appended; pipes-sort --text --jobs 4 in >>appended; echo tail >>appended; cmp out appended >&2")
    assert (sh.folder / "out").read_bytes() == b"".join([b"head\n", *lines, b"tail\n"])


@pytest.mark.usefixtures("lines")
@pytest.mark.parametrize("combiner", ["cat", "tac"])
def test_runs_are_merged_alike_even_if_a_combiner_left_them_out_of_order(sh, combiner):
    sh(f"pipes-child --input in --mapper cat --combiner {combiner} >run")
    sh("pipes-sort --text --jobs 1 run run >expected; pipes-sort --text --jobs 5 run run >out; cmp out expected >&2")
    assert (sh.folder / "out").stat().st_size == 2 * (sh.folder / "in").stat().st_size


def test_a_stream_among_text_is_refused_even_where_a_cut_divides_its_sign(sh):
    start = sh("echo a | pipes-sort").out[:13]
    half = b"line\n" * 500_000
    write(sh, "in", half + start + half[:-13])
    assert "holds a record stream" in log_of(sh("pipes-sort --text --jobs 2 in", status=1))


@pytest.mark.usefixtures("lines")
@pytest.mark.parametrize(("call", "words"), [("read:20", "cannot read in"), ("write:20", "cannot write out")])
def test_a_failure_on_one_thread_fails_the_sort_and_keeps_the_older_file(sh, call, words):
    write(sh, "out", "older")
    assert words in log_of(sh(failing("pipes-sort --text --jobs 4 in -o out", f"{call}:{errno.EIO}"), status=1))
    assert (sh.folder / "out").read_text() == "older"


def test_the_sort_goes_on_if_no_thread_can_be_started(sh, lines):
    sh("ulimit -s $((1 << 40)); pipes-sort --text --jobs 4 in >out")  # No stack of a petabyte can be mapped.
    assert (sh.folder / "out").read_bytes() == b"".join(lines)
