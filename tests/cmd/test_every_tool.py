"""What all the tools have in common."""

import re
from pathlib import Path

import pytest

TOOLS = sorted(folder.name for folder in Path(__file__).parents[2].glob("cmd/pipes-*"))


@pytest.mark.parametrize("tool", TOOLS)
def test_help_leads_with_an_example_and_fits_two_screens(sh, tool):
    result = sh(f"{tool} --help")
    lines = result.out.decode().splitlines()
    assert lines[0].startswith(f"{tool}: ")
    assert tool in "".join(lines[1 : [line[:6] for line in lines].index("Usage:")])
    assert len(lines) <= 100
    assert max(map(len, lines)) <= 120
    assert result.err == b""


@pytest.mark.parametrize("tool", TOOLS)
def test_no_library_is_loaded_that_has_been_linked_in(sh, build, tool):
    """Loading them is a third of a small job."""
    if not (build / "lib/libstatic-fmt.a").exists():
        pytest.skip("this build links the shared libraries")
    linked = re.findall(r"(?m)^STATIC_(.*):FILEPATH=/", (build / "CMakeCache.txt").read_text())
    loaded = sh(f"ldd {build}/bin/{tool}").out.decode()
    assert [name for name in [*linked, "fmt", "stdc++"] if f"lib{name}.so" in loaded] == []


@pytest.mark.parametrize("tool", TOOLS)
def test_version_is_one_line(sh, tool):
    assert re.fullmatch(rf"{tool} \d+\.\d+\.\d+\n", sh(f"{tool} --version").out.decode())


@pytest.mark.parametrize(
    "line",
    ["pipes-sort --from tape --frobnicate", "pipes-inspect job", "pipes-child --task x", "pipes-submit --runner x"],
)
def test_help_and_version_work_on_a_line_with_mistakes(sh, line):
    assert b"\nUsage: " in sh(f"{line} --help").out
    assert sh(f"{line} --version --help").out == sh(f"{line.split()[0]} --version").out


@pytest.mark.parametrize("tool", TOOLS)
def test_a_mistyped_option_gets_the_nearest_and_stays_text(sh, tool):
    result = sh(f"{tool} --quiet$'\\e'", status=1 if tool == "pipes-submit" else 2)
    assert result.err.startswith(f"{tool}: ".encode())
    assert b"did you mean --quiet?" in result.err
    assert b"\x1b" not in result.err


@pytest.mark.parametrize("tool", TOOLS)
def test_a_reader_that_has_gone_ends_it_quietly_but_a_full_disk_does_not(sh, tool):
    gone = "mkfifo pipe; exec 3<>pipe 4>pipe 3>&-; "
    assert sh(gone + f"{tool} --help >&4").err == b""
    for redirection in (">/dev/full", ">&-"):
        result = sh(f"{tool} --help {redirection}", status=None)
        assert result.status != 0
        assert b"cannot write standard output" in result.err


@pytest.mark.parametrize("tool", TOOLS)
def test_each_option_is_on_its_page(sh, source, tool):
    """Those of Hadoop's flags that --help leaves out are in pipes-compatibility(7), which has its own test."""
    rows = [line.split("\t") for line in sh(f"{tool} --option-table").out.decode().splitlines()]
    options = {row[2].split(",")[-1] for row in rows if row[0] == "option" and row[4]}
    assert options - set(re.findall(r"-[\w-]+", (source / f"man/{tool}.1.md").read_text())) == set()
