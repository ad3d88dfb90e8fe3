"""The example programs."""

import gzip

import pytest
from support.jobs import JAVA, submit, write


@pytest.mark.parametrize(
    ("generic", "flags"),
    [
        (JAVA, "-program wordcount"),
        (JAVA, "-program wordcount-combiner -reduces 4"),
        ("", "-program wordcount-own-io -reduces 2"),
        (f"{JAVA} -files dictionary.txt", "-program wordcount-dictionary"),
        (
            "-files dictionary_mapper.py,sum_reducer.py,dictionary.txt",
            "-mapper dictionary_mapper.py -combiner sum_reducer.py -reducer sum_reducer.py",
        ),
    ],
    ids=["plain", "combiner", "own io", "dictionary", "python"],
)
def test_each_example_counts_words(sh, counts, examples, generic, flags):
    sh(f'cd "$EXAMPLES" && pipes-submit {generic} -input "$OLDPWD/in" -output "$OLDPWD/out" {flags}')
    known = (examples / "dictionary.txt").read_text().split() if "dictionary" in generic else counts
    lines = sh("cat out/part-*").out.decode().splitlines()
    assert sorted(lines) == sorted(f"{word}\t{count}" for word, count in counts.items() if word in known)
    if "combiner" in flags:
        assert lines == sorted(lines)


@pytest.mark.parametrize(
    "command",
    [
        submit('-program "$EXAMPLES/max-temperature"', JAVA),
        submit('-mapper "$EXAMPLES/max_temperature_mapper.py" -reducer "$EXAMPLES/max_reducer.py"'),
    ],
    ids=["pipes", "streaming"],
)
def test_the_temperature_examples_skip_missing_and_doubtful_readings(sh, command):
    readings = [(1950, "+00221"), (1950, "+99991"), (1950, "+05002"), (1949, "-00111"), (1949, "-00785")]
    text = "".join(f"{'0' * 15}{year}{'0' * 68}{reading}+99999\n" for year, reading in readings)
    write(sh, "in/readings.gz", gzip.compress(text.encode()))
    assert sh(f"{command} && cat out/part-00000").out == b"1949\t-11\n1950\t22\n"
