"""Driver scripts and mrjob, unchanged, on the stand-in."""

import os

import pytest

STAND_IN = 'eval "$(pipes-submit --stand-in root)"; '

DRIVER = r"""
set -e
JAR=$(ls "$HADOOP_HOME"/share/hadoop/tools/lib/hadoop-streaming-*.jar)
hadoop fs -rmr /data/counts /data/top || true
hdfs dfs -mkdir -p /data/in
hdfs dfs -put book.txt /data/in
$HADOOP_HOME/bin/hadoop jar $JAR -D mapred.reduce.tasks=2 -D mapred.job.name=count \
  -input /data/in -output /data/counts -file src/*.sh -mapper src/words.sh -reducer src/count.sh
yarn jar $JAR -D mapred.output.key.comparator.class=org.apache.hadoop.mapred.lib.KeyFieldBasedComparator \
  -D mapred.text.key.comparator.options=-nr -jobconf mapred.reduce.tasks=1 \
  -input hdfs://namenode:8020/data/counts -output /data/top -mapper cat -reducer cat
hadoop fs -cat /data/top/part-* | head -n 1
hadoop fs -getmerge /data/top top.txt
"""

MRJOB = """
from mrjob.job import MRJob
from mrjob.step import MRStep

class Commonest(MRJob):
    def steps(self):
        return [MRStep(mapper=self.words, combiner=self.add, reducer=self.total), MRStep(reducer=self.top)]

    def words(self, _, line):
        for word in line.split():
            if word == "poison":
                raise ValueError("cannot swallow poison")
            self.increment_counter("text", "words")
            yield word, 1

    def add(self, word, counts):
        yield word, sum(counts)

    def total(self, word, counts):
        yield None, (sum(counts), word)

    def top(self, _, pairs):
        self.increment_counter("text", "winners")
        yield max(pairs)

if __name__ == "__main__":
    Commonest.run()
"""


def test_a_driver_script_runs_unchanged_and_again(sh, tmp_path):
    (tmp_path / "driver.sh").write_text(DRIVER)
    (tmp_path / "book.txt").write_text("b a b\nc b a\n")
    (tmp_path / "src").mkdir()
    (tmp_path / "src/words.sh").write_text("#!/bin/sh\ntr ' ' '\\n'\n")
    (tmp_path / "src/count.sh").write_text("#!/bin/sh\nuniq -c | awk '{ print $1 \"\\t\" $2 }'\n")
    for _ in range(2):
        result = sh(STAND_IN + "hadoop fs -rm -f /data/in/book.txt >/dev/null; sh driver.sh")
        assert b"packageJobJar: [src/count.sh, src/words.sh]" in result.out
        assert result.out.endswith(b"\n3\tb\n")
        assert result.err.endswith(b"Output directory: /data/top\n")
        assert (tmp_path / "top.txt").read_text() == "3\tb\n2\ta\n1\tc\n"
    assert (tmp_path / "root/data/counts/part-00001").exists()


def test_a_pipes_program_is_found_on_the_stand_in(sh):
    job = "hadoop pipes -D hadoop.pipes.java.recordreader=true -D hadoop.pipes.java.recordwriter=true -input in"
    sh(STAND_IN + 'echo a a | hadoop fs -put - in; hadoop fs -put "$EXAMPLES/wordcount" /wc')
    assert sh(STAND_IN + job + " -output out -program /wc && hadoop fs -cat out/part-00000").out == b"a\t2\n"
    failed = sh(STAND_IN + job + " -output bad -program file:///bin/false", status=1)
    assert b'Exception in thread "main" java.io.IOException: Job failed!' in failed.err


def test_a_job_cannot_write_through_a_link_out_of_the_root(sh, tmp_path):
    sh(STAND_IN + 'echo a | hadoop fs -put - /in; mkdir outside; ln -s "$PWD/outside" root/link')
    result = sh(STAND_IN + "mapred streaming -input /in -output /link/out -mapper cat", status=5)
    assert result.err.endswith(b"Streaming Command Failed!\n")
    assert not list((tmp_path / "outside").iterdir())


@pytest.fixture
def mrjob(sh, build, tmp_path):
    """Runs the job above through `-r hadoop` on some text."""
    venv = build / "venv"
    if not list(venv.glob("lib/*/site-packages/mrjob")):
        (pytest.fail if "PIPES_CI" in os.environ else pytest.skip)(f"mrjob is missing; run: .make/venv {build}")
    (tmp_path / "job.py").write_text(MRJOB)
    command = f'PATH="{venv}/bin:$PATH" python3 job.py --no-conf -r hadoop book.txt'
    return lambda text, status: sh(STAND_IN + f"cat >book.txt; {command}", stdin=text, status=status)


def test_mrjob_runs_two_steps_and_reads_their_counters(mrjob):
    result = mrjob(b"b a b\nc b a\n", 0)
    assert result.out == b'3\t"b"\n'
    assert b"\ttext\n\t\twords=6\n" in result.err
    assert b"\t\twinners=1\n" in result.err
    assert b"\t\tCombine output records=3\n" in result.err


def test_mrjob_reports_our_diagnosis_of_a_failed_step(mrjob):
    cause = mrjob(b"a poison\n", 1).err.partition(b"Probable cause of failure:")[2]
    assert b"subprocess failed with code 1" in cause
    assert b"ValueError: cannot swallow poison" in cause


def test_checks_are_added_to_an_unchanged_script(sh):
    script = STAND_IN + "echo a | hadoop fs -put -f - in; mapred streaming -input in -output out -mapper cat"
    options = "export PIPES_STAND_IN_OPTIONS=\"--overwrite --expect-counter 'Job Counters:Launched map tasks={}'\"; "
    sh(options.format(1) + script)
    assert b"Launched map tasks is 1" in sh(options.format(2) + script, status=1).err


@pytest.mark.usefixtures("two_files")
def test_a_task_can_put_a_side_file_through_the_stand_in(sh):
    mapper = """'sh -c "hadoop fs -put - $mapreduce_task_output_dir/side"'"""
    sh(f"""eval "$(pipes-submit --stand-in hdfs)"; hadoop fs -put in/a /a
        mapred streaming -input /a -output /out -reducer NONE -mapper {mapper}""")
    assert (sh.folder / "hdfs/out/side").read_text() == "1\n2\n3\n"
