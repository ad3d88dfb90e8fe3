"""A real Slurm with three nodes on this machine. It needs root, and Debian's slurm-wlm and munge."""

import ctypes
import os
import shutil
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

NODES = ("n1", "n2", "n3")
CLONE_NEWNET = 0x40000000

CONFIGURATION = """\
ClusterName=test
SlurmctldHost=localhost(127.0.0.1)
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket={0}/munge.sock,cred_expire=10
StateSaveLocation={0}/state
SlurmdSpoolDir={0}/%n
SlurmctldPidFile={0}/controller.pid
SlurmdPidFile={0}/%n.pid
SlurmctldLogFile={0}/controller.log
SlurmdLogFile={0}/%n.log
MailProg=/bin/true
ProctrackType=proctrack/linuxproc
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
KillWait=2
ReturnToService=2
SchedulerParameters=batch_sched_delay=0,sched_min_interval=0,sched_interval=1
NodeName=n[1-3] NodeHostname=localhost NodeAddr=127.0.0.1 Port=[17001-17003] CPUs=2 RealMemory=4000
PartitionName=main Nodes=ALL Default=YES State=UP
"""


def what_is_lacking() -> str | None:
    missing = [name for name in ("slurmctld", "slurmd", "munged", "ip") if not shutil.which(name)]
    return "root" if os.geteuid() != 0 else ", ".join(missing) or None


def wait_for(condition: Callable[[], object], seconds: float = 90) -> None:
    end = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > end:
            raise TimeoutError(f"waited {seconds} s in vain")
        time.sleep(0.05)


def output_of(*words: str) -> str:
    return subprocess.run(words, capture_output=True, text=True, timeout=60, check=False).stdout.strip()


class Cluster:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.daemons: dict[str, subprocess.Popen[bytes]] = {}

    def start(self, name: str) -> None:
        """Starts "munge", "controller" or a node."""
        files = (f"--{kind}-file={self.folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed"))
        command = {
            "munge": ["munged", "--foreground", f"--socket={self.folder}/munge.sock", "--origin=127.0.0.1", *files],
            "controller": ["slurmctld", "-D"],
        }.get(name, ["slurmd", "-D", "-N", name])
        with (self.folder / f"{name}.out").open("ab") as log:
            self.daemons[name] = subprocess.Popen(command, stdout=log, stderr=log, start_new_session=True)

    def stop(self, name: str, how: signal.Signals = signal.SIGTERM) -> None:
        daemon = self.daemons.pop(name)
        daemon.send_signal(how)
        with suppress(subprocess.TimeoutExpired):
            daemon.wait(10)
        daemon.kill()
        daemon.wait()

    def lose_node(self, node: str) -> None:
        """Its jobs run on. The controller is told at once what it would find out after SlurmdTimeout."""
        self.stop(node, signal.SIGKILL)
        subprocess.run(["scontrol", "update", f"NodeName={node}", "State=DOWN", "Reason=lost"], check=True)

    def queue(self, fields: str = "%i") -> list[str]:
        return output_of("squeue", "--noheader", "--array", f"--format={fields}").splitlines()

    def make_idle(self) -> None:
        """Starts whatever is not running, and cancels every job."""
        for name in ("controller", *NODES):
            if name not in self.daemons:
                self.start(name)
                wait_for(lambda: "is UP" in output_of("scontrol", "ping"))

        def is_idle() -> bool:
            if self.queue():
                output_of("scancel", "--partition=main")
                return False
            if output_of("sinfo", "--noheader", "--format=%D %T") == "3 idle":
                return True
            output_of("scontrol", "update", "NodeName=n[1-3]", "State=RESUME")
            return False

        wait_for(is_idle)


@contextmanager
def running_cluster() -> Iterator[Cluster]:
    """Moves this process for good into a network of its own, where Slurm's fixed ports clash with nothing."""
    if ctypes.CDLL(None, use_errno=True).unshare(CLONE_NEWNET) != 0:
        raise OSError(ctypes.get_errno(), "cannot make a network namespace")
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    # With no second address, Slurm cannot resolve even "127.0.0.1".
    subprocess.run(["ip", "address", "add", "127.0.0.2/8", "dev", "lo"], check=True)

    with tempfile.TemporaryDirectory(prefix="slurm-", dir="/tmp") as name:
        cluster = Cluster(Path(name))
        cluster.folder.chmod(0o755)
        for part in ("state", *NODES):
            (cluster.folder / part).mkdir()
        (cluster.folder / "slurm.conf").write_text(CONFIGURATION.format(name))
        os.environ["SLURM_CONF"] = f"{name}/slurm.conf"
        subprocess.run(["mungekey", "--create", f"--keyfile={name}/munge.key"], check=True)
        try:
            cluster.start("munge")
            wait_for((cluster.folder / "munge.sock").exists)
            cluster.make_idle()
            yield cluster
        finally:
            with suppress(TimeoutError):
                cluster.make_idle()  # Jobs would outlive their nodes.
            for daemon in reversed(list(cluster.daemons)):
                cluster.stop(daemon)
