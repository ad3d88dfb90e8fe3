"""Who may read a job's folders and secrets."""

import re
from pathlib import Path

import pytest
from support.jobs import (
    JAVA,
    files_in,
    log_of,
    submit,
    write,
)

pytestmark = pytest.mark.usefixtures("unsorted_pairs")


def test_folders_secrets_and_dumps_are_private_whatever_the_umask(sh):
    body = 'stat -c %a "$HERE"/.out.pipes-* .. "$(printenv hadoop.pipes.shared.secret.location)" >"$HERE/modes"'
    body += '\ncp "$(printenv hadoop.pipes.shared.secret.location)" "$HERE/secret"\nexec "$EXAMPLES/wordcount"'
    write(sh, "p", f"#!/bin/bash\nHERE='{sh.folder}'\n{body}\n", 0o755)
    preserve = "-D mapreduce.pipes.commandfile.preserve=true"
    result = sh("umask 0; mkdir job; " + submit("-program p -reduces 0 --dump --job-dir job", f"{JAVA} {preserve}"))
    assert (sh.folder / "modes").read_text().split() == ["700", "700", "400"]
    assert sh("stat -c %a job job/attempts/*/dump out out/part-00000").out.split() == [b"700", b"600", b"777", b"666"]
    secret = (sh.folder / "secret").read_bytes()
    assert not any(secret in kept for kept in [result.err, *files_in(sh.folder / "job").values()])


def test_the_folder_of_a_failed_job_is_kept_private_and_named(sh):
    folder = re.search("The job folder is (.*)", log_of(sh("umask 0; " + submit("-mapper false"), status=1)))[1]
    assert list(Path(sh.env["TMPDIR"]).iterdir()) == [Path(folder)]
    assert Path(folder).stat().st_mode & 0o777 == 0o700
