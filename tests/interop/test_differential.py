"""One command line, on Hadoop's local runner and on ours. INTEROP_SEEDS=FIRST:END picks other random jobs."""

import bz2
import gzip
import os
import random
import re
import shlex
import zlib

import pytest
from random_jobs import CODECS, COMPRESS, IO, MAPRED, RandomJob

SEEDS = range(*map(int, os.environ.get("INTEROP_SEEDS", "0:60").split(":")))
COUNTERS = r"\t\t((?:Map|Reduce) (?:input|output) (?:records|groups))=(\d+)"
COPY = "-mapper cat -numReduceTasks 0"
NUMBERS = b"".join(b"%d\n" % number for number in range(90000))


def result_of(judge, status, log, folder):
    """What must be equal. Hadoop decodes the files of both sides, so it also shows that it can read ours."""
    if status != 0:
        return {"failed": True}
    paths = sorted(path for path in folder.iterdir() if path.suffix != ".crc")
    files = {path.name: path.read_bytes() for path in paths}
    for path in paths:
        if files[path.name].startswith(b"SEQ"):
            types = re.findall(rb"org\.apache[\w.]+", files[path.name][:200])
            files[path.name] = b" ".join(types) + b"\n" + judge.fs("-text", path)
        elif path.suffix:
            files[path.name] = judge.fs("-text", path)
    counters = {name: count for name, count in dict(re.findall(COUNTERS, log)).items() if count != "0"}
    return {name: text.split(b"\n") for name, text in files.items()} | counters


def run_on_both(sh, judge, words):
    """Returns the result that both gave."""
    status, _, log = judge.run("streaming", *words, "-output", sh.folder / "theirs")
    theirs = result_of(judge, status, log, sh.folder / "theirs")
    command = "pipes-submit streaming " + shlex.join([*words, "-output", "ours"])
    run = sh(command, status=None)
    ours = result_of(judge, run.status, run.err.decode(errors="replace"), sh.folder / "ours")
    print(command, "\nours:", run.err[-2000:], "\ntheirs:", "\n".join(re.findall(r".*(?:Exception|ERROR).*", log)))
    assert ours.keys() == theirs.keys()
    for name in ours:
        assert ours[name] == theirs[name], name
    return ours


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_job_gives_hadoops_bytes(sh, judge, seed):
    assert "_SUCCESS" in run_on_both(sh, judge, RandomJob(seed, sh.folder).words)


SUBSTITUTIONS = " ".join(f"-Dv{n}=${{v{n + 1}}}" for n in range(30))
SEPARATOR = "-Dmapreduce.output.textoutputformat.separator"
CORNERS = {
    "a pattern's matches are sorted": ({"b": b"b\n", "c": b"c\n", "a": b"a\n"}, f"-input @in/? {COPY}"),
    "deflate streams may follow each other": ({"f.deflate": zlib.compress(b"a\n") + zlib.compress(b"b\n")}, COPY),
    "bzip2 streams may follow each other": ({"f.bz2": bz2.compress(b"a\nb") + bz2.compress(b"c\n")}, COPY),
    "a bzip2 split owns the blocks that start in it": (
        {"f.bz2": bz2.compress(NUMBERS, 1)},
        f"-Dfs.local.block.size=25000 {COPY}",
    ),
    "KeyValueTextInputFormat ignores the delimiter": (
        {"f": b"a;b\nc\td;\n"},
        f"-Dtextinputformat.record.delimiter=; -inputformat KeyValueTextInputFormat {COPY}",
    ),
    "NLineInputFormat ignores the delimiter": (
        {"f": b"a;b\ncc;d;\n"},
        f"-Dtextinputformat.record.delimiter=; -inputformat {MAPRED}lib.NLineInputFormat {COPY}",
    ),
    "the key separator is the low byte of its first character": (
        {"f": "aAbŁc\n".encode()},
        f"-Dmapreduce.input.keyvaluelinerecordreader.key.value.separator=Łc"
        f" -inputformat KeyValueTextInputFormat {COPY}",
    ),
    "a combined remainder is halved": (
        {"f": NUMBERS[:2500]},
        f"-Dmapreduce.input.fileinputformat.split.maxsize=1000 -inputformat {MAPRED}lib.CombineTextInputFormat {COPY}",
    ),
    "XML records do not nest": (
        {"f": b"<p>a<p>b</p>c</p> <p>&amp;\n</p><p>"},
        f"-inputreader StreamXmlRecordReader,begin=<p>,end=</p> {COPY}",
    ),
    "slowmatch skips CDATA": (
        {"f": b"<![CDATA[<p>]]><p id=1>a<![CDATA[</p>]]></p> <p id=2>b</p>"},
        f"-inputreader StreamXmlRecordReader,begin=<p[^>]*>,end=</p>,slowmatch=true {COPY}",
    ),
    "a lazy job writes no empty parts": ({"f": b"a\n"}, "-mapper cat -numReduceTasks 3 -lazyOutput"),
    "a null value drops the separator": ({"f": b"a\tb\n\n"}, f"-Dstream.map.output=keyonlytext {COPY}"),
    "system properties come before keys": ({"f": b"a\n"}, f"-Duser.name=x {SEPARATOR}=${{user.name}} {COPY}"),
    "19 replacements are allowed": ({"f": b"a\n"}, f"{SUBSTITUTIONS} -Dv19=x -Dv20=x {SEPARATOR}=${{v1}} {COPY}"),
    "fails: 20 replacements": ({"f": b"a\n"}, f"{SUBSTITUTIONS} -Dv20=x {SEPARATOR}=${{v1}} {COPY}"),
    "fails: a suffix on the block size": ({"f": b"a\n"}, f"-Dfs.local.block.size=1m {COPY}"),
    "fails: a suffix on the largest split": (
        {"f": b"a\n"},
        f"-Dmapreduce.input.fileinputformat.split.maxsize=1m -inputformat {MAPRED}lib.CombineTextInputFormat {COPY}",
    ),
    "fails: a gzip file that is cut short": ({"f.gz": gzip.compress(NUMBERS)[:-9]}, COPY),
}


