"""--shake names the freedoms that a job depends on, and no others."""

import bz2
import gzip
import random
import re
import shutil

import pytest

JAVA_IO = "-D mapreduce.pipes.isjavarecordreader=true -D mapreduce.pipes.isjavarecordwriter=true"
LIB = "org.apache.hadoop.mapred.lib"
TWO_FIELDS = "-D stream.num.map.output.key.fields=2"
COMPARE = (
    f"-D mapreduce.job.output.key.comparator.class={LIB}.KeyFieldBasedComparator"
    " -D mapreduce.partition.keycomparator.options="
)
BY_FIRST_FIELD = f"-jobconf num.key.fields.for.partition=1 -partitioner {LIB}.KeyFieldBasedPartitioner"
COMPRESS = "-D mapreduce.output.fileoutputformat.compress=true"

# awk programs over lines of "key TAB number".
SCRIPTS = {
    "sum": '{ s[$1] += $2 } END { for (k in s) print k, s[k] | "sort"; close("sort") }',
    "mean": "NR > 1 && $1 != k { print k, s / n; s = n = 0 } { k = $1; s += $2; n++ } END { print k, s / n }",
    "count": "NR > 1 && $1 != k { print k, n; n = 0 } { k = $1; n++ } END { if (n) print k, n }",
    "first": "!seen[$1]++",
    "last": "NR > 1 && $1 != k { print k, v } { k = $1; v = $2 } END { print k, v }",
    "max": "NR > 1 && $1 != k { print k, v; v = 0 } { k = $1; if ($2 > v) v = $2 } END { print k, v }",
    "float-sum": 'NR > 1 && $1 != k { printf "%s\\t%.17g\\n", k, s; s = 0 } { k = $1; s += $2 / 10 }',
    "skip-header": "NR > 1",
    "skip-file-header": 'NR > 1 || ENVIRON["mapreduce_map_input_start"] > 0',
    "number-lines": "{ print $1, NR }",
    "total": '{ s += $2 } END { print "total", s }',
    "clock-seeded": "BEGIN { srand() } { print $1, rand() }",
    "attempt-id": '{ print $1, ENVIRON["mapreduce_task_attempt_id"] }',
    "file-name": '{ print ENVIRON["mapreduce_map_input_file"], 1 }',
    "tag": '{ print $1, "n=" $2 }',
    "untag": '{ if (!sub(/^n=/, "", $2)) exit 3; print }',
}


@pytest.fixture
def shake(sh, tmp_path, examples):
    """Shakes a job on `rows`, or on the path given, and returns the names of the causes and the log."""
    shutil.copytree(examples, tmp_path, dirs_exist_ok=True)
    for name, program in SCRIPTS.items():
        (tmp_path / name).write_text(f"#!/bin/sh\nexec awk -F'\\t' -v OFS='\\t' '{program}'\n")
        (tmp_path / name).chmod(0o755)
    numbers = random.Random(1)
    rows = "".join(f"{numbers.choice('abcdef')}\t{numbers.randrange(1, 1000)}\n" for _ in range(60)).encode()
    for name, content in {"rows": rows, "rows.gz": gzip.compress(rows), "rows.bz2": bz2.compress(rows)}.items():
        (tmp_path / name).write_bytes(content)
    (tmp_path / "tiny").write_text("a\t1\na\t2\na\t9\n")
    (tmp_path / "one").write_text("a\t1\n")
    (tmp_path / "empty").write_text("")

    def run(job, stdin=b""):
        # Waiting for the clock's next second is most of a correct job's time; other tests cover that rerun.
        options = "" if re.search("clock|attempt|shuf|--shake", job) else "--shake-skip rerun"
        data = "" if "-input " in job else "-input rows"
        result = sh(f"pipes-submit {job} {data} -output out --overwrite --shake {options}", stdin, status=None)
        log = result.err.decode()
        causes = re.findall(r"^depends on: (.*)$", log, re.MULTILINE)
        assert result.status == (1 if causes else 0), log
        assert f"shake {'failed' if causes else 'passed'}" in log
        return causes, log

    return run


FAULTY = {
    "mean as its own combiner": ("-mapper cat -combiner mean -reducer mean --shake", "combiner"),
    "the same on three lines": ("-input tiny -mapper cat -combiner mean -reducer mean", "combiner"),
    "the same on a gzip file": ("-input rows.gz -mapper cat -combiner mean -reducer mean", "combiner"),
    "counting lines in a combiner": ("-mapper cat -combiner count -reducer sum", "combiner"),
    "a combiner that must run": ("-mapper cat -combiner tag -reducer untag", "combiner"),
    "the first value": ("-mapper cat -reducer first --shake", "value-order"),
    "the last value, combined too": ("-mapper cat -combiner last -reducer last -numReduceTasks 2", "value-order"),
    "a secondary sort that sorts too little": (
        f"{TWO_FIELDS} {COMPARE}-k1,1 {BY_FIRST_FIELD} -mapper cat -reducer first",
        "value-order",
    ),
    "a header in every split": ("-mapper skip-header -reducer sum --shake", "splits"),
    "the same on three lines, combined": ("-input tiny -mapper skip-header -combiner sum -reducer sum", "splits"),
    "the same in a sample": ("--sample 2 -mapper skip-header -reducer NONE", "splits"),
    "line numbers": ("-mapper number-lines -reducer NONE", "splits"),
    "a total": ("-mapper cat -reducer total", "reducers"),
    "a secondary sort without its partitioner": (f"{TWO_FIELDS} -mapper cat -reducer first", "reducers"),
    "random output": ("-mapper 'shuf -n 5' -combiner sum -reducer sum", "rerun"),
    "random output seeded by the second": ("-mapper clock-seeded -reducer max", "rerun"),
    "the attempt's id": ("-mapper attempt-id -reducer NONE", "rerun"),
    "two faults": ("-mapper skip-header -combiner mean -reducer mean", "splits combiner"),
}

