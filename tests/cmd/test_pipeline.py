"""pipes-submit, its --dry-run script and the pipeline of stage tools are one job."""

import os
import shlex
import signal
import subprocess

import pytest
from support.jobs import (
    BY_FIRST_FIELD,
    FIELDS,
    JAVA,
    LIB,
    assert_nothing_is_left,
    files_in,
    log_of,
    script,
    submit,
    wait_until,
    write,
)

BY_NUMBER = (
    f"-D mapred.output.key.comparator.class={LIB}.KeyFieldBasedComparator"
    " -D mapred.text.key.comparator.options='-k1,1 -k2,2n'"
)
SECONDARY = (
    f"-D stream.num.map.output.key.fields=2 -D mapreduce.job.output.key.comparator.class={LIB}.KeyFieldBasedComparator "
    "-D 'mapreduce.partition.keycomparator.options=-k1,1 -k2,2nr' -D mapreduce.partition.keypartitioner.options=-k1,1"
)
TYPED = " ".join(
    f"-D stream.{pipe}=typedbytes" for pipe in ("map.input", "map.output", "reduce.input", "reduce.output")
)
GZIP = (
    "-D mapreduce.output.fileoutputformat.compress=true "
    "-D mapreduce.output.fileoutputformat.compress.codec=org.apache.hadoop.io.compress.GzipCodec"
)


def job(generic, flags, child, reduce, shared=""):
    """Hadoop's flags; those of pipes-child and of pipes-reduce (None if there are no reducers); and of every stage."""
    return generic, flags, child, reduce, shared


JOBS = {
    "streaming": job("", "-mapper ./words -reducer ./sum", "--mapper ./words", "--reducer ./sum"),
    "value order": job("", "-mapper ./words -numReduceTasks 3", "--mapper ./words --reduces 3", ""),
    "small splits": job("", "-mapper ./words", "--mapper ./words", "", "-D fs.local.block.size=1000"),
    "combiner": job(
        "-files words,sum",
        "-mapper words -combiner sum -reducer cat -numReduceTasks 2",
        "--files words,sum --mapper words --combiner sum --reduces 2",
        "--reducer cat",
    ),
    "map only": job("", "-mapper ./words -reducer NONE", "--mapper ./words", None),
    "empty partitions": job(
        "", "-mapper ./words -reducer cat -numReduceTasks 20", "--mapper ./words --reduces 20", "--reducer cat"
    ),
    "lazy": job(
        "",
        "-mapper ./words -lazyOutput -numReduceTasks 20",
        "--mapper ./words --reduces 20",
        "-D pipes.output.lazy=true",
    ),
    "no records": job("", "-mapper 'sed d' -reducer cat", "--mapper 'sed d'", "--reducer cat"),
    "secondary sort": job(
        "",
        f"-mapper ./words -reducer cat -partitioner {LIB}.KeyFieldBasedPartitioner -numReduceTasks 3",
        "--mapper ./words --reduces 3",
        "--reducer cat",
        f"{SECONDARY} -D mapred.partitioner.class={LIB}.KeyFieldBasedPartitioner",
    ),
    "stock classes": job(
        "-D mapreduce.job.output.key.class=org.apache.hadoop.io.Text",
        f"-mapper {LIB}.TokenCountMapper -combiner {LIB}.LongSumReducer -reducer {LIB}.LongSumReducer",
        f"--mapper {LIB}.TokenCountMapper --combiner {LIB}.LongSumReducer",
        f"--reducer {LIB}.LongSumReducer",
    ),
    "aggregate": job(
        "",
        "-mapper 'sed s/^/LongValueSum:/;s/$/\\t2/' -reducer aggregate",
        "--mapper 'sed s/^/LongValueSum:/;s/$/\\t2/'",
        "--reducer aggregate",
    ),
    "typed bytes": job("", "-io typedbytes -mapper cat -reducer cat", "--mapper cat", "--reducer cat", TYPED),
    "gzip output": job("", "-mapper ./words -reducer ./sum", "--mapper ./words", "--reducer ./sum", GZIP),
    "pipes": job(JAVA, "-program $EXAMPLES/wordcount", *["--program $EXAMPLES/wordcount"] * 2),
    "pipes partitioner": job(
        JAVA, "-program $PROGRAMS/partition -reduces 2", *["--program $PROGRAMS/partition --reduces 2"] * 2
    ),
    "pipes map only": job(JAVA, "-program $EXAMPLES/wordcount -reduces 0", "--program $EXAMPLES/wordcount", None),
    "pipes own io": job(
        "",
        "-program $EXAMPLES/wordcount-own-io -reduces 2",
        *["--program $EXAMPLES/wordcount-own-io --reduces 2 --own-reader --own-writer"] * 2,
    ),
}


