"""Our tools on real HDFS. Hadoop's own client puts the input there and reads the output."""

import bz2
import json
import random

import pytest

COUNT = "-mapper 'tr \" \" \"\\n\"' -reducer 'uniq -c'"
PIPED = "-D mapreduce.pipes.isjavarecordreader=true -D mapreduce.pipes.isjavarecordwriter=true"
COPY = "-mapper cat -numReduceTasks 0"


def prose(lines, seed=1):
    chance = random.Random(seed)
    words = [f"w{number}" for number in range(300)]
    return "".join(" ".join(chance.choices(words, k=chance.randint(1, 20))) + "\n" for _ in range(lines)).encode()


@pytest.fixture
def book(sh, hdfs):
    """The same text in ./book and, in blocks of 32 KiB, in $DIR/book."""
    (sh.folder / "book").write_bytes(prose(4000))
    hdfs.fs("-D", "dfs.blocksize=32768", "-D", "fs.hdfs.impl.disable.cache=true", "-put", sh.folder / "book", "@book")
    return sh.folder / "book"


def local_parts(sh, flags, book="book"):
    return sh(f"env -u HADOOP_CONF_DIR pipes-submit {flags} -input {book} -output -").out


@pytest.mark.parametrize("folder", ["$WEB", "$DIR", "hdfs://mini$DIR", "webhdfs://mini$DIR"])
def test_a_job_reads_and_writes_by_each_kind_of_uri(sh, hdfs, book, folder):
    sh(f"pipes-submit -input {folder}/book -output {folder}/new/out {COUNT} -numReduceTasks 3")
    assert hdfs.names("new") == ["out", "out/_SUCCESS"] + [f"out/part-0000{n}" for n in range(3)]
    assert hdfs.fs("-cat", "@new/out/part-*") == local_parts(sh, f"{COUNT} -numReduceTasks 3")


def test_splits_follow_the_blocks_and_the_stage_tools_read_them(sh, hdfs, book):
    splits = sh("pipes-split $WEB/book").out.splitlines()
    assert len(splits) - 1 == round(book.stat().st_size / 32768 + 0.4)
    assert "32768" in json.dumps(json.loads(splits[1]))
    sh("pipes-split $WEB/book | pipes-child --mapper cat | pipes-sort | pipes-reduce --reducer cat --output $WEB/out")
    assert hdfs.fs("-cat", "@out/part-*").replace(b"\t", b"").splitlines() == sorted(book.read_bytes().splitlines())


def test_a_line_may_cross_many_blocks_and_bzip2_is_split(sh, hdfs):
    text = b"a\n" + b"x" * 700_000 + b"\nb\n" + prose(20000)
    (sh.folder / "long").write_bytes(text)
    (sh.folder / "long.bz2").write_bytes(bz2.compress(text, 1))
    small_blocks = ["-D", "dfs.blocksize=131072", "-D", "fs.hdfs.impl.disable.cache=true"]
    hdfs.fs(*small_blocks, "-put", sh.folder / "long", sh.folder / "long.bz2", "@")
    for name in ("long", "long.bz2"):
        out = sh(f"pipes-submit -input $WEB/{name} -output - {COPY}").out
        assert sorted(out.replace(b"\t", b"").splitlines()) == sorted(text.splitlines())


def test_odd_names_survive_in_a_listing_of_many_pages(sh, hdfs):
    names = [f"{n:02}" for n in range(12)] + ["a b", "a+b", "100%", "%41", "a&op=x", "a;b", "é漢", "a#b", "a?b", "a=b"]
    (sh.folder / "in").mkdir()
    for name in names:
        (sh.folder / "in" / name).write_text(f"{name}\t\n")
    hdfs.fs("-put", sh.folder / "in", "@")
    assert sh("pipes-submit -input $WEB/in -output - -mapper cat").out.decode() == "\t\n".join(sorted(names)) + "\t\n"
    assert sh("pipes-submit -input $WEB/'i[mn]/{0[12],1?}' -output - -mapper cat").out.split() == b"01 02 10 11".split()
    sh("pipes-submit -input $WEB/in/00 -output $WEB/'o +%41&;é' -mapper cat")
    assert "o +%41&;é/part-00000" in hdfs.names()


def test_the_program_side_files_and_archives_come_from_hdfs(sh, hdfs, book, examples):
    sh("echo w1 w22 > words; tar czf words.tgz words")
    hdfs.fs("-put", examples / "wordcount-dictionary", sh.folder / "words", sh.folder / "words.tgz", "@")
    out = sh(
        f"pipes-submit {PIPED} -files $WEB/words#dictionary.txt -program $DIR/wordcount-dictionary"
        " -input $DIR/book -output -"
    ).out
    words = book.read_bytes().split()
    assert out == b"w1\t%d\nw22\t%d\n" % (words.count(b"w1"), words.count(b"w22"))
    job = "pipes-submit -archives $WEB/words.tgz#a -input $WEB/words -output - -mapper 'cat a/words'"
    assert sh(job).out == b"w1 w22\t\n"


