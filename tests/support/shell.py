"""Runs the built tools as a user would. PIPES_BUILD names the build folder."""

import os
import signal
import subprocess
from dataclasses import dataclass
from pathlib import Path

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