@pytest.mark.parametrize("name", JOBS)
def test_the_three_ways_give_the_same_bytes(sh, counts, name):
    generic, flags, child, reduce, shared = JOBS[name]
    command = submit(flags, f"{generic} {shared}")
    sh(f"{command} --dry-run >job.sh && test ! -e out && sh job.sh && mv out scripted && {command}")
    pipeline = f"pipes-split {shared} in | pipes-child {shared} {child}"
    if reduce is not None:
        pipeline += f" | pipes-sort {shared} | pipes-reduce {shared} {reduce}"
    sh(f"{pipeline} --output piped")

    expected = files_in(sh.folder / "out")
    assert "_SUCCESS" in expected
    assert any(expected.values()) == (name != "no records")
    assert files_in(sh.folder / "scripted") == expected
    assert files_in(sh.folder / "piped") == expected
    assert_nothing_is_left(sh)


@pytest.mark.parametrize("shell", ["sh", "bash"])
@pytest.mark.parametrize(
    "text",
    [
        "$(touch hit)`touch hit`",
        'it\'s "so"; touch hit #',
        "two\nlines\n",
        "\x1bc\x01\x7f\t",
        "é\udcff\udcfe",
        "-n ~ !! \\",
    ],
    ids=["substitution", "quotes", "line ends", "controls", "not UTF-8", "dash"],
)
def test_names_and_values_stay_text_in_the_script(sh, shell, text):
    name = "./" + text.replace("\\", "")  # In a path a backslash is part of a glob.
    write(sh, f"{name}.in/file", "line\n")
    script(sh, "m", """printf '%s|' "$my_key" "$MINE" | od -An -tx1; cat""")
    words = ["pipes-submit", "-D", f"my.key=<{text}>", "-files", "m", "-input", f"{name}.in", "-output", f"{name}.out"]
    command = shlex.join([*words, "-mapper", "m", "-cmdenv", f"MINE={text}", "-numReduceTasks", "0"])
    printed = sh(f"{command} --dry-run").out
    assert b"\x1b" not in printed
    sh(f"{shell} -c {shlex.quote(os.fsdecode(printed))}")
    scripted = files_in(sh.folder / f"{name}.out")
    assert os.fsencode(f"<{text}>|{text}|").hex().encode() in b"".join(scripted["part-00000"].split())
    sh(f"{command} --overwrite")
    assert files_in(sh.folder / f"{name}.out") == scripted
    assert not (sh.folder / "hit").exists()


def test_with_no_input_the_pipeline_still_writes_a_part_for_each_reducer(sh):
    sh("mkdir in; pipes-split in | pipes-child --mapper cat --reduces 2 | pipes-sort | pipes-reduce --output out")
    assert files_in(sh.folder / "out") == {"_SUCCESS": b"", "part-00000": b"", "part-00001": b""}


def test_the_script_of_a_filter_is_a_filter(sh):
    command = "pipes-submit -input - -output - -mapper cat -reducer tac"
    assert sh(f"{command} --dry-run >job.sh </dev/null; sh job.sh", b"b\t1\nc\t2\na\t3\n").out == b"c\t2\nb\t1\na\t3\n"
    assert_nothing_is_left(sh)


