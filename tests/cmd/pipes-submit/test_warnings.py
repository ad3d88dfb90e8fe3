"""Warnings of a result that may be wrong, and --strict, which fails the job for them."""

import pytest
from support.jobs import script, submit
from support.messages import warns

JOB = "pipes-submit -input in -output out --overwrite "

IDENTITY = "org.apache.hadoop.mapred.lib.IdentityMapper"


@pytest.mark.usefixtures("sorted_pairs")
@pytest.mark.parametrize(
    ("mapper", "command", "words"),
    [
        ("", submit("-mapper cat", "-D mapreduce.job.reduce=3"), ["did you mean mapreduce.job.reduces?"]),
        ("", submit("-mapper cat", "-D mapreduce.partition.keycomparator.options=-k2"), ["KeyFieldBasedComparator"]),
        (
            "",
            submit("-mapper cat -outputformat org.apache.hadoop.mapred.SequenceFileOutputFormat"),
            ["wrong key class", "-D mapreduce.job.output.key.class=org.apache.hadoop.io.Text"],
        ),
        ("", submit(f"-mapper {IDENTITY} -reducer cat"), ["Type mismatch in key", "byte offset", "-mapper cat"]),
        (
            "for i in 1 2 3; do echo 'reporter:counter:g,n, 1'; done >&2",
            submit("-mapper m", "-files m"),
            ['"reporter:counter:g,n, 1"', "GROUP,NAME,AMOUNT", "dropped 3 "],
        ),
        (
            "seq -f 'reporter:counter:grown,n%g,1' 200 >&2",
            submit("-mapper m", "-files m"),
            ['group "grown" has 200', "mapreduce.job.counters.max"],
        ),
        ("echo word 1", submit("-mapper m -reducer cat", "-files m"), ["separator", "'word 1'"]),
        ("", submit("-mapper cat -combiner 'tr ab ba' -reducer cat"), ['combiner wrote the key "a" out of order']),
    ],
    ids=[
        "misspelt property",
        "options without their class",
        "undeclared SequenceFile types",
        "Java identity mapper",
        "bad counter line",
        "too many counters",
        "no tab in map output",
        "combiner changes keys",
    ],
)
def test_a_silent_wrong_answer_gets_one_warning_however_many_tasks(sh, mapper, command, words):
    sh("cp in/a.txt in/b.txt")
    script(sh, "m", mapper)
    warns(sh, command, *words)


@pytest.mark.usefixtures("sorted_pairs")
@pytest.mark.parametrize(("start", "is_lost"), [("", True), ("<![CDATA[]]>", False)])
def test_xml_records_that_hadoop_would_lose_are_kept_with_a_warning(sh, start, is_lost):
    (sh.folder / "xml").write_text(start + "<p><![CDATA[</p>]]></p><p>b</p>")
    reader = "StreamXmlRecordReader,begin=<p>,end=</p>,slowmatch=true"
    result = sh(f"pipes-submit -input xml -output - -mapper cat -inputreader '{reader}'")
    assert result.out == b"<p><![CDATA[</p>]]></p>\t\n<p>b</p>\t\n"
    assert (b"Hadoop would lose its records" in result.err) == is_lost


@pytest.mark.usefixtures("two_files")
def test_side_files_of_one_name_are_a_hazard(sh):
    mapper = """'sh -c "cat >${mapreduce_task_output_dir#file:}/rejects"'"""
    result = sh(f"pipes-submit --strict -input in -output out -reducer NONE -mapper {mapper}", status=1)
    assert b"several tasks wrote rejects" in result.err
    assert not (sh.folder / "out").exists()


@pytest.mark.usefixtures("two_files")
def test_an_earlier_jobs_part_among_an_own_writers_is_a_hazard(sh):
    job = "pipes-submit -input in -output out -program $EXAMPLES/wordcount-own-io"
    assert b"earlier job's" not in sh(f"{job} -reduces 2; {job} -reduces 2").err
    assert b"00001 is an earlier job's" in sh(job).err


@pytest.mark.usefixtures("two_files")
def test_strict_does_not_judge_half_a_job(sh):
    sh("pipes-submit -input in -output out -mapper false --job-dir job", status=1)
    assert b"--strict cannot go with --resume" in sh("pipes-submit --resume job --strict", status=1).err


@pytest.mark.usefixtures("file_of_pairs")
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


@pytest.mark.usefixtures("file_of_pairs")
def test_a_sound_job_passes_strict_and_need_not_wait_for_its_timeout(sh):
    sh(JOB + "-mapper cat --strict --timeout 1000 && test -e out/_SUCCESS")
