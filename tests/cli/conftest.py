"""Fixtures for tests that run the built tools as a user would. PIPES_BUILD names the build folder."""

import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

SOURCE = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("PIPES_BUILD", SOURCE / "build")).resolve()


@dataclass
class Result:
    status: int
    out: bytes
    err: bytes


@dataclass
class Shell:
    """Runs bash in `folder`, with the tools on PATH and $EXAMPLES, $PROGRAMS and $SOURCE set."""

    folder: Path
    env: dict[str, str]

    def __call__(self, script: str, stdin: bytes = b"", status: int | None = 0, timeout: float = 60) -> Result:
        """Fails the test unless the script ends with `status`; None accepts any."""
        pipe = subprocess.PIPE
        with subprocess.Popen(
            ["bash", "-c", script],
            cwd=self.folder,
            env=self.env,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            start_new_session=True,
        ) as process:
            try:
                out, err = process.communicate(stdin, timeout)
            except subprocess.TimeoutExpired:
                os.killpg(process.pid, signal.SIGKILL)
                raise
        assert status in (None, process.returncode), f"status {process.returncode}:\n{err.decode(errors='replace')}"
        return Result(process.returncode, out, err)


@pytest.fixture(scope="session")
def source() -> Path:
    return SOURCE


@pytest.fixture(scope="session")
def build() -> Path:
    return BUILD


@pytest.fixture(scope="session")
def examples() -> Path:
    return BUILD / "examples"


@pytest.fixture(scope="session")
def programs() -> Path:
    return BUILD / "programs"


@pytest.fixture(autouse=True)
def tools_on_path(monkeypatch: pytest.MonkeyPatch) -> None:
    """Also keeps a Hadoop that is installed on this machine out of the tests."""
    monkeypatch.setenv("PATH", f"{BUILD / 'bin'}:{os.environ['PATH']}")
    for name in ("HADOOP_HOME", "HADOOP_CONF_DIR", "HADOOP_PREFIX", "PIPES_STAND_IN_ROOT", "PIPES_STAND_IN_OPTIONS"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture
def sh(
    tmp_path: Path, tmp_path_factory: pytest.TempPathFactory, examples: Path, programs: Path, tools_on_path: None
) -> Shell:
    """A shell in tmp_path. Its TMPDIR is another new folder, so failed jobs leave nothing in /tmp."""
    folders = {"EXAMPLES": examples, "PROGRAMS": programs, "SOURCE": SOURCE, "TMPDIR": tmp_path_factory.mktemp("tmp")}
    return Shell(tmp_path, {**os.environ, "LC_ALL": "C.UTF-8", **{name: str(path) for name, path in folders.items()}})
