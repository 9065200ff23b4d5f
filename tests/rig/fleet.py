"""A coordinator of many agents on null devices, by way of tests/tools/drive_agents.cpp."""
import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any, Iterator, Mapping, Sequence

from rig.null_device import NULL_DEVICE
from rig.product import BUILD, IBWARDEN


class CannotStart(Exception):
    pass


def agent_program(folder: Path, before: str = "") -> Path:
    """Leaves its process id in folder/HOST.pid, and runs the shell's commands first."""
    path = folder / "it's an $agent"
    path.write_text(f"""#!/bin/sh
host=${{SLURMD_NODENAME:-$FLEET_HOST}}
echo $$ >{shlex.quote(str(folder))}/$host.pid
{before}
LD_PRELOAD={NULL_DEVICE["LD_PRELOAD"]} exec {IBWARDEN} "$@"
""")
    path.chmod(0o755)
    return path


def stand_in(folder: Path, name: str, script: str) -> dict[str, str]:
    """Gives the environment in which a shell script takes a program's place."""
    (folder / name).write_text("#!/bin/sh\n" + script)
    (folder / name).chmod(0o755)
    return {"PATH": f"{folder}:{os.environ['PATH']}"}


def stand_in_ssh(folder: Path) -> dict[str, str]:
    return stand_in(folder, "ssh", 'while [ "$1" != -- ]; do shift; done\n'
                                   'FLEET_HOST=$2 exec sh -c "$3"\n')


def stand_in_slurm(folder: Path, sinfo: str = "", squeue: str = "") -> dict[str, str]:
    """Its sinfo and squeue print these lines. Its srun adds its words to folder/steps."""
    for name, lines in (("sinfo", sinfo), ("squeue", squeue)):
        stand_in(folder, name, f"echo {shlex.quote(lines)}\n")
    srun = shlex.join([sys.executable, str(Path(__file__).with_name("stand_in_srun.py"))])
    return stand_in(folder, "srun", f'echo "$@" >>{shlex.quote(str(folder))}/steps\n'
                                    f'exec {srun} "$@"\n')


def job(senders: Sequence[int], receiver: int, partition: int | None = None) -> dict[str, Any]:
    return {"senders": list(senders), "receiver": receiver, "partition": partition}


class Fleet:
    def __init__(self, process: "subprocess.Popen[str]", folder: Path) -> None:
        self.process = process
        self.folder = folder
        self.adapters: list[str] = []
        self.dead: list[str] = []
        self.absentees: dict[str, str] = {}

    def tell(self, **order: Any) -> None:
        assert self.process.stdin
        print(json.dumps(order), file=self.process.stdin, flush=True)

    def hear(self) -> Any:
        assert self.process.stdout
        line = self.process.stdout.readline()
        if not line:
            raise CannotStart(self.log())
        state = json.loads(line)
        self.adapters, self.dead = state["adapters"], state["dead"]
        self.absentees = state["absentees"]
        return state["result"]

    def begin(self, *jobs: Any, seconds: float = 0.5, classes: int = 1, pace: float = 100) -> None:
        self.tell(jobs=jobs, time_ms=int(seconds * 1000), classes=classes, pace=pace)

    def run(self, *jobs: Any, **options: Any) -> Any:
        self.begin(*jobs, **options)
        return self.hear()

    def watch(self, seconds: float) -> Any:
        self.tell(time_ms=int(seconds * 1000))
        return self.hear()

    def pid(self, host: str) -> int:
        return int((self.folder / f"{host}.pid").read_text())

    def log(self) -> str:
        return (self.folder / "coordinator.log").read_text()

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.process.pid}/stat").read_text().rsplit(")")[-1].split()
        return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

    def peak_bytes(self) -> int:
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", status)[0])


@contextlib.contextmanager
def fleet(folder: Path, hosts: Mapping[str, Sequence[str]], *, env: Mapping[str, str] = {},
          before: str = "", patience: float = 10, wrapper: Sequence[str] = (),
          **launch: Any) -> Iterator[Fleet]:
    """Each host comes with the names or GUIDs of its wanted adapters."""
    with open(folder / "coordinator.log", "w") as log, subprocess.Popen(
            [*wrapper, BUILD / "tests/drive-agents"], env={**os.environ, **env}, text=True,
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=log) as process:
        started = Fleet(process, folder)
        try:
            started.tell(**{"hosts": hosts, "launcher": "ssh", "options": [], "fan_out": 32,
                            "program": str(agent_program(folder, before)), "rdma_cm": False,
                            "callback": "", "patience_ms": int(patience * 1000), **launch})
            started.hear()
            yield started
        except BaseException:
            process.terminate()
            raise
