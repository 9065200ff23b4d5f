"""A master and a standby OpenSM on a simulated subnet, and drills on them."""
import re
import signal
import subprocess
import tempfile
import time
from datetime import datetime
from pathlib import Path
from typing import Mapping

from .product import BUILD, IBWARDEN, PATH, Result, Word
from .subnet import Manager, Subnet, text_of, wait_until
from .topology import fat_tree

MASTER, STANDBY, OBSERVER = "node00001 mlx5_0", "node00007 mlx5_0", "node00004 mlx5_0"
# A standby notices in 0.4 to 0.6 s.
QUICK = "sminfo_polling_timeout 200\npolling_retry_number 1\n"


class Running:
    """An ibwarden that runs beside the test."""

    def __init__(self, subnet: "Pair", *words: Word) -> None:
        self.folder = Path(tempfile.mkdtemp(dir=subnet.folder))
        with open(self.folder / "out", "wb") as out, open(self.folder / "err", "wb") as err:
            self.process = subprocess.Popen(
                [str(IBWARDEN), *map(str, words)], env={**subnet.env, "PATH": PATH},
                cwd=subnet.folder, stdout=out, stderr=err, start_new_session=True,
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        subnet.keep(self.process)

    @property
    def out(self) -> str:
        return text_of(self.folder / "out")

    @property
    def err(self) -> str:
        return text_of(self.folder / "err")

    def wait_for(self, words: str, times: int = 1) -> None:
        def seen() -> bool:
            ended = self.process.poll() is not None
            found = (self.out + self.err).count(words) >= times
            assert found or not ended, f"it ended without '{words}': {self.out}{self.err}"
            return found
        wait_until(seen, f"'{words}' from ibwarden", 120)

    def finish(self) -> Result:
        return Result(self.process.wait(200), self.out, self.err)


class Pair(Subnet):
    """ibwarden runs on a third host. Use start() to bring the two managers up."""

    master: Manager
    standby: Manager

    def __init__(self, folder: Path, radix: int = 4, simulator_env: Mapping[str, str] = {}) -> None:
        self.tree = fat_tree(radix)
        super().__init__(self.tree.write(folder / "net"),
                         {"LD_PRELOAD": str(BUILD / "tests/libmanager_quirks.so"), **simulator_env})
        self.env["SIM_HOST"] = self.tree[OBSERVER].id

    def __enter__(self) -> "Pair":
        return self

    def keep(self, process: "subprocess.Popen[bytes]") -> None:
        self._processes.append(process)

    def conf(self, name: str, text: str) -> Path:
        (self.folder / name).write_text(text)
        return self.folder / name

    def start_master(self, conf: Path, wait: str = "SUBNET UP") -> None:
        self.master = self.start_manager("-F", conf, host=self.tree[MASTER].id, wait=wait)

    def start(self, master: Path, standby: Path) -> None:
        self.start_master(master)
        self.standby = self.start_manager("-F", standby, host=self.tree[STANDBY].id,
                                          wait="Entering STANDBY")

    def start_quick(self, master: str = "", standby: str = "") -> None:
        self.start(self.conf("master.conf", f"sm_priority 10\n{QUICK}{master}"),
                   self.conf("standby.conf", f"sm_priority 5\n{QUICK}{standby}"))

    def kill_master(self) -> str:
        """The command. It notes the time."""
        return f"kill -KILL {self.master.process.pid}; date +%s.%N >killed"

    def drill(self, *options: Word) -> Running:
        return Running(self, "sm", "drill", "--format", "json", "--yes", *options)

    def takeover_by_the_log(self) -> float:
        """From kill_master() until the standby's log says that the subnet is up."""
        self.standby.wait_for("SUBNET UP")
        found = re.search(r"^(\w+ \d+ [\d:]+ \d+) .*SUBNET UP", self.standby.log, re.MULTILINE)
        assert found
        up = datetime.strptime(f"{time.localtime().tm_year} {found[1]}", "%Y %b %d %H:%M:%S %f")
        return up.timestamp() - float((self.folder / "killed").read_text())

    def join_broadcast_group(self, *hosts: str) -> None:
        for host in hosts:
            joined = self.run(BUILD / "tests/join-group", env={"SIM_HOST": self.tree[host].id})
            assert joined.status == 0, joined.err
