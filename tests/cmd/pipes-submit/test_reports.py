"""--junit and --summary."""

import json
from xml.etree import ElementTree

import pytest

pytestmark = pytest.mark.usefixtures("file_of_pairs")
JOB = "pipes-submit -input in -output out --overwrite "
COUNTS = """-mapper 'sh -c "echo reporter:counter:My group,a:b=c,3 >&2; cat"' """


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