CORRECT = {
    "sum": "-mapper cat -combiner sum -reducer sum -numReduceTasks 3 --shake",
    "mean with no combiner, which fails on no input": "-input tiny -mapper cat -reducer mean",
    "identity": "-mapper cat -reducer cat",
    "map-only": "-mapper cat -reducer NONE",
    "secondary sort": f"{TWO_FIELDS} {COMPARE}'-k1,1 -k2,2nr' {BY_FIRST_FIELD} -mapper cat -reducer first",
    "a header in each file": "-mapper skip-file-header -reducer sum",
    "a header in a gzip file": "-input rows.gz -mapper skip-header -reducer sum",
    "a header in a file kept whole": "-D mapred.min.split.size=1000000 -mapper skip-header -reducer sum",
    "fixed lines for each map": f"-input tiny -inputformat {LIB}.NLineInputFormat -mapper number-lines -reducer sum",
    "combined files": f"-input rows,tiny,rows.bz2 -inputformat {LIB}.CombineTextInputFormat -mapper 'cut -f2-'",
    "file names": "-input rows,tiny -mapper file-name -reducer sum",
    "compressed output": f"{COMPRESS} -mapper cat -reducer cat",
    "SequenceFile output": f"{COMPRESS} -mapper cat -outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat",
    "one line": "-input one -mapper cat -combiner mean -reducer mean",
    "no line": "-input empty -mapper cat -combiner sum -reducer sum",
    "a sample": "--sample 7 -mapper cat -reducer sum",
    "stock classes": f"-mapper {LIB}.TokenCountMapper -combiner {LIB}.LongSumReducer -reducer {LIB}.LongSumReducer",
    "a total that gives up reducers": "-mapper cat -reducer total --shake-skip reducers,rerun",
    "a mean that gives up the combiner": "-mapper cat -combiner mean -reducer mean --shake-skip combiner,rerun",
}

WEATHER = "".join(f"{'0' * 15}19{50 + n % 3}{'9' * 68}{n * 37 % 101 - 50:+05}1\n" for n in range(20)).encode()
TEXT = b"the whale and the sea\n\nfree to copy the source\nof a program\n" * 5
EXAMPLES = {
    "wordcount": (f"{JAVA_IO} -program wordcount", TEXT),
    "wordcount-combiner": (f"{JAVA_IO} -program wordcount-combiner -reduces 4", TEXT),
    "wordcount-dictionary": (f"{JAVA_IO} -files dictionary.txt -program wordcount-dictionary", TEXT),
    "wordcount-own-io": ("-program wordcount-own-io", TEXT),
    "wordcount-hdfs": ("-program wordcount-hdfs", TEXT),
    "max-temperature": (f"{JAVA_IO} -program max-temperature", WEATHER),
    "dictionary_mapper": ("-files dictionary.txt -mapper dictionary_mapper.py -reducer sum_reducer.py", TEXT),
    "max_temperature_mapper": ("-mapper max_temperature_mapper.py -reducer max_reducer.py", WEATHER),
}


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_job_gets_its_causes_and_no_others(shake, name):
    job, causes = FAULTY[name]
    assert shake(job)[0] == causes.split()


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_job_passes(shake, name):
    assert shake(CORRECT[name])[0] == []


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_passes(shake, name):
    job, text = EXAMPLES[name]
    assert shake(job + " -input - --shake", text)[0] == []


def test_every_example_is_shaken(source):
    programs = {path.stem for path in (source / "cmd/examples").iterdir() if path.suffix in (".cc", ".py")}
    assert {name for name in programs if not name.endswith("_reducer")} == set(EXAMPLES)


def test_a_pipes_programs_own_combiner_is_told_from_its_splits(shake, programs):
    job = f"{JAVA_IO} -program {programs}/mean-combiner"
    assert shake(job)[0] == ["combiner"]
    assert shake(job + " --shake-skip splits")[0] == ["combiner"]


def test_a_combiner_that_trusts_order_is_found_though_the_reducer_does_not(shake):
    assert shake("-input tiny -mapper cat -combiner last -reducer max")[0] == ["value-order"]


def test_rounding_in_a_sum_is_no_difference(shake, sh):
    job = "-mapper cat -reducer float-sum"
    sums = f"| pipes-submit {job} -input - -output -"
    assert sh("cat rows" + sums).out != sh("tac rows" + sums).out
    assert shake(job + " --shake-skip reducers,rerun")[0] == []


def test_it_shows_the_smallest_key_and_the_seed_and_leaves_only_the_usual_output(shake, sh, tmp_path):
    _, log = shake("-input - -mapper cat -reducer first --shake-seed 77", b"c\t1\nc\t2\na\t5\nb\t3\nb\t4\n")
    assert "  smallest differing key: b\n  -b\t3\n  +b\t4\n" in log
    assert "\nseed: 77" in log
    assert log.count("Running job") == 1
    assert (tmp_path / "out/part-00000").read_text() == "a\t5\nb\t3\nc\t1\n"


def test_a_variation_that_fails_shows_why_and_leaves_nothing(shake, sh):
    _, log = shake("-mapper cat -combiner tag -reducer untag")
    assert re.search("with the combiner never run, the job fails: reduce 0 .* code 3", log)
    assert sh('ls -A "$TMPDIR"').out == b""


def test_a_random_job_that_gives_up_rerun_is_not_blamed_for_something_else(shake):
    causes, log = shake("-mapper 'shuf -n 5' -reducer sum --shake-skip rerun")
    assert causes == []
    assert "can tell nothing" in log
