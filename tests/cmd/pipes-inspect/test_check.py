"""pipes-inspect check, stats, diff and redact."""

import base64
import hmac
import json
import struct

import pytest
from support import wire
from support.wire import DUMPS, dump, frame, json_lines, map_task, message, opening, reduce_task, uplink

WORD = message(wire.OUTPUT, b"word", b"1")
COUNTER = message(wire.REGISTER_COUNTER, 0, b"G", b"n")
LONG_KEYS = {"mapreduce.map.output.key.class": wire.LONG.decode()}
REVERSED = {
    "mapreduce.job.output.key.comparator.class": "org.apache.hadoop.mapred.lib.KeyFieldBasedComparator",
    "mapreduce.partition.keycomparator.options": "-k1,1r",
}


def both(down, up=b"", **options):
    return dump(frame("D", down), frame("U", up), **options)


def keys(*names, settings=None):
    return reduce_task([(name, [b"1"]) for name in names], settings)


def increment(amount, number=0):
    return message(wire.INCREMENT_COUNTER, number, amount)


def test_all_the_recorded_tasks_pass_but_the_one_that_failed(sh):
    script = f"printf open-sesame >key; cd {DUMPS}; pipes-inspect check --secret $OLDPWD/key *.down *.up *.data *.pcap"
    faults = [line for line in sh(script, status=1).err.splitlines() if not line.startswith(b" ")]
    assert faults == [b"pipes-inspect: map-fails.down and map-fails.up: byte 43 of the uplink: it ends with no DONE"]


