"""--sample, --expect, --expect-counter, --strict, --timeout and the reports."""

import bz2
import gzip
import json
from xml.etree import ElementTree

import pytest

LIB = "org.apache.hadoop.mapred.lib"
SEQUENCE = "-outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat"
JOB = "pipes-submit -input in -output out --overwrite "
COUNTS = """-mapper 'sh -c "echo reporter:counter:My group,a:b=c,3 >&2; cat"' """
NUMBERS = b"".join(b"%d\n" % n for n in range(100, 200))


@pytest.fixture(autouse=True)
def some_input(tmp_path):
    (tmp_path / "in").write_text("b\t2\na\t1\nc\t3\n")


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


def test_an_output_is_saved_compared_and_updated(sh, tmp_path):
    job = JOB + "-mapper cat --expect saved "
    assert b"--expect-update would make it" in sh(job, status=1).err
    assert not (tmp_path / "out").exists()
    sh(job + "--expect-update -numReduceTasks 2")
    sh(job + "-numReduceTasks 2")
    (tmp_path / "in").write_text("b\t2\na\t1\nc\t4\x1b\n")
    assert b"1 line missing (-), 1 unexpected (+)\n  -c\t3\n  +c\t4\\" in sh(job + "-numReduceTasks 2", status=1).err
    sh(job + "--expect-update")
    sh("diff -r out saved; " + job)
    assert sorted(path.name for path in (tmp_path / "saved").iterdir()) == ["_SUCCESS", "part-00000"]


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [("-reducer NONE", b"from line 1: the order has changed"), ("-numReduceTasks 2", b"part-00001 is not expected")],
)
def test_order_and_files_matter_unless_told(sh, flags, complaint):
    sh(JOB + "-mapper cat && mv out saved")
    job = f"{JOB} -mapper cat {flags} --expect saved"
    log = sh(job, status=1).err
    assert complaint in log
    assert b"--expect-unordered would pass" in log
    sh(job + " --expect-unordered")
    sh(f"printf 'a\\t1\\n' >>in; {job} --expect-unordered", status=1)


@pytest.mark.parametrize("flags", ["", SEQUENCE])
def test_packed_outputs_are_compared_by_their_records(sh, flags):
    job = f"{JOB} -mapper cat -jobconf mapred.output.compress=true {flags} --expect saved"
    sh(job + " --expect-update")
    sh(job)
    assert b"\n  +d\t4\n" in sh(f"printf 'd\\t4\\n' >>in; {job}", status=1).err


def test_a_diff_is_short_and_works_on_standard_output(sh):
    job = "pipes-submit --quiet -input - -output - -mapper cat --expect saved"
    sh(job + " --expect-update", b"x\n")
    log = sh(job, NUMBERS, status=1).err
    assert log.endswith(b"and 91 more\n")
    assert log.count(b"\n") == 13


def test_an_update_replaces_nothing_but_a_saved_output(sh, tmp_path):
    update = "-mapper cat --expect-update --expect"
    sh(f"mkdir src; echo mine >src/notes; {JOB} {update} src", status=1)
    assert (tmp_path / "src/notes").exists()
    sh(f"{JOB} {update} out", status=1)
    sh(f"{JOB} {update} saved; pipes-submit -input saved -output again -reducer wc {update} saved", status=1)
    sh(f"echo more >>in; {JOB} {update} saved --expect-counter a:b=1", status=1)
    assert (tmp_path / "saved/part-00000").read_text() == "a\t1\nb\t2\nc\t3\n"


@pytest.mark.parametrize(
    ("test", "status"),
    [("=3", 0), ("=4", 1), ("<4", 0), ("<3", 1), (">2", 0), (">3", 1), ("<=3", 0), (" >= 4", 1), ("!=4", 1)],
)
def test_a_counter_is_compared(sh, test, status):
    sh(f"{JOB} {COUNTS} --expect-counter 'My group:a:b=c{test}'", status=status)


def test_an_unused_counter_is_zero_and_a_near_name_is_offered(sh):
    sh(JOB + "--expect-counter Bad:Lines=0 --expect-counter 'Job Counters:Launched map tasks=1' -mapper cat")
    log = sh(JOB + "-mapper cat --expect-counter 'Map-Reduce Framework:Map input record=3'", status=1).err
    assert b"Did you mean Map-Reduce Framework:Map input records?" in log


