"""pipes-inspect decode and encode."""

import base64
import random
import struct
import subprocess

import pytest
from support.wire import DUMPS, OUTPUT, PROGRESS, SAMPLES, dump, frame, json_lines, map_task, message, uplink

PAIRS = sorted(path.stem for path in DUMPS.glob("*.down"))
RECORDINGS = {name: f"{DUMPS}/{name}.down {DUMPS}/{name}.up" for name in PAIRS}
RECORDINGS |= {"downlink": f"{DUMPS}/downlink.data", "task": f"{DUMPS}/task.pcap"}


def as_latin_1(value):
    """Our JSON as the recorded decodings spell it, with a character for each byte."""
    if isinstance(value, list):
        return [as_latin_1(item) for item in value]
    if isinstance(value, dict) and "base64" in value:
        return base64.b64decode(value["base64"]).decode("latin-1")
    if isinstance(value, dict):
        return {name: as_latin_1(item) for name, item in value.items()}
    return value.encode().decode("latin-1") if isinstance(value, str) else value


def decodes_as_recorded(sh, files, name):
    ours = as_latin_1(json_lines(sh(f"pipes-inspect decode --json {files}").out))
    return ours == json_lines((DUMPS / f"{name}.jsonl").read_bytes())


@pytest.mark.parametrize("name", RECORDINGS)
def test_recorded_traffic_decodes_to_its_independent_decoding(sh, name):
    assert decodes_as_recorded(sh, RECORDINGS[name], name)


@pytest.mark.parametrize("path", [path for glob in ("*.down", "*.up", "*.data") for path in sorted(DUMPS.glob(glob))])
def test_a_raw_direction_encodes_back_byte_for_byte(sh, path):
    assert sh(f"pipes-inspect decode --json {path} | pipes-inspect encode").out == path.read_bytes()


def test_binary_fields_and_a_progress_that_is_no_number_encode_back(sh):
    raw = uplink(message(OUTPUT, bytes(range(256)), b""), bytes([PROGRESS]) + struct.pack(">f", float("nan")))
    assert sh("pipes-inspect decode --json - | pipes-inspect encode", raw).out == raw


def test_jq_can_edit_a_conversation(sh):
    edit = """jq -c 'select(.value != "b") | if .value == "c" then .value = "changed" else . end'"""
    script = f"pipes-inspect decode --json - | {edit} | pipes-inspect encode | pipes-inspect decode --type map_item -"
    lines = sh(script, map_task([b"a", b"b", b"c"])).out.splitlines()
    assert [line.split()[-2:] for line in lines] == [[b"key=0", b'value="a"'], [b"key=2", b'value="changed"']]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"type":"OUTPUT","key":"k"}', b'there is no "value"'),
        (b'{"type":"OUTPTU"}', b"OUTPTU"),
        (b'{"type":"INCREMENT_COUNTER","id":1.5,"amount":1}', b'a 64-bit integer for "id"'),
        (b'{"type":"CLOSE"}', b"choose one with --direction"),
        (b"DONE", b"JSON object"),
    ],
)
def test_encode_names_the_line_that_it_cannot_take(sh, line, cause):
    result = sh("pipes-inspect encode", b'{"type":"DONE"}\n' + line, status=1)
    assert b"line 2 of standard input" in result.err and cause in result.err


def test_text_shows_what_splits_and_keys_mean_and_folds_the_settings(sh):
    lines = sh(f"pipes-inspect decode {DUMPS}/task.pcap").out.decode().splitlines()
    assert [line[30:] for line in lines if "MAP" in line] == [
        "RUN_MAP             split=file:/tmp/job/pc/in/a.txt:0+54 reducers=0 piped_input=1",
        'MAP_ITEM            key=0 value="the quick brown fox"',
        'MAP_ITEM            key=20 value="jumps over the lazy dog"',
        'MAP_ITEM            key=44 value="the café"',
    ]
    assert len(lines) == 32 and any(line.endswith(" settings") for line in lines)


