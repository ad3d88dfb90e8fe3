"""What the tests of the Slurm runner share, beside the fixtures of tests/conftest.py."""

import json
import os
import random
import subprocess
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pytest
from slurm_cluster import Cluster, running_cluster, what_is_lacking
from support.shell import Shell


@pytest.fixture(scope="session")
def session_cluster() -> Iterator[Cluster]:
    if lacking := what_is_lacking():
        (pytest.fail if os.environ.get("PIPES_CI") else pytest.skip)(f"the test cluster needs {lacking}")
    with running_cluster() as cluster:
        yield cluster


@pytest.fixture(autouse=True)
def cluster(session_cluster: Cluster) -> Cluster:
    session_cluster.make_idle()
    return session_cluster


@pytest.fixture(autouse=True)
def books(tmp_path: Path) -> None:
    """Twelve files of one size, so that map N reads in/NN."""
    (tmp_path / "in").mkdir()
    rng = random.Random(1)
    for number in range(12):
        lines = (f"w{rng.randrange(40):02} {rng.randrange(1000):03} f{number:02}\n" for _ in range(300))
        (tmp_path / f"in/{number:02}").write_text("".join(lines))


@pytest.fixture
def start_submitter(sh: Shell) -> Iterator[Callable[[str], subprocess.Popen[bytes]]]:
    """Starts a command that writes to the file `log`, and kills it if the test leaves it running."""
    started: list[subprocess.Popen[bytes]] = []

    def start_one(command: str) -> subprocess.Popen[bytes]:
        # Run in the background of a script, pytest would pass on that SIGINT is ignored.
        script = f"exec env --default-signal=INT {command} >log 2>&1"
        started.append(subprocess.Popen(["bash", "-c", script], cwd=sh.folder, env=sh.env))
        return started[-1]

    yield start_one
    for process in started:
        process.kill()
        process.wait()


def contents(folder: Path) -> dict[str, bytes]:
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def events(job: Path, kind: str) -> list[dict[str, Any]]:
    lines = (job / "events.jsonl").read_text().split("\n")[:-1]
    return [event for event in map(json.loads, filter(None, lines)) if event["event"] == kind]


def write_script(path: Path, body: str) -> None:
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