@pytest.mark.parametrize(
    "option",
    [
        "--sample 0",
        "--expect-counter lines=3",
        "--expect-counter a:b=x",
        "--expect-counter 5",
        "--expect-update",
        "--timeout 0",
        "--timeout 1d",
        "--shake-skip split",
        "--junit - --summary -",
    ],
)
def test_a_bad_option_is_refused_before_the_job_runs(sh, tmp_path, option):
    assert option.split()[0].encode() in sh(JOB + "-mapper cat " + option, status=1).err
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("script", "flags", "reason"),
    [
        ("cat", "", b"not shipped"),
        ('[ "${mapreduce_task_attempt_id##*_}" = 1 ] && cat', "-file map", b"may not need a retry"),
        ("echo reporter:counter:a,b >&2; cat", "-file map", b"malformed reporter line"),
        ("seq -f reporter:counter:g,%g,1 200 >&2; cat", "-file map", b"Too many counters"),
        ("cat", "-file map -combiner tac", b"out of order"),
        ("cat", "-file map -reducer 'wc -l' -numReduceTasks 9", b"a reducer with no input"),
        ("cat", "-file map -input packed", b"looks like gzip"),
    ],
)
def test_strict_fails_what_is_otherwise_a_warning_and_publishes_nothing(sh, tmp_path, script, flags, reason):
    (tmp_path / "map").write_text(f"#!/bin/sh\n{script}\n")
    job = f"chmod +x map; gzip <in >packed; {JOB} -mapper map {flags}"
    assert reason in sh(job + " --strict", status=1).err.partition(b"--strict fails the job")[2]
    assert not (tmp_path / "out").exists()
    sh(job)


def test_a_sound_job_passes_strict_and_need_not_wait_for_its_timeout(sh):
    sh(JOB + "-mapper cat --strict --timeout 1000 && test -e out/_SUCCESS")


def test_a_timeout_stops_the_tasks_and_keeps_the_old_output(sh, tmp_path):
    sh(JOB + "-mapper cat")
    log = sh(JOB + "-mapper 'sleep 1000' --timeout 0.2", status=1).err
    assert b"more than the 0.2 seconds that --timeout allows" in log
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]
    assert (tmp_path / "out/part-00000").read_text() == "a\t1\nb\t2\nc\t3\n"


def test_a_timeout_ends_a_job_that_waits_for_its_input(sh, tmp_path):
    sh("mkfifo pipe; pipes-submit -input - -output out -mapper cat --timeout 0.1 --summary s.json <>pipe", status=1)
    assert "timed out" in json.loads((tmp_path / "s.json").read_text())["causes"][0]
    assert not (tmp_path / "out").exists()


@pytest.fixture
def reports(sh, tmp_path):
    """The JUnit suite and the summary of a job."""

    def run(flags, status):
        sh(f"{JOB} {flags} --junit new/junit.xml --summary new/summary.json", status=status)
        suite = ElementTree.parse(tmp_path / "new/junit.xml").find("testsuite")
        for count, element in {"tests": "testcase", "failures": "*/failure", "skipped": "*/skipped"}.items():
            assert int(suite.get(count)) == len(suite.findall(element))
        return suite, json.loads((tmp_path / "new/summary.json").read_text())

    return run


def test_reports_have_the_job_and_each_check(reports):
    suite, summary = reports(COUNTS + "--expect-counter 'My group:a:b=c<4' -jobconf mapred.job.name=nightly", 0)
    assert [case.get("name") for case in suite] == ["job", "counter My group:a:b=c<4"]
    assert (suite.get("name"), suite.get("failures")) == ("nightly", "0")
    assert (summary["status"], summary["causes"]) == ("succeeded", [])
    assert summary["counters"]["My group"] == {"a:b=c": 3}
    times = summary["times"]
    assert 0 < times["map_seconds"] <= times["job_seconds"] <= times["total_seconds"]


def test_a_tasks_last_words_stay_text_in_the_reports(reports, tmp_path):
    (tmp_path / "words").write_bytes(b'</failure>]]>&\x01\xff\xef\xbf\xbf"\n')
    suite, summary = reports("-file words -mapper 'sh -c \"cat words >&2; exit 3\"' --shake", 1)
    assert "</failure>]]>&" in suite.find("*/failure").text
    assert suite.get("skipped") == "1"
    assert "</failure>]]>&" in summary["causes"][0]
    assert [attempt["is_final"] for attempt in summary["failed_attempts"]] == [False, False, False, True]


def test_a_job_that_cannot_start_is_reported(reports):
    suite, summary = reports("-mapper cat -input missing", 5)
    assert "Input path does not exist" in suite.find("*/failure").get("message")
    assert (summary["status"], summary["job"]["id"]) == ("failed", None)


def shape_of(value):
    if isinstance(value, dict):
        return {key: {} if key == "counters" else shape_of(item) for key, item in value.items()}
    return [shape_of(item) for item in value[:1]] if isinstance(value, list) else type(value)


def test_a_summary_keeps_the_fields_of_version_1(reports, source):
    retried = """-mapper 'bash -c "[[ $mapreduce_task_attempt_id != *_0 ]] && echo reporter:x >&2 && wc -l"'"""
    _, summary = reports(retried + " --shake", 1)
    assert summary["shake"] == {"seed": 1, "depends_on": ["splits"]}
    assert shape_of(summary) == shape_of(json.loads((source / "tests/samples/summary-1.json").read_text()))
