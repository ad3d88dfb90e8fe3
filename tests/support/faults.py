"""Makes the tools' file system calls fail, through tests/sweep/fail_calls.cc."""

import functools
import os
import shlex
import subprocess

import pytest

from support.shell import BUILD

INJECTOR = os.environ.get("PIPES_INJECTOR", str(BUILD / "tests/fail-calls"))


@functools.cache
def can_inject() -> bool:
    return subprocess.run([INJECTOR, "/", "/dev/null", "--", "true"], check=False).returncode == 0


def failing(command: str, *rules: str, log: str = "/dev/null") -> str:
    """The shell command that runs `command` under rules such as "rename:2+:5", for the files of its folder."""
    if not can_inject():
        (pytest.fail if "PIPES_CI" in os.environ else pytest.skip)("failing calls needs seccomp of Linux 5.5 or later")
    return f'{shlex.quote(INJECTOR)} "$(pwd -P)" {log} {" ".join(rules)} -- bash -c {shlex.quote(command)}'
