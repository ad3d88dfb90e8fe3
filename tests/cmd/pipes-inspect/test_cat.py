"""pipes-inspect cat."""

import pytest
from support.wire import DUMPS, dump, json_lines

DATA = DUMPS.with_name("conformance") / "data"
STREAM = "printf 'b\\t1\\na\\t\\xff\\e\\n' >in; pipes-child --input in --mapper cat"


@pytest.mark.parametrize("path", [*sorted(DATA.glob("*.seq")), DATA / "pairs.typedbytes", DATA / "lines.gz"], ids=str)
def test_hadoops_files_are_spelt_as_java_spells_them(sh, path):
    expected = path.with_name(path.name + ".txt").read_bytes()
    if "null" in path.name:  # As in a part file, a NullWritable leaves nothing.
        expected = expected.replace(b"(null)\t", b"").replace(b"\t(null)", b"")
    assert sh(f"pipes-inspect cat {path}").out == expected


@pytest.mark.parametrize(("name", "options"), [("plain", ""), ("deflate", "-D mapreduce.map.output.compress=true")])
def test_a_maps_output_file_is_known_by_its_index(sh, name, options):
    out = sh(f"pipes-inspect cat --partitions {options} {DATA}/map-{name}.out").out
    assert out == (DATA / f"map-{name}.out.txt").read_bytes()


def test_streams_and_runs(sh):
    assert sh(f"{STREAM} | pipes-inspect cat").out == b"b\t1\na\t\xff\x1b\n"
    assert sh(f"{STREAM} | pipes-sort -o run && pipes-inspect cat run run").out == b"a\t\xff\x1b\nb\t1\n" * 2
    assert json_lines(sh(f"{STREAM} | pipes-inspect cat --json").out) == [
        {"task": 0, "key": "b", "value": "1"},
        {"task": 0, "key": "a", "value": {"base64": "/xs="}},
    ]


def test_a_terminal_gets_escapes(sh):
    assert sh(f"{STREAM} >s; script -qec 'pipes-inspect cat s' /dev/null").out == b"b\t1\r\na\t\\xff\\x1b\r\n"


def test_json_has_numbers_where_it_can(sh):
    def values(name):
        return [it for line in json_lines(sh(f"pipes-inspect cat --json {DATA}/{name}").out) for it in line.values()]

    assert values("int-long.seq") == [int(word) for word in (DATA / "int-long.seq.txt").read_text().split()]
    assert {"NaN", "-Infinity", 0.0} <= set(values("float-double.seq"))
    assert values("null-text.seq")[0] is None and isinstance(values("boolean-byte.seq")[0], bool)


def test_what_is_whole_is_printed_before_the_error(sh):
    result = sh(f"{STREAM} | head -c -3 | pipes-inspect cat", status=1)
    assert result.out.startswith(b"b\t1\n") and b"cut short" in result.err
    result = sh("pipes-inspect cat --from rawbytes", b"\0\0\0\1k\0\0\0\1v\0\0", status=1)
    assert result.out == b"6b\t76\n" and b"standard input: bad rawbytes in the pair at byte 10" in result.err


@pytest.mark.parametrize(("content", "advice"), [(b"", b"--from text"), (dump(), b"pipes-inspect decode")])
def test_what_holds_no_records_is_refused_with_advice(sh, content, advice):
    assert advice in sh("pipes-inspect cat", content, status=1).err


def test_a_jobs_own_run_is_read_though_it_has_an_index(sh):
    sh("printf 'b\\t1\\na\\t2\\n' >in; pipes-submit -input in -output out -mapper cat -numReduceTasks 2 --job-dir job")
    assert (sh.folder / "job/done/map-000000/run.index").exists()
    assert sh("pipes-inspect cat --partitions job/done/map-000000/run").out == b"0\ta\t2\n1\tb\t1\n"