FAULTS = {
    "cut short: expected MAP_ITEM or CLOSE": map_task([b"a"])[:-1],
    "cut short inside MAP_ITEM": map_task([b"a"])[:-2],
    "byte 39 of the downlink: out of order: expected RUN_MAP or RUN_REDUCE": opening() + message(wire.CLOSE),
    "expected REDUCE_VALUE after REDUCE_KEY": reduce_task([(b"a", []), (b"b", [b"1"])]),
    "it ends with ABORT": opening() + message(wire.ABORT),
    "OUTPUT comes after DONE": uplink() + WORD,
    "byte 36 of the uplink: unregistered counter: id 1": uplink(COUNTER, increment(1, number=1)),
    "expected 0 to 2, got 3": both(map_task([], reducers=3), uplink(message(wire.PARTITIONED_OUTPUT, 3, b"k", b""))),
    "negative hash": both(map_task([], reducers=3), uplink(message(wire.PARTITIONED_OUTPUT, -1, b"k", b""))),
    "a key of the wrong type": both(map_task([], LONG_KEYS), uplink(WORD)),
    'unsorted reduce keys: "B" comes after "a"': keys(b"a", b"B"),
    'unsorted reduce keys: "a" comes after "a"': keys(b"a", b"a"),
    'unsorted reduce keys: "b" comes after "a"': keys(b"a", b"b", settings=REVERSED),
    "unsorted reduce keys: -1 comes after 1": keys(struct.pack(">q", 1), struct.pack(">q", -1), settings=LONG_KEYS),
    "no DONE\n  likely cause: the program was killed by SIGSEGV": both(map_task([]), uplink()[:-1], end={"signal": 11}),
    "the child never connected": dump(),
    "the child never answered": both(opening()[:35], end={"exit_code": 255}),
    "it refused the child's digest": both(opening()[:35], uplink()[:-1]),
    "its last words: oops\n": dump(
        frame("E", b"oops\nreporter:status:x\n"), protocol="streaming", end={"exit_code": 1}
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_check_names_the_fault(sh, fault):
    assert fault in sh("pipes-inspect check -", FAULTS[fault], status=1).err.decode()


@pytest.mark.parametrize(
    "recording",
    [
        keys(b"b", b"a", settings=REVERSED),
        keys(b"b", b"a", settings={"mapreduce.job.output.key.comparator.class": "com.example.Mine"}),
        keys(b"b", b"a", settings={"mapreduce.map.output.key.class": "com.example.Mine"}),
        both(map_task([], reducers=1), uplink(message(wire.PARTITIONED_OUTPUT, 7, b"k", b""))),
        dump(protocol="streaming", settings=[["stream.non.zero.exit.is.failure", "false"]], end={"exit_code": 1}),
    ],
    ids=["own order", "Java's order", "Java's keys", "one reducer", "excused exit"],
)
def test_check_is_silent_about_what_hadoop_allows(sh, recording):
    assert sh("pipes-inspect check -", recording).err == b""


@pytest.mark.parametrize(
    ("parents", "childs", "verdict"),
    [(b"wrong", b"right", b"the parent's digest is wrong"), (b"right", b"wrong", b"the child's digest is wrong")],
)
def test_check_tells_whose_digest_is_wrong(sh, parents, childs, verdict):
    digest = base64.b64encode(hmac.digest(parents, b"1234", "sha1"))
    answer = base64.b64encode(hmac.digest(childs, digest, "sha1"))
    recording = both(map_task([]).replace(b"d" * 28, digest), uplink().replace(b"r" * 28, answer))
    assert verdict in sh("pipes-inspect check --secret <(printf right) -", recording, status=1).err


def test_stats_counts_types_counters_keys_partitions_and_silences(sh):
    outputs = [message(wire.PARTITIONED_OUTPUT, part, key, b"v") for part, key in [(2, b"hot")] * 3 + [(0, b"cold")]]
    up = uplink(COUNTER, increment(2), message(wire.REGISTER_COUNTER, 1, b"G", b"n"), increment(3, 1), *outputs)
    recording = dump(frame("D", map_task([b"a"], reducers=4), 1), frame("U", up[:-1], 1.5), frame("U", up[-1:], 9))
    stats = json.loads(sh("pipes-inspect stats --json --top 1 -", recording).out)
    assert {"dir": "up", "type": "PARTITIONED_OUTPUT", "count": 4, "bytes": 33} in stats["types"]
    assert stats["counters"] == {"G": {"n": 5}}
    assert stats["hot_keys"] == [{"key": "hot", "records": 3}]
    assert ([it["records"] for it in stats["partitions"]], stats["skew"]) == ([1, 3], 3)
    assert stats["silences"] == [{"time": 1.5, "seconds": 7.5, "after": "up PARTITIONED_OUTPUT"}]
    text = sh("pipes-inspect stats -", recording).out.decode()
    assert all(part in text for part in ("5  G: n", '3  "hot"', "3.00 times the mean", "7.500 s"))


@pytest.mark.parametrize("mapper", ["--program $EXAMPLES/wordcount", "--mapper cat"])
def test_stats_finds_the_partitions_that_the_sorter_does(sh, mapper):
    sh(f"seq 200 | sed 's/$/\\tx/' >in; pipes-child --input in {mapper} -D mapreduce.job.reduces=7 --dump dump >stream")
    sorted_into = [it["partition"] for it in json_lines(sh("pipes-sort stream | pipes-inspect cat --json").out)]
    stats = json.loads(sh("pipes-inspect stats --json dump").out)
    assert [it["records"] for it in stats["partitions"]] == [sorted_into.count(number) for number in range(7)]


def diff(sh, first, second, status):
    (sh.folder / "a").write_bytes(first)
    (sh.folder / "b").write_bytes(second)
    return sh("pipes-inspect diff a b", status=status)


def test_diff_ignores_times_progress_digests_ids_and_the_steps_of_counters(sh):
    first = both(map_task([b"a"], {"mapreduce.job.id": "1"}), uplink(COUNTER, increment(1), WORD, increment(1)))
    chatter = message(wire.STATUS, b"busy") + bytes([wire.PROGRESS, 0, 0, 0, 0])
    up = uplink(chatter, WORD, COUNTER, increment(2)).replace(b"rrr", b"sss")
    second = dump(frame("U", up, 1), frame("E", b"noise"), frame("D", map_task([b"a"], {"mapreduce.job.id": "2"}), 2))
    assert diff(sh, first, second, 0).out == b""


@pytest.mark.parametrize(
    ("other", "parts"),
    [
        (both(map_task([b"b"]), uplink()), ["the downlinks differ", '< a: MAP_ITEM key=0 value="a"', 'value="b"']),
        (both(map_task([b"a"]), uplink()), ["the uplinks differ", '< a: OUTPUT key="word"', "> b: DONE (at byte 30)"]),
        (both(map_task([b"a"]), uplink(WORD, COUNTER, increment(4))), ["< a: no such counter", "> b: 4"]),
        (both(map_task([b"a"], {"my.password": "hunter22"}), uplink(WORD)), ["< a: not set", '> b: "<masked>"']),
    ],
    ids=["down", "up", "counter", "setting"],
)
def test_diff_gives_the_first_difference(sh, other, parts):
    out = diff(sh, both(map_task([b"a"]), uplink(WORD)), other, 1).out.decode()
    assert all(part in out for part in parts), out


def test_diff_does_not_take_a_cut_for_a_difference_or_for_the_end(sh):
    whole = both(map_task([b"a"]), uplink(WORD))
    assert b"b is cut short" in diff(sh, whole, whole[:-1], 1).err


@pytest.mark.parametrize(
    "mapper", ["--program $EXAMPLES/wordcount", "--mapper 'sh -c \"cat; echo $db_password >&2\" --token tiger99'"]
)
def test_redact_masks_secrets_and_on_request_records(sh, mapper):
    sh(f"echo moby dick >in; pipes-child --input in {mapper} -D db.password=hunter22 -D db=x://u:pw@h --dump dump")
    assert b"hunter22" in (sh.folder / "dump").read_bytes()
    shared = sh("pipes-inspect redact dump").out
    assert not any(secret in shared for secret in (b"hunter22", b"tiger99", b":pw@")) and b"moby" in shared
    blank = sh("pipes-inspect redact --records dump -o blank && pipes-inspect check blank && cat blank").out
    assert b"moby" not in blank and b"hunter22" not in blank and b"xxxxxxxxx" in blank


def test_a_redacted_reduce_keeps_its_shape(sh):
    sh(f"pipes-inspect redact --records {DUMPS}/reduce.down -o dump && pipes-inspect check dump")
    types = "pipes-inspect decode --json {} | jq 'select(.code).type'"
    assert sh(types.format("dump")).out == sh(types.format(DUMPS / "reduce.down")).out
    assert b"both the input and the output" in sh("pipes-inspect redact dump -o ./dump", status=2).err


@pytest.mark.parametrize(
    ("stderr", "options", "counted"),
    [
        (b"reporter:counter:G,N,5,,\nreporter:counter: G,N,+2 \n", "", 7),
        (b"50%\rreporter:counter:G,N,1\r\nreporter:counter:G,N,2\rreporter:counter:G,N,4", "", 7),
        (b"reporter:counter:G,N, 1\nreporter:counter:G,N,1,1\nreporter:counter:G,N,2\n", "", 2),
        (b"reporter:counter:G,N,1\nsay:counter:G,N,2\n", "-D stream.stderr.reporter.prefix=say:", 2),
        (b"reporter:counter:G,N,1" + b" " * 2**18 + b"\nreporter:counter:G,N,2\n", "", 2),
    ],
    ids=["commas and blanks", "line ends", "malformed", "prefix", "long line"],
)
def test_stats_reads_reporter_lines_as_the_job_does(sh, stderr, options, counted):
    (sh.folder / "said").write_bytes(stderr)
    job = f"pipes-submit {options} -files said -input in -output out -mapper 'sh -c \"cat; cat said >&2\"'"
    assert b"\tG\n\t\tN=%d\n" % counted in sh(f"echo a >in; {job} --dump --job-dir job").err
    stats = json.loads(sh("pipes-inspect stats --json job/done/map-000000/dump").out)
    assert stats["counters"] == {"G": {"N": counted}}


def test_stats_like_the_job_ignores_the_counters_of_a_reducer_with_no_input(sh):
    reducer = "'sh -c \"cat; echo reporter:counter:G,N,1 >&2\"'"
    job = f"pipes-submit -input in -output out -mapper cat -reducer {reducer} -numReduceTasks 2 --dump --job-dir job"
    assert b"\tG\n\t\tN=1\n" in sh(f"echo a >in; {job}").err
    stats = json_lines(sh("pipes-inspect stats --json job/done/reduce-*/dump").out)
    assert [task["counters"] for task in stats] == [{"G": {"N": 1}}, {}]