@pytest.mark.parametrize("reduces", [1, 3])
def test_text_fits_between_any_two_stages(sh, counts, reduces):
    stages = "pipes-child --input in --mapper ./words {0} {1} | cat | pipes-sort {0} {2} | cat | pipes-reduce {0}"
    ways = [(child, sort) for child in ("", "--text") for sort in ("", "--text")]
    outputs = {sh(stages.format(f"--reduces {reduces}", *way)).out for way in ways}
    assert [output.count(b"\n") for output in outputs] == [counts.total()]


@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGTERM], ids=["SIGKILL", "SIGTERM"])
@pytest.mark.parametrize("victim", ["pipes-child", "pipes-sort"])
def test_killing_a_stage_in_mid_run_makes_the_last_fail(sh, counts, victim, signal_number):
    script(sh, "m", """cat; test $mapreduce_task_partition -lt 2 || { touch "$HERE/started"; sleep 50; }""")
    stages = ["pipes-split in", "pipes-child --mapper ./m", "pipes-sort", "pipes-reduce --output out"]
    processes, stdin = {}, subprocess.DEVNULL
    for stage in stages:
        process = subprocess.Popen(stage.split(), cwd=sh.folder, env=sh.env, stdin=stdin, stdout=subprocess.PIPE)
        if processes:
            stdin.close()
        processes[stage.split()[0]], stdin = process, process.stdout
    try:
        wait_until((sh.folder / "started").exists, "the last map")
        processes[victim].send_signal(signal_number)
        assert processes["pipes-reduce"].wait(30) == 1
    finally:
        for process in processes.values():
            process.kill()
            process.wait()
    assert not (sh.folder / "out").exists()
    assert_nothing_is_left(sh)


