"""A dump that has changed since it was recorded."""

import pytest
from support.jobs import log_of, write
from support.shell import SOURCE

WHOLE = (SOURCE / "tests/samples/streaming-2.dump").read_bytes()
VERBS = [
    "decode bad",
    "decode --json bad",
    "check bad",
    "stats bad",
    "diff good bad",
    "diff bad good",
    "redact bad -o redacted",
    "replay bad -- cat",
    "minimize bad -o small -- false",
]


def frames_of(dump):
    frames, at = [], 13
    while at < len(dump):
        frames.append(dump[at : at + 29 + int.from_bytes(dump[at + 9 : at + 13], "big")])
        at += len(frames[-1])
    return frames


HEADER, DOWN, *LATER = frames_of(WHOLE)
DAMAGED = {
    "a record": [HEADER, DOWN.replace(b"whale", b"whalf"), *LATER],
    "a length past the end": [HEADER, DOWN[:10] + b"\1" + DOWN[11:], *LATER],
    "the ending": [HEADER, DOWN, *LATER[:-1], LATER[-1].replace(b":0}", b":1}")],
    "a dropped frame": [HEADER, *LATER],
    "a repeated frame": [HEADER, DOWN, DOWN, *LATER],
    "swapped frames": [HEADER, LATER[0], DOWN, *LATER[1:]],
}


@pytest.mark.parametrize("frames", DAMAGED.values(), ids=DAMAGED)
def test_every_verb_names_the_damage_and_none_blames_the_program(sh, frames):
    write(sh, "good", WHOLE)
    write(sh, "bad", WHOLE[:13] + b"".join(frames))
    for verb in VERBS:
        log = log_of(sh(f"pipes-inspect {verb}", status=1))
        assert "bad is damaged at byte" in log and log.count("\n") == 1, verb


def test_what_comes_before_a_cut_is_still_played(sh):
    write(sh, "cut", WHOLE[:13] + HEADER + DOWN + LATER[0][:20])
    log = log_of(sh("pipes-inspect replay cut -- cat"))
    assert "cut short" in log and "finished 1 record" in log


def test_a_redacted_dump_has_checksums_even_if_the_original_had_none(sh):
    sh('pipes-inspect redact "$SOURCE/tests/samples/streaming-1.dump" -o new && pipes-inspect check new')
    assert "damaged" in log_of(sh("sed s/whale/whalf/ new | pipes-inspect check -", status=1))
