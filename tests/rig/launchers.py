"""A private sshd, and a private one-node Slurm, both on loopback."""
import contextlib
import getpass
import os
import subprocess
import time
from pathlib import Path
from typing import Iterator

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


@contextlib.contextmanager
def slurm(folder: Path) -> Iterator[dict[str, str]]:
    """Gives the environment in which srun finds it. Its node is called node1."""
    controller, node, user = free_port(), free_port(), getpass.getuser()
    (folder / "key").write_bytes(os.urandom(128))
    (folder / "key").chmod(0o600)
    (folder / "slurm.conf").write_text(f"""ClusterName=test
SlurmctldHost={os.uname().nodename.split(".")[0]}(127.0.0.1)
SlurmctldPort={controller}
SlurmdPort={node}
SlurmUser={user}
SlurmdUser={user}
AuthInfo=socket={folder}/munge
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/controller.pid
SlurmdPidFile={folder}/node.pid
SlurmctldLogFile={folder}/controller.log
SlurmdLogFile={folder}/node.log
ProctrackType=proctrack/pgid
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SlurmdParameters=config_overrides
NodeName=node1 NodeHostname={os.uname().nodename.split(".")[0]} NodeAddr=127.0.0.1 CPUs=8
PartitionName=all Nodes=node1 Default=YES
""")
    environment = {"SLURM_CONF": str(folder / "slurm.conf")}
    daemons = [["/usr/sbin/munged", "-F", "-f", f"--key-file={folder}/key",
                f"--socket={folder}/munge", f"--pid-file={folder}/munge.pid",
                f"--seed-file={folder}/seed"],
               ["/usr/sbin/slurmctld", "-D"], ["/usr/sbin/slurmd", "-D", "-N", "node1"]]
    with contextlib.ExitStack() as running, open(folder / "log", "w") as log:
        for words in daemons:
            daemon = running.enter_context(
                subprocess.Popen(words, env={**os.environ, **environment}, stdout=log, stderr=log))
            running.callback(daemon.terminate)
            time.sleep(1)
        deadline = time.monotonic() + 60
        while "idle\n" not in run("sinfo", "-h", "-o", "%t", env=environment).out:
            assert time.monotonic() < deadline, (folder / "log").read_text()[-2000:]
            time.sleep(0.5)
        yield environment
        # A step that cannot report its end to the daemons would stay behind.
        deadline = time.monotonic() + 60
        while run("squeue", "-h", env=environment).out:
            assert time.monotonic() < deadline, "a job was left in the queue"
            time.sleep(0.5)
