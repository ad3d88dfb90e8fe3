"""Ordinary mistakes, and what the message for each must name."""

import re
import sys

import pytest
from jobs import JAVA, log_of, script, submit, write

IDENTITY = "org.apache.hadoop.mapred.lib.IdentityMapper"


@pytest.fixture(autouse=True)
def some_input(sh):
    write(sh, "in/a.txt", "a\t1\nb\t2\n")


def assert_has(text, words):
    assert [word for word in words if word not in text] == [], text


def fails(sh, command, *words):
    """A task fails the job, and `words` are both where wrappers look and where people do."""
    log = log_of(sh(command, status=1))
    under_first_failure = re.search(r"Status : FAILED\n(Error: .*\n(?:  .*\n)*)", log)[1]
    last_lines = "\n".join(log.splitlines()[-15:])
    for place in (under_first_failure, last_lines):
        assert re.search(r"(map|reduce) \d+ \(.+\) failed: ", place)
        assert_has(place, [*words, "repeat it alone: pipes-"])
    assert "ERROR mapreduce.Job" in last_lines
    assert not (sh.folder / "out").exists()
    return log


def is_refused(sh, command, status, *words):
    log = log_of(sh(command, status=status))
    assert_has(log, words)
    assert "Running job" not in log
    assert len(log.splitlines()) <= 4


def warns(sh, command, *words):
    warnings = [line for line in log_of(sh(command)).splitlines() if " WARN " in line]
    assert len(warnings) == 1, warnings
    assert_has(warnings[0], words)


@pytest.mark.parametrize("first_line", ["#!/bin/sh", "#!/usr/bin/env sh"])
def test_a_crlf_script_gets_a_command_that_mends_it(sh, first_line):
    write(sh, "my src/m.sh", f"{first_line}\r\ncat\r\n")
    job = submit("-mapper renamed", "-files 'my src/m.sh#renamed'")
    log = fails(sh, job, "renamed exists", "line 1 ends in CR")
    assert log.count("Status : FAILED") == 1
    sh(re.search("mend it with: (.*)", log)[1])
    sh(job)


def test_a_script_with_a_byte_order_mark_gets_a_command_that_mends_it(sh):
    write(sh, "m.py", f"\ufeff#!{sys.executable}\nprint(input())\n")
    job = submit("-mapper m.py", "-files m.py")
    sh(re.search("remove it with: (.*)", fails(sh, job, "byte order mark"))[1])
    sh(job)


def test_a_script_with_no_interpreter_line(sh):
    write(sh, "m.py", "import sys\nfor line in sys.stdin:\n  print(line)\n")
    script(sh, "bin/import", "exit 127")  # ImageMagick has a command of that name.
    job = "PATH=$PWD/bin:$PATH " + submit("-mapper m.py", "-files m.py")
    fails(sh, job, "no #! line, so sh ran it", "-mapper 'python3 m.py'")


def test_a_missing_interpreter(sh):
    write(sh, "m.py", "#!/usr/bin/env anaconda9\n")
    script(sh, "bin/anaconda3", "")
    job = "PATH=$PWD/bin:$PATH " + submit("-mapper m.py", "-files m.py")
    fails(sh, job, "interpreter anaconda9", f"not on PATH ({sh.folder}/bin:", f"there is {sh.folder}/bin/anaconda3")


def test_a_programs_own_error_is_not_repeated_by_retries_nor_hidden_by_a_broken_pipe(sh):
    sh("seq 500000 >in/a.txt")
    write(sh, "m.py", f'#!{sys.executable}\nprint "x"\n')
    log = fails(sh, submit("-mapper m.py", "-files m.py"), "SyntaxError", "subprocess failed with code 1")
    assert (log.count("Status : FAILED"), log.count("SyntaxError"), log.count("Broken pipe")) == (4, 2, 0)