def test_bytes_that_would_drive_a_terminal_are_escaped(sh):
    evil = b'\x1b]0;x\x07\xff\n"'
    recording = dump(
        frame("D", map_task([evil], {"k\x1b": "\x1b"})), frame("E", evil), command=["\x1b"], attempt="\x1b"
    )
    out = sh("pipes-inspect decode --settings -", recording).out
    assert b'value="\\x1b]0;x\\x07\\xff\\n\\""' in out and b"\x1b" not in out


def test_colour_is_only_for_a_terminal(sh):
    command = f"pipes-inspect decode {DUMPS}/map-fails.up"
    assert b"\x1b[" in sh(f"NO_COLOR= script -qec '{command}' /dev/null").out
    assert b"\x1b[" not in sh(f"NO_COLOR=1 script -qec '{command}' /dev/null; {command}").out


@pytest.mark.parametrize(
    ("options", "types"),
    [
        ("--type done,CLOSE", ["CLOSE", "DONE"]),
        ("--grep 'qu.ck'", ["MAP_ITEM", "OUTPUT"]),
        ("--grep 'qu.ck' --direction up", ["OUTPUT"]),
        ("--grep '^44$' --type MAP_ITEM", ["MAP_ITEM"]),
    ],
)
def test_filters(sh, options, types):
    out = sh(f"pipes-inspect decode --json {options} {DUMPS}/task.pcap").out
    assert [line["type"] for line in json_lines(out)] == types


def test_text_masks_secret_settings_unless_asked(sh):
    settings = {"fs.s3a.secret.key": "hunter22", "url": "db://me:tiger99@host", "opts": "-Dx=hunter22", "colour": "red"}
    task = map_task([], settings)
    masked = sh("pipes-inspect decode --settings -", task).out
    assert b"colour=red" in masked and b"hunter22" not in masked and b"tiger99" not in masked
    assert sh("pipes-inspect decode --grep hunter -", task).out == b""
    assert b"key=hunter22" in sh("pipes-inspect decode --settings --show-secrets -", task).out


@pytest.mark.parametrize("framing", ["rawbytes", "typedbytes"])
def test_a_binary_streaming_pipe_is_cut_into_pairs_that_encode_back(sh, framing):
    raw = {"rawbytes": b"\0\0\0\1k\0\0\0\0", "typedbytes": b"\7\0\0\0\1k\3\0\0\0\x2a"}[framing] * 2
    frames = [frame("D", bytes([byte])) for byte in raw]
    recording = dump(*frames, protocol="streaming", settings=[["stream.map.input", framing]])
    value = b'""' if framing == "rawbytes" else b"42"
    assert sh("pipes-inspect decode -", recording).out.count(b'key="k" value=' + value) == 2
    assert sh("pipes-inspect decode --json - | pipes-inspect encode", recording).out == raw


def test_it_follows_a_growing_dump_until_the_task_ends(tmp_path):
    whole = dump(frame("E", b"first\n"), frame("E", b"second\n"))
    cut = whole.index(b"second") + 2
    with (tmp_path / "dump").open("wb", buffering=0) as file:
        file.write(whole[:cut])
        command = ["timeout", "30", "pipes-inspect", "decode", "-f", "--direction", "stderr", file.name]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as follower:
            assert b'"first"' in follower.stdout.readline()
            file.write(whole[cut:])
            assert b'"second"' in follower.stdout.read()
    assert follower.returncode == 0


def test_a_recording_larger_than_its_memory_is_read(sh, tmp_path):
    (tmp_path / "piece").write_bytes(message(OUTPUT, b"k", b"v" * 1000) * 4000)
    script = (
        "{ for _ in {1..50}; do cat piece; done; printf 6; } | command time -f %M pipes-inspect decode --type DONE -"
    )
    result = sh(script)
    assert b" 201200000 DONE" in result.out
    assert int(result.err) < 100_000


