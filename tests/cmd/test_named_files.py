"""Each tool, when it writes a file by name."""

import errno

import pytest
from support.faults import failing
from support.jobs import files_in, log_of, submit

pytestmark = pytest.mark.usefixtures("unsorted_pairs")

DUMP = "pipes-child --input in --mapper cat --text --dump dump"
WRITERS = [
    "pipes-sort --text in/a.txt -o {}",
    submit("-mapper cat --overwrite --summary {}"),
    DUMP + " && pipes-inspect redact dump -o {}",
    submit("-mapper cat --job-dir job") + " && pipes-inspect job job --html {}",
]


@pytest.mark.parametrize("command", WRITERS)
def test_a_link_is_followed_and_a_descriptor_is_written_to(sh, command):
    sh("mkdir real; touch real/file; ln -s real/file link; echo old >other")
    sh(command.format("link") + " && test -L link && test -s real/file && rm -rf out job")
    sh("exec 3>other; ln other same; " + command.format("/dev/fd/3") + " && test -s same && test same -ef other")


def test_a_replaced_file_keeps_its_mode_and_a_fifo_stays(sh):
    sort = WRITERS[0]
    assert sh(f"touch f; chmod 664 f; umask 77; {sort.format('f')}; stat -c %a f").out == b"664\n"
    assert sh(f"mkfifo p; cat p & {sort.format('p')}; wait; test -p p").out == b"a\t2\nb\t1\n"


@pytest.mark.parametrize("rule", ["write:1:kill", "sync:1:kill", f"write:1:{errno.ENOSPC}", f"close:1:{errno.EIO}"])
def test_a_file_that_is_not_finished_leaves_no_trace(sh, rule):
    sh("echo old >f")
    before = files_in(sh.folder)
    assert sh(failing(WRITERS[0].format("f"), rule), status=None).status != 0
    assert files_in(sh.folder) == before


@pytest.mark.parametrize(
    "command",
    [
        submit("-mapper cat --summary in/a.txt"),
        submit("-mapper cat --junit link"),
        submit("-mapper missing -input absent --summary in/a.txt"),
        submit("-mapper m --summary m", "-files m"),
        submit("-mapper 'sh m' --junit m"),
        submit("-mapper cat --summary site.xml", "-conf site.xml"),
        "pipes-child --input in --mapper cat --text --conf site.xml --dump site.xml",
        "pipes-submit -input - -output out -mapper cat --summary in/a.txt <in/a.txt",
        "pipes-child --input in --mapper cat --text --dump link",
        "pipes-child --input in --mapper ./m --text --dump m",
        "pipes-reduce --reducer cat --dump m m",
        "pipes-reduce --reducer cat --dump m <m",
        "pipes-inspect redact dump -o dump",
        "pipes-inspect redact - -o dump <dump",
        "pipes-inspect replay dump --dump m -- ./m",
        "pipes-inspect minimize dump -o dump -- false",
        "pipes-inspect tap --dump m -- ./m",
        "pipes-inspect job job --html job/events.jsonl",
    ],
)
def test_no_tool_writes_over_its_own_input(sh, command):
    sh(f"echo cat >m; chmod +x m; ln -s in/a.txt link; echo '<configuration/>' >site.xml; {DUMP}")
    if "job" in command:
        sh(submit("-mapper cat --job-dir job"))
    before = files_in(sh.folder)
    assert "is both the input and the output" in log_of(sh(f"! {command}"))
    assert files_in(sh.folder) == before