def test_a_report_has_the_task_the_command_the_input_the_records_and_the_last_words(sh):
    script(sh, "m.sh", "cat; seq 100 >&2; echo the end >&2; exit 3")
    log = fails(
        sh,
        submit("-mapper 'm.sh now'", "-files m.sh"),
        f"map 0 ({sh.folder}/in/a.txt:0+8)",
        "`m.sh now` exited with code 3",
        'sent 2 records, ending "a\\t1", "b\\t2"',
        "the end",
    )
    assert log.endswith("Job not successful!\nStreaming Command Failed!\n")


@pytest.mark.parametrize("mode", [0o644, 0o755])
@pytest.mark.parametrize(("code", "name"), [("open('./table.txt')", "table.txt"), ("import helper", "helper.py")])
def test_a_file_or_module_that_was_not_shipped(sh, code, name, mode):
    write(sh, "src/m.py", f"#!{sys.executable}\n{code}\n", mode)
    write(sh, f"src/{name}", "")
    fails(sh, submit("-mapper m.py", "-files src/m.py"), f"{name} lies in {sh.folder}/src, but was not shipped")
    sh(submit("-mapper m.py", f"-files src/m.py,src/{name}"))


def test_a_script_that_was_not_shipped(sh):
    script(sh, "m.sh", "cat")
    warns(sh, submit("-mapper m.sh"), "a task on a cluster would not have it", "-files m.sh")


def test_no_execute_bit_matters_only_if_the_script_is_not_shipped(sh):
    write(sh, "m.sh", "#!/bin/sh\ncat\n")
    is_refused(sh, submit("-mapper m.sh"), 1, f"{sh.folder}/m.sh", "mode is 644")
    assert "WARN" not in log_of(sh(submit("-mapper m.sh", "-files m.sh")))


@pytest.mark.parametrize(
    ("setup", "command", "words"),
    [
        ("", submit("-mapper 'cat | wc -l'"), ["no shell runs", "[cat] [|] [wc] [-l]", "sh -c"]),
        ("echo text >in/x.gz", submit("-mapper cat"), ["in/x.gz: not a gzip file", "suffix .gz chose"]),
        (
            "seq 100000 | gzip | head -c 3000 >in/x.gz",
            submit("-mapper cat"),
            ["in/x.gz", "at byte 3000", "not the mapper"],
        ),
        ("", submit("-mapper 'grep zzz'"), ["no output", "stderr is empty", "stream.non.zero.exit.is.failure=false"]),
        ("seq 500000 >in/a.txt", submit("-mapper 'head -n1'"), ["exited with code 0", "unread", "small inputs hide"]),
        ("echo 'kill -SEGV $$' >m", submit("-mapper 'sh m'", "-files m"), ["code 139", "killed by SIGSEGV"]),
        ("echo 'kill -KILL $$' >m", submit("-mapper 'sh m'", "-files m"), ["code 137", "SIGKILL", "peak memory was"]),
        ("echo 'sh -c \"kill -SEGV \\$\\$\"; exit' >m", submit("-mapper 'sh m'", "-files m"), ["by SIGSEGV"]),
        (
            "",
            submit("-mapper 'sleep 50'", "-D mapreduce.task.timeout=50"),
            ["was silent for", "mapreduce.task.timeout, is 50 ms", "reporter:status:"],
        ),
        (
            "printf '<configuration><property><name>big</name><value>%0140000d</value></property></configuration>' >c",
            submit("-mapper cat", "-conf c"),
            ["big has 140000 bytes", "stream.jobconf.truncate.limit"],
        ),
        ("", submit("-program $EXAMPLES/wordcount"), ["RecordReader not defined", JAVA]),
        (
            "",
            submit("-program $PROGRAMS/fail", f"{JAVA} -D test.where=map -D test.how=throw"),
            ["SIGABRT", "what():  asked to fail in map", "b\\t2"],
        ),
        ("", submit("-program /bin/true", JAVA), ["exited with code 0", "without connecting", "Streaming mapper?"]),
        (
            "cc -shared -x c /dev/null -o libgone.so && echo 'int main() {}' | "
            "cc -x c - -Wl,--no-as-needed -L. -lgone -o p && rm libgone.so",
            submit("-program p", JAVA),
            ["exited with code 127", "libgone.so: cannot open shared object file"],
        ),
    ],
    ids=[
        "shell syntax",
        "not really gzip",
        "gzip cut short",
        "grep finds nothing",
        "mapper stops reading",
        "SIGSEGV",
        "SIGKILL",
        "signal behind a shell",
        "silent too long",
        "huge setting",
        "Pipes with no reader",
        "C++ exception",
        "not a Pipes program",
        "library missing",
    ],
)
def test_a_failed_task_names_its_cause(sh, setup, command, words):
    sh(setup)
    fails(sh, command, *words)