def packets_of(capture):
    at = 24
    while at < len(capture):
        end = at + 16 + struct.unpack_from("<I", capture, at + 8)[0]
        yield capture[at:end]
        at = end


CAPTURE = (DUMPS / "task.pcap").read_bytes()
PACKETS = list(packets_of(CAPTURE))


def test_packets_that_repeat_or_come_late_are_put_in_order(sh, tmp_path):
    start = next(at for at, packet in enumerate(PACKETS) if b"73fAH+M4" in packet) + 1
    rest = PACKETS[start:] * 2
    random.Random(1).shuffle(rest)
    (tmp_path / "mixed").write_bytes(CAPTURE[:24] + b"".join(PACKETS[:start] + rest))
    assert decodes_as_recorded(sh, "mixed", "task")


def test_pcapng_is_read_too(sh, tmp_path):
    def block(kind, body):
        body += bytes(-len(body) % 4)
        return struct.pack("<II", kind, len(body) + 12) + body + struct.pack("<I", len(body) + 12)

    blocks = [block(0x0A0D0D0A, struct.pack("<IHHq", 0x1A2B3C4D, 1, 0, -1)), block(1, struct.pack("<HHI", 1, 0, 0))]
    blocks += [block(6, struct.pack("<III", 0, 0, at) + packet[8:]) for at, packet in enumerate(PACKETS)]
    (tmp_path / "ng").write_bytes(b"".join(blocks))
    assert decodes_as_recorded(sh, "ng", "task")


@pytest.mark.parametrize(
    ("options", "content", "cause"),
    [
        ("", b"", b"is empty"),
        ("", b"hello", b"is not a dump, a packet capture or raw Pipes traffic"),
        ("", b"pipes-dump 3\n", b"version 3"),
        ("", dump(b"?" * 13), b"is damaged at byte"),
        ("", uplink(b"\x63"), b"byte 30 of the uplink: an unknown message code (99)"),
        ("", uplink(b"\x32\xff"), b"a negative length"),
        ("", uplink()[:9], b"cut short inside AUTHENTICATION_RESP"),
        ("", CAPTURE[:-9], b"cut short or damaged"),
        ("", CAPTURE[:24] + b"".join(it for it in PACKETS if b"yarn.log-aggregation.file-f" not in it), b"dropped"),
        ("--port 1", CAPTURE, b"no start of a Pipes task on port 1"),
    ],
    ids=lambda value: str(value)[:24],
)
def test_bad_input_gets_one_line_that_names_the_cause(sh, options, content, cause):
    result = sh(f"pipes-inspect decode {options} -", content, status=1)
    assert cause in result.err and result.err.count(b"\n") == 1


@pytest.mark.parametrize("sample", sorted(SAMPLES.glob("*.dump")), ids=lambda path: path.name)
def test_a_sample_dump_is_still_read(sh, sample):
    lines = json_lines(sh(f"pipes-inspect decode --json {sample}").out)
    assert any("whale" in str(line) for line in lines if line["dir"] == "down")
    assert any("whale" in str(line) for line in lines if line["dir"] == "up")
    assert lines[-1] == {"dir": "end", "type": "END", "exit_code": 0}


@pytest.mark.parametrize("pattern", [r"\<cat\>", r"[\d]", r"^a+?$", r"^a++a$", r"^a{,2}$", r"[[=a=]]t"])
def test_grep_takes_a_pattern_as_grep_e_does_and_not_as_perl_would(sh, pattern):
    lines = "a cat\n<cat>\nconcat\n7\nd\n\naa\n"
    (sh.folder / "lines").write_text(lines)
    (sh.folder / "dump").write_bytes(dump(frame("U", lines.encode()), protocol="streaming"))
    found = json_lines(sh(f"pipes-inspect decode --json --type line --grep '{pattern}' dump").out)
    assert [line["text"] for line in found] == sh(f"grep -E '{pattern}' lines").out.decode().splitlines()
