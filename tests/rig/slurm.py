"""A real slurmctld with no compute nodes, to see what it makes of a topology.conf."""
import getpass
import os
import re
import socket
import subprocess
from pathlib import Path

from .null_device import free_port
from .product import PATH, run
from .subnet import wait_until


def expanded(hosts: str, environment: dict[str, str]) -> set[str]:
    return set(run("scontrol", "show", "hostnames", hosts, env=environment).out.split())


def loaded_topology(folder: Path, topology: str,
                    hosts: set[str]) -> dict[str, tuple[int, set[str]]]:
    """The level of each switch, and the hosts below it. Any complaint about the file fails."""
    (folder / "topology.conf").write_text(topology)
    # slurmctld neither looks up nor calls a FUTURE node.
    (folder / "slurm.conf").write_text(f"""ClusterName=test
SlurmctldHost={socket.gethostname().split(".")[0]}(127.0.0.1)
SlurmctldPort={free_port()}
SlurmUser={getpass.getuser()}
AuthType=auth/none
CredType=cred/none
CommunicationParameters=NoCtldInAddrAny
StateSaveLocation={folder}
SlurmctldPidFile={folder}/pid
MailProg=/bin/true
TopologyPlugin=topology/tree
NodeName={",".join(sorted(hosts))} State=FUTURE
PartitionName=all Nodes=ALL
""")
    environment = {"SLURM_CONF": str(folder / "slurm.conf")}
    with open(folder / "log", "w") as log, subprocess.Popen(
            ["slurmctld", "-D", "-c"], env={**os.environ, "PATH": PATH, **environment},
            stdout=log, stderr=log) as daemon:
        def ready() -> bool:
            assert daemon.poll() is None, (folder / "log").read_text()
            return "Running as primary" in (folder / "log").read_text()
        try:
            wait_until(ready, "slurmctld")
            shown = run("scontrol", "show", "topology", env=environment).out
        finally:
            daemon.kill()
    complaints = re.findall(r"(?i)^.*(?:error|warning|TOPOLOGY:).*(?:switch|topology).*",
                            (folder / "log").read_text(), re.MULTILINE)
    assert not complaints
    return {name: (int(level), expanded(below, environment)) for name, level, below
            in re.findall(r"SwitchName=(\S+) Level=(\d+) .*?Nodes=(\S+)", shown)}