def test_a_debug_print_that_breaks_the_reducer_is_shown(sh):
    script(sh, "m.sh", "echo starting; cat; seq -f 'z%g\t1' 50")
    fails(sh, submit('-mapper m.sh -reducer "$EXAMPLES/sum_reducer.py"', "-files m.sh"), "reduce 0", '"starting"')


@pytest.mark.parametrize(
    ("setup", "command", "status", "words"),
    [
        ("", submit("-mapper nosuch"), 1, ["mapper nosuch", "shipped files", "on PATH ("]),
        ("", submit("-mapper python3 m.py"), 1, ["unexpected arguments", "-mapper 'python3 m.py'"]),
        ("", submit("-mapper cut -f1"), 1, ["Unrecognized option: -f1", "-mapper 'cut -f1'"]),
        ("", submit("-mapper cat -D a=b"), 1, ["Unrecognized option: -D", "go first", "Hadoop refuses"]),
        ("touch a.py b.py", submit("-mapper cat", "-files a.py, b.py"), 1, ["[b.py]", "commas and no spaces"]),
        ("", submit("-mapper cat", "-files nope.py"), 1, ["-files", "nope.py does not exist in {here}"]),
        ("", "pipes-submit -input in -mapper cat", 1, ["Required argument: -output"]),
        ("", submit("-partitioner KeyFieldBasedPartitionr"), 1, ["mapred.lib.KeyFieldBasedPartitioner?"]),
        ("", submit("-partitioner com.example.Mine"), 1, ["com.example.Mine", "Java classes cannot run here"]),
        ("mkdir out", submit("-mapper cat"), 5, ["{here}/out already exists", "no _SUCCESS", "--overwrite"]),
        ("mkdir out; touch out/_SUCCESS", submit("-mapper cat"), 5, ["finished job's _SUCCESS", "--overwrite"]),
        ("rm -r in", submit("-mapper cat"), 5, ["Input path does not exist: file:{here}/in", "given as in"]),
        ("", "pipes-submit -input 'in/*.csv' -output out -mapper cat", 5, ["in/*.csv matches 0 files", "a.txt"]),
        ("mkdir in/sub", submit("-mapper cat"), 5, ["Not a file", "input.dir.recursive=true", "glob"]),
        ("", submit("-program nope", JAVA), 1, ["{here}/nope", "local file system"]),
    ],
    ids=[
        "command missing",
        "command not quoted",
        "flag not quoted",
        "-D too late",
        "spaces in -files",
        "shipped file missing",
        "no -output",
        "misspelt class",
        "the user's own class",
        "output exists",
        "finished output exists",
        "input missing",
        "glob matches nothing",
        "folder inside the input",
        "Pipes program missing",
    ],
)
def test_a_job_that_cannot_work_is_refused_before_any_task(sh, setup, command, status, words):
    sh(setup)
    is_refused(sh, command, status, *[word.format(here=sh.folder) for word in words])
    assert not list(sh.folder.glob("out/part-*"))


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