def test_a_large_output_and_the_files_that_tasks_leave_arrive_whole(sh, hdfs):
    (sh.folder / "map").write_text(
        '#!/bin/sh\nd=${mapreduce_task_output_dir#file:}/sub; mkdir -p "$d"; echo side > "$d/f"; seq 2000000\n'
    )
    sh(
        "echo > in; pipes-submit -D dfs.blocksize=4m -files map -input file:$PWD/in -output $WEB/out -mapper map"
        " -numReduceTasks 0"
    )
    assert hdfs.fs("-cat", "@out/part-00000") == b"".join(b"%d\t\n" % n for n in range(1, 2000001))
    assert hdfs.fs("-cat", "@out/sub/f") == b"side\n"
    assert hdfs.fs("-stat", "%o", "@out/part-00000") == b"4194304\n"


def test_a_failed_job_leaves_nothing(sh, hdfs, book):
    sh("pipes-submit -input $WEB/book -output $WEB/out -mapper cat -reducer false", status=1)
    assert hdfs.names() == ["book"]


def test_an_output_is_replaced_only_on_request_and_only_if_it_is_a_jobs(sh, hdfs, book):
    job = "pipes-submit -input $WEB/book -output $WEB/out -mapper cat"
    sh(f"{job} -numReduceTasks 2")
    assert b"already exists" in sh(job, status=5).err
    sh(f"{job} --overwrite")
    assert hdfs.names() == ["book", "out", "out/_SUCCESS", "out/part-00000"]
    assert (
        b"only a job's output" in sh("pipes-submit --overwrite -input $WEB/book -output $WEB -mapper cat", status=5).err
    )
    assert b"needs" in sh("pipes-submit --overwrite -input $DIR/out -output $WEB/out -mapper cat", status=5).err


def test_of_two_jobs_with_one_output_the_later_loses_and_leaves_nothing(sh, hdfs):
    (sh.folder / "rival").write_text(
        "#!/bin/sh\npipes-submit -input file:$1 -output $WEB/out -mapper 'echo rival' >&2; echo loser\n"
    )
    job = 'echo > in; pipes-submit -files rival -input file:$PWD/in -output $WEB/out -mapper "rival $PWD/in"'
    assert b"appeared while the job ran" in sh(job, status=1).err
    assert hdfs.names() == ["out", "out/_SUCCESS", "out/part-00000"]
    assert hdfs.fs("-cat", "@out/part-00000") == b"rival\t\n"


def test_a_program_with_its_own_writer_adds_to_a_folder_that_exists(sh, hdfs, book):
    hdfs.fs("-mkdir", "@out")
    hdfs.fs("-touchz", "@out/old", "@out/part-00000")
    sh("pipes-submit -program file:$EXAMPLES/wordcount-own-io -input file:$PWD/book -output $WEB/out")
    assert hdfs.names("out") == ["_SUCCESS", "old", "part-00000"]
    assert hdfs.fs("-cat", "@out/part-00000") == local_parts(sh, f"{PIPED} -program $EXAMPLES/wordcount")


def test_refusals_name_their_cause_and_leave_nothing(sh, hdfs, book):
    job = "pipes-submit -input $WEB/book -output $WEB/out -mapper cat"
    assert b"Input path does not exist" in sh(job.replace("book", "book/none"), status=5).err
    denied = sh(f"HADOOP_USER_NAME=guest {job}", status=5).err
    assert b"Permission denied: user=guest, access=WRITE" in denied and b"Running job" not in denied
    hdfs.fs("-chmod", "600", "@book")
    denied = sh(f"HADOOP_USER_NAME=guest {job.replace('$WEB/out', '-')}", status=1).err
    assert b"Permission denied: user=guest, access=READ" in denied
    assert hdfs.names() == ["book"]


def test_the_active_name_node_is_found_again_after_a_failover_in_mid_job(sh, hdfs, cluster, book):
    standby = cluster.setting("dfs.namenode.http-address.mini.nn1")
    refusal = sh(f"pipes-split -D pipes.hdfs.attempts=2 webhdfs://{standby}$DIR/book", status=1).err
    assert b"standby" in refusal and b"2 attempts" in refusal

    (sh.folder / "map").write_text('#!/bin/sh\ntouch "$1/begun"; until [ -e "$1/go" ]; do sleep 0.1; done; cat\n')
    sh(
        '(pipes-submit --jobs 1 -files map -input $DIR/book -output $DIR/out -mapper "map $PWD"; echo $? > status)'
        " >log 2>&1 & until [ -e begun ]; do sleep 0.1; done"
    )
    try:
        cluster.jvm.ask("0")
        result = sh("touch go; until [ -s status ]; do sleep 0.1; done; cat status; cat log >&2")
    finally:
        cluster.jvm.ask("1")
    assert result.out == b"0\n", result.err
    assert hdfs.fs("-cat", "@out/part-*") == local_parts(sh, "-mapper cat")


def test_typed_bytes_are_loaded_and_dumped(sh, hdfs):
    pair = b"\7\0\0\0\1k\3\0\0\0\5"
    sh("pipes-submit loadtb $WEB/pairs", stdin=pair)
    assert hdfs.fs("-text", "@pairs") == b"k\t5\n"
    assert sh("pipes-submit dumptb $WEB/pairs").out == pair