@pytest.mark.parametrize("stage", [1, 2, 3], ids=["pipes-split", "pipes-child", "pipes-sort"])
def test_wherever_a_stage_is_cut_off_the_last_fails(sh, counts, stage):
    stages = ["pipes-split in", "pipes-child --mapper ./words", "pipes-sort", "pipes-reduce --output out"]
    whole = sh(" | ".join(stages[:stage])).out
    after_a_line, before_the_end_marker = whole.index(b"\n") + 1, len(whole) - 17
    for size in (0, 3, after_a_line, len(whole) // 2, before_the_end_marker, len(whole) - 2):
        assert sh(" | ".join(stages[stage:]), whole[:size], status=1).err
        assert not (sh.folder / "out").exists()


def test_the_last_stage_names_the_failure_of_an_earlier_one(sh, counts):
    result = sh("pipes-child --input in --mapper false 2>/dev/null | pipes-sort 2>/dev/null | pipes-reduce", status=1)
    assert "pipes-child, failed: map" in log_of(result)


@pytest.mark.usefixtures("two_files")
@pytest.mark.parametrize(
    ("dead", "status", "alive", "rest"),
    [
        ("pipes-child --input in --mapper ./typo", 2, "pipes-child --input in --mapper cat", "pipes-sort"),
        ("pipes-child --input in --maper cat", 2, "pipes-child --input in --mapper cat", "pipes-sort"),
        ("pipes-child --input absent --mapper cat", 1, "pipes-child --input in --mapper cat", "pipes-sort"),
        ("pipes-sort --memory lots pairs", 2, "pipes-sort pairs", "pipes-sort"),
        ("pipes-sort --from nowhere -o - pairs", 2, "pipes-sort pairs", "cat"),
        ("pipes-split absent", 1, "pipes-split in", "pipes-child --mapper cat | pipes-sort"),
    ],
)
def test_a_stage_that_cannot_start_says_so_beside_another_writer(sh, dead, status, alive, rest):
    sh(f"{dead} >said", status=status)
    for writers in (f"cat said; {alive}", f"{alive}; cat said"):
        result = sh(f"{{ {writers}; }} | {{ {rest}; }} 2>/dev/null | pipes-reduce --output out", status=1)
        assert f"an earlier stage, {dead.split()[0]}, failed: " in log_of(result)
        assert not (sh.folder / "out").exists()


@pytest.mark.parametrize(
    "command",
    [
        "pipes-child --text",
        "pipes-child --output o",
        "pipes-child --commit 0/1",
        "pipes-sort --text",
        "pipes-sort -o r",
    ],
)
def test_a_stage_that_would_write_no_stream_writes_no_failure_frame(sh, command):
    for mistake in ("--nonsense", "-D novalue", "--memory"):
        assert sh(f"{command} {mistake}", status=2).out == b""


@pytest.mark.parametrize("tool", ["pipes-sort --text", "pipes-reduce", "pipes-inspect cat -"])
@pytest.mark.parametrize(
    "mixture",
    ["echo Welcome; cat s", "seq -w 99999; cat s", r"printf '\x88'; tail -c +2 s", "cat s; echo bye", "cat s a s"],
)
def test_a_stream_is_never_read_as_text(sh, tool, mixture):
    sh("seq 3 >a; pipes-sort a >s")
    assert "record stream" in log_of(sh(f"{{ {mixture}; }} | {tool}", status=1))


def test_any_other_bytes_are_text_and_so_is_a_stream_if_the_user_insists(sh):
    odd = b"a\t\xff\xff\xff\xff\0\nb\t\x89PIPES\nc\tH\xff\xff\xff\xff\n"
    assert sh("pipes-sort | pipes-reduce | pipes-inspect cat -", odd).out == odd
    mixed = sh("echo banner; echo a | pipes-sort").out
    assert sh("pipes-inspect cat --from text -", mixed).out == mixed
    assert b"banner\t\n" in sh("pipes-sort --from text --text", mixed).out


@pytest.mark.parametrize("before", ["", "echo Welcome;"])
def test_a_stream_is_refused_as_a_jobs_text_input(sh, before):
    sh(f"{{ {before} seq 3 | pipes-sort; }} >in")
    assert "pipes-inspect cat makes text of it" in log_of(sh(submit("-mapper cat"), status=1))


@pytest.mark.parametrize("tool", ["pipes-sort --text", "pipes-reduce"])
def test_no_bytes_are_an_error_unless_they_are_said_to_be_text(sh, tool):
    assert "--from text" in log_of(sh(tool, status=1))
    assert sh(f"{tool} --from text").out == b""


@pytest.mark.parametrize(
    "command",
    [
        "pipes-child --input big --mapper cat --text",
        "pipes-sort --text big",
        "pipes-sort big | pipes-reduce --reducer cat",
        "pipes-submit --quiet -input big -output - -mapper cat",
    ],
)
def test_a_reader_that_has_enough_ends_a_tool_quietly(sh, command):
    result = sh(f"seq 400000 >big; set -o pipefail; {command} | head -n1")
    assert (result.out, result.err) == (b"1\t\n", b"")
    assert_nothing_is_left(sh)


def test_counters_pass_down_the_pipeline(sh, counts):
    log = log_of(sh("pipes-child --input in --mapper ./words | pipes-sort | pipes-reduce --counters"))
    assert "Map input records=600\n" in log
    assert f"Reduce input groups={len(counts)}\n" in log


@pytest.mark.usefixtures("two_files")
def test_the_partitioner_and_the_comparator_travel_down_a_pipeline(sh):
    settings = f"{FIELDS} {BY_FIRST_FIELD} {BY_NUMBER} -D mapreduce.job.reduces=2"
    sh(f"pipes-child {settings} --input pairs --mapper cat | pipes-sort | pipes-reduce --output piped")
    sh(f"pipes-submit {settings} -input pairs -output whole -mapper cat && diff -r piped whole")
    assert (sh.folder / "piped/part-00001").read_text().split()[1::2] == ["2", "3", "4", "5", "10"]


@pytest.mark.usefixtures("two_files")
def test_the_script_gives_tasks_the_keys_that_the_job_would(sh):
    keys = "$mapreduce_input_fileinputformat_inputdir $mapreduce_output_fileoutputformat_outputdir $mapreduce_job_maps"
    command = f"""'sh -c "cat; echo {keys}"'"""
    job = f"pipes-submit -input in -output out -mapper {command} -reducer {command}"
    sh(f"{job} && mv out whole && {job} --dry-run | sh && diff -r out whole")