@pytest.mark.parametrize(
    ("generic", "flags", "last_words"),
    [
        ("-files bad,table", "-mapper bad -reducer cat", "cannot take b2"),
        ("-files bad,table", "-mapper bad -numReduceTasks 0", "cannot take b2"),
        ("-files bad,table", "-mapper cat -combiner bad -reducer cat", "cannot take b2"),
        ("-files bad,table", "-mapper cat -reducer bad -numReduceTasks 3", "cannot take b2"),
        ("-files bad,table", "-mapper cat -reducer bad -numReduceTasks 3 --job-dir 'my job'", "cannot take b2"),
        ("-files table", "-mapper cat -reducer ./bad", "cannot take b2"),
        ("-archives box.tgz#box -files table", "-mapper box/bad", "cannot take b2"),
        (f"{JAVA} -D test.where=map -D test.how=assert", "-program ./fail", "asked to fail in map"),
        (f"{JAVA} -D test.where=reduce -D test.how=throw", "-program fail -reduces 2", "asked to fail in reduce"),
    ],
    ids=["map", "map only", "combiner", "reduce", "--job-dir", "unshipped", "archive", "Pipes map", "Pipes reduce"],
)
@pytest.mark.parametrize("source", ["in", "- <in/a.txt"])
def test_the_repeat_command_fails_in_the_same_way_from_any_folder(sh, generic, flags, last_words, source):
    write(sh, "in/0.txt", "fine\t0\n")
    write(sh, "table", "cannot take")
    script(sh, "bad", """awk -v why="$(cat table)" '$1 == "b" { print why, $1 $2 >"/dev/stderr"; exit 3 } 1'""")
    sh('tar czf box.tgz bad && cp "$PROGRAMS/fail" .')
    log = fails(sh, f"pipes-submit {generic} -input {source} -output out {flags}", last_words)
    task = re.search(r"ERROR mapreduce.Job: (.*)", log)[1]
    repeated = log_of(sh("cd / && " + re.findall("repeat it alone: (.*)", log)[-1], status=1))
    assert_has(repeated, [task, last_words])


def test_the_first_failure_can_be_repeated_though_another_reduce_ended_the_job(sh):
    first = 'test $mapreduce_task_partition = 0 || { until test -e "$HERE/retried"; do :; done; exit 4; }'
    script(sh, "r", first + '\ntest ${mapreduce_task_attempt_id##*_} = 0 && exit 3; touch "$HERE/retried"; sleep 50')
    log = log_of(sh(submit("-mapper cat -reducer r -numReduceTasks 2 --jobs 2", "-files r"), status=1))
    commands = re.findall("repeat it alone: (.*)", log)
    assert "with code 3" in log_of(sh(commands[0], status=1))
    assert "with code 4" in log_of(sh(commands[-1], status=1))


def test_the_repeat_command_shows_the_tasks_output_once_the_script_is_mended(sh):
    script(sh, "r", "exit 1")
    log = fails(sh, submit("-mapper cat -reducer r", "-files r"))
    script(sh, "r", "tac")
    assert sh(re.findall("repeat it alone: (.*)", log)[-1]).out == b"b\t2\na\t1\n"


def test_a_stage_tool_says_how_to_repeat_one_of_its_tasks(sh):
    write(sh, "in/b.txt", "c\n")
    command = "pipes-child --input in --mapper 'grep a' --text"
    option = re.search("repeat it alone: add (.*) to this command", log_of(sh(command, status=1)))[1]
    assert "in/b.txt:0+2) failed" in log_of(sh(f"{command} {option}", status=1))


@pytest.mark.parametrize(("start", "is_lost"), [("", True), ("<![CDATA[]]>", False)])
def test_xml_records_that_hadoop_would_lose_are_kept_with_a_warning(sh, start, is_lost):
    (sh.folder / "xml").write_text(start + "<p><![CDATA[</p>]]></p><p>b</p>")
    reader = "StreamXmlRecordReader,begin=<p>,end=</p>,slowmatch=true"
    result = sh(f"pipes-submit -input xml -output - -mapper cat -inputreader '{reader}'")
    assert result.out == b"<p><![CDATA[</p>]]></p>\t\n<p>b</p>\t\n"
    assert (b"Hadoop would lose its records" in result.err) == is_lost
