"""A twin with a master and a standby, each on its own folder, and an sshd to reach the standby."""
import contextlib
import re
import shutil
from pathlib import Path
from typing import Iterator, Mapping

from .lab import Lab
from .launchers import sshd
from .product import BUILD, IBWARDEN, Result, Word, run
from .subnet import wait_until
from .topology import fat_tree

MASTER, STANDBY = "node00001", "node00007"
TREE = fat_tree(4)
SERVICES = ("0x1061144", "0x10603db")


def settings_in(conf: Path) -> dict[str, str]:
    return dict(re.findall(r"^(\w+)[ \t]+(.*)$", conf.read_text(), re.MULTILINE))


class TwoManagers:
    def __init__(self, lab: Lab, ssh_options: list[str]) -> None:
        self.lab, self.folder = lab, lab.folder
        self.standby: list[Word] = ["--standby", STANDBY,
                                    *(f"--launcher-option={word}" for word in ssh_options)]

    def conf(self, host: str) -> Path:
        return self.folder / host / "opensm.conf"

    def files(self, host: str) -> dict[str, bytes]:
        paths = (self.folder / host).iterdir()
        return {path.name: path.read_bytes() for path in paths if path.is_file()}

    def qos_files(self, host: str) -> object:
        """What must be the same on both."""
        settings = settings_in(self.conf(host))
        for key in ("sm_priority", "qos_policy_file"):
            settings.pop(key, None)
        others = self.files(host)
        del others["opensm.conf"]
        return settings, others

    def qos(self, *words: Word, env: Mapping[str, str] = {}) -> Result:
        return run(IBWARDEN, "qos", *words, *self.standby, "--format", "json",
                   env={**self.lab.env, **env}, cwd=self.folder)

    def wire(self) -> str:
        """Every table and setting, and the SA's answers, by a reader that is not the product's."""
        done = self.lab.run(BUILD / "tests/wire", "read", len(TREE.devices), *SERVICES)
        assert done.status == 0, done.err
        return done.out

    def managers(self) -> dict[str, tuple[str, int]]:
        found = self.lab.json("sm", "status").json["managers"]
        return {each["node"].split()[0]: (each["state"], each["priority"]) for each in found}

    def pid(self, host: str) -> int:
        return int(run("pgrep", "-f", f"opensm -F {self.conf(host)} ").out)

    def reload(self, host: str) -> None:
        log = Path(self.lab.env["IBWARDEN_LAB"]) / ("" if host == MASTER else "manager2")
        opened = (log / "opensm.log").read_text().count("SUBNET UP")
        assert run("kill", "-HUP", self.pid(host)).status == 0
        if host == MASTER:
            wait_until(lambda: (log / "opensm.log").read_text().count("SUBNET UP") > opened,
                       "a sweep", 12)


@contextlib.contextmanager
def two_managers(folder: Path, master: str = "sm_priority 5\n",
                 standby: str = "") -> Iterator[TwoManagers]:
    """`folder` is made anew. The arguments are the managers' opensm.conf."""
    shutil.rmtree(folder, ignore_errors=True)
    words: list[Word] = []
    for host, text in ((MASTER, master), (STANDBY, standby)):
        (folder / host).mkdir(parents=True)
        (folder / host / "opensm.conf").write_text(text)
        words += ["--manager", f"{host}={folder / host}/opensm.conf"]
    with sshd(folder) as options, Lab(folder, TREE.write(folder / "net"), *words) as lab:
        yield TwoManagers(lab, options)
