"""A private sshd, and a private Slurm, both on loopback.

    PYTHONPATH=tests python3 -m rig.launchers NODE... -- COMMAND...

runs a command beside a Slurm that has these nodes, and then stops that.
"""
import contextlib
import getpass
import os
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Iterator, Sequence

from rig.null_device import free_port, server
from rig.product import run


@contextlib.contextmanager
def sshd(folder: Path) -> Iterator[list[str]]:
    """Gives the options with which ssh logs in to it as this user."""
    port = free_port()
    for key in ("host", "user"):
        run("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
    (folder / "sshd_config").write_text(
        f"ListenAddress 127.0.0.1:{port}\nHostKey {folder}/host\nPidFile none\nStrictModes no\n"
        f"AuthorizedKeysFile {folder}/user.pub\nPasswordAuthentication no\n"
        "KbdInteractiveAuthentication no\nUsePAM no\n")
    (folder / "known").write_text(f"[127.0.0.1]:{port} " + (folder / "host.pub").read_text())
    (folder / "ssh_config").write_text(
        f"HostName 127.0.0.1\nPort {port}\nIdentityFile {folder}/user\n"
        f"UserKnownHostsFile {folder}/known\n"
        # What people put there for their own logins.
        "RequestTTY force\nRemoteCommand exec tmux\n")
    if os.geteuid() == 0:
        Path("/run/sshd").mkdir(exist_ok=True)  # root's sshd confines its children there
    with server(port, "/usr/sbin/sshd", "-D", "-e", "-f", folder / "sshd_config", env={}):
        yield [f"-F{folder}/ssh_config"]


def end_steps(folder: Path) -> None:
    """A slurmstepd that could not report its end outlives its daemons. Ours log to the folder."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "comm").read_text() == "slurmstepd\n" and any(
                    file.readlink().parent == folder for file in (process / "fd").iterdir()):
                os.kill(int(process.name), signal.SIGKILL)


@contextlib.contextmanager
def slurm(folder: Path, nodes: Sequence[str] = ("node1",),
          settings: str = "") -> Iterator[dict[str, str]]:
    """Gives the environment in which srun finds it. folder/NODE.slurmd has a daemon's id."""
    user, here = getpass.getuser(), os.uname().nodename.split(".")[0]
    ports: set[int] = set()
    while len(ports) < len(nodes) + 1:
        ports.add(free_port())
    controller = ports.pop()
    node_lines = "\n".join(
        f"NodeName={node} NodeHostname={here} NodeAddr=127.0.0.1 Port={port} CPUs=8"
        for node, port in zip(nodes, ports))
    (folder / "key").write_bytes(os.urandom(128))
    (folder / "key").chmod(0o600)
    (folder / "slurm.conf").write_text(f"""ClusterName=test
SlurmctldHost={here}(127.0.0.1)
SlurmctldPort={controller}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool-%n
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/%n.slurmd
SlurmctldLogFile={folder}/controller.log
SlurmdLogFile={folder}/%n.log
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
{settings}
{node_lines}
PartitionName=all Nodes=ALL Default=YES
""")
    environment = {"SLURM_CONF": str(folder / "slurm.conf")}
    daemons = [["/usr/sbin/munged", "-F", "-f", f"--key-file={folder}/key",
                f"--socket={folder}/munge", f"--pid-file={folder}/munge.pid",
                f"--seed-file={folder}/seed"],
               ["/usr/sbin/slurmctld", "-D"],
               *(["/usr/sbin/slurmd", "-D", "-N", node] for node in nodes)]
    with contextlib.ExitStack() as running, open(folder / "log", "w") as log:
        running.callback(end_steps, folder)
        for words in daemons:
            daemon = running.enter_context(
                subprocess.Popen(words, env={**os.environ, **environment}, stdout=log, stderr=log))
            running.callback(daemon.terminate)
            running.callback(daemon.send_signal, signal.SIGCONT)
            time.sleep(0 if "-N" in words else 1)
        deadline = time.monotonic() + 60
        while run("sinfo", "-h", "-o", "%t", env=environment).out != "idle\n":
            assert time.monotonic() < deadline, (folder / "log").read_text()[-2000:]
            time.sleep(0.5)
        yield environment
        # A step that cannot report its end to the daemons would stay behind.
        deadline = time.monotonic() + 60
        while run("squeue", "-h", env=environment).out:
            assert time.monotonic() < deadline, "a job was left in the queue"
            time.sleep(0.5)


def main() -> int:
    split = sys.argv.index("--")
    with tempfile.TemporaryDirectory() as folder, slurm(Path(folder), sys.argv[1:split]) as cluster:
        return subprocess.call(sys.argv[split + 1:], env={**os.environ, **cluster})


if __name__ == "__main__":
    sys.exit(main())
