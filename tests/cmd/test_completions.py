"""The completions, each tried in its own shell."""

import os
import pty
import select
import subprocess

import pytest

# Tab is pressed after the text, and then the line is run with the tool's name standing for `echo`.
LINES = [
    ("pipes-submit -numRed", "-numReduceTasks"),
    ("pipes-split --qui", "--quiet"),
    ("pipes-split -D mapreduce.task.timeo", "-D mapreduce.task.timeout="),
    ("pipes-split -Dmapreduce.task.timeo", "-Dmapreduce.task.timeout="),
    ("pipes-submit -partitioner org.apache.hadoop.mapred.lib.Key", "KeyFieldBasedPartitioner"),
    ("pipes-submit -input boo", "-input books.txt"),
    ("pipes-inspect dec", "decode"),
    ("pipes-inspect decode boo", "decode books.txt"),
    ("pipes-inspect decode --qui", "decode --quiet"),
]

SHELLS = {
    "bash": (["bash", "--norc", "-i"], 'source "$SOURCE/completions/pipes.bash"'),
    "zsh": (
        ["zsh", "-f", "-i"],
        'cp "$SOURCE/completions/pipes.zsh" _pipes; fpath+=$PWD; autoload compinit; compinit -u -D; bindkey -e',
    ),
}


def type_into(shell, command, lines):
    """Types each line into an interactive shell on a terminal, and waits for it to print done-N."""
    terminal, its_end = pty.openpty()
    with subprocess.Popen(
        command,
        cwd=shell.folder,
        env={**shell.env, "TERM": "dumb", "HOME": str(shell.folder)},
        stdin=its_end,
        stdout=its_end,
        stderr=its_end,
        start_new_session=True,
    ) as process:
        try:
            for number, line in enumerate(lines):
                os.write(terminal, f"{line}; echo done-$(({number}))\n".encode())
                seen = b""
                while f"done-{number}".encode() not in seen:
                    assert select.select([terminal], [], [], 30)[0], seen
                    seen += os.read(terminal, 4096)
        finally:
            process.kill()
            os.close(terminal)
            os.close(its_end)


@pytest.mark.parametrize("name", SHELLS)
def test_tab_completes_options_keys_classes_subcommands_and_files(sh, tmp_path, name):
    (tmp_path / "books.txt").touch()
    command, set_up = SHELLS[name]
    start_of_line, end_of_line = "\x01", "\x05"
    type_into(sh, command, [set_up, *(f"{typed}\t{start_of_line}echo {end_of_line} >>lines" for typed, _ in LINES)])
    lines = (tmp_path / "lines").read_text().splitlines()
    assert [line[-len(end) :] for line, (_, end) in zip(lines, LINES, strict=True)] == [end for _, end in LINES]


@pytest.mark.parametrize(("typed", "end"), LINES)
def test_fish_offers_the_same(sh, tmp_path, typed, end):
    (tmp_path / "books.txt").touch()
    script = f'source $SOURCE/completions/pipes.fish; complete -C "{typed}"'
    offers = sh(f"HOME=$TMPDIR fish --no-config -c '{script}'").out.decode().splitlines()
    assert offers[0].split("\t")[0].endswith(end.split()[-1])