@pytest.mark.parametrize("corner", CORNERS)
def test_a_corner_is_as_on_hadoop(sh, judge, corner):
    files, flags = CORNERS[corner]
    (sh.folder / "in").mkdir()
    for name, data in files.items():
        (sh.folder / "in" / name).write_bytes(data)
    words = (flags if "-input " in flags else flags + " -input @in").replace("@", f"{sh.folder}/").split()
    assert ("failed" in run_on_both(sh, judge, words)) == corner.startswith("fails")


@pytest.mark.parametrize("writer", ["ours", "theirs"])
@pytest.mark.parametrize(
    ("kind", "codec"),
    [("NONE", "Default"), *((kind, codec) for kind in ("TEXT", "RECORD", "BLOCK") for codec in CODECS)],
)
def test_each_side_splits_and_reads_the_others_files(sh, judge, writer, kind, codec):
    chance = random.Random(1)
    sizes = [400_000, *chance.choices([0, 20, 3000], k=150)]  # The first is more than a codec's buffer.
    (sh.folder / "in").write_text("".join(f"{n}\t{chance.randbytes(size).hex()}\n" for n, size in enumerate(sizes)))
    write = f"-D{COMPRESS}=true -D{COMPRESS}.codec={IO}compress.{codec}Codec -Dio.seqfile.compress.blocksize=100000"
    if kind != "TEXT":
        write += f" -D{COMPRESS}.type={kind} -outputformat {MAPRED}SequenceFileOutputFormat"
    write += f" {COPY} -input {sh.folder}/in -output {sh.folder}/packed"
    if writer == "ours":
        sh(f"pipes-submit {write}")
    else:
        assert judge.run("streaming", *write.split())[0] == 0

    size = next((sh.folder / "packed").glob("part-*")).stat().st_size
    reader = "Text" if kind == "TEXT" else "SequenceFile"
    read = f"-Dfs.local.block.size={size // 4} -inputformat {reader}InputFormat {COPY} -input {sh.folder}/packed"
    result = run_on_both(sh, judge, read.split())
    lines = [line for name in result if name.startswith("part-") for line in result[name] if line]
    assert sorted(lines) == sorted((sh.folder / "in").read_bytes().splitlines())


def test_hadoop_needs_the_output_classes_that_we_warn_of(sh, judge):
    (sh.folder / "in").write_text("a\tb\n")
    job = f"-outputformat {MAPRED}SequenceFileOutputFormat -mapper cat -input {sh.folder}/in -output {sh.folder}/"
    assert b"wrong key class" in sh(f"pipes-submit {job}ours").err
    assert "wrong key class" in judge.run("streaming", *f"{job}theirs".split())[2]


def test_sync_markers_are_spaced_as_hadoop_spaces_them(sh, judge):
    (sh.folder / "in").write_bytes(NUMBERS)
    run_on_both(sh, judge, f"-outputformat {MAPRED}SequenceFileOutputFormat {COPY} -input {sh.folder}/in".split())
    ours, theirs = (
        [mark.start() for mark in re.finditer(b"\xff{4}", (sh.folder / side / "part-00000").read_bytes())]
        for side in ("ours", "theirs")
    )
    assert ours == theirs and len(ours) > 5
