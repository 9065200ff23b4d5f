"""Runs qos check or sm drill on a mutated twin, and judges its verdict by an independent reader."""
import contextlib
import random
import tempfile
from dataclasses import dataclass
from pathlib import Path

from . import mutations
from .failover import MASTER, QUICK, STANDBY
from .lab import Lab
from .mutations import Files
from .product import BUILD, Result, Word, ibwarden

LIDS = len(mutations.TREE.devices)
WRONG = {"passed unnamed", "failed though equal"}


@dataclass
class Case:
    seed: int
    where: str
    kind: str
    outcome: str


class StandbyHung(AssertionError):
    """On ibsim it waits for ever for a poll that reached the master as that was killed."""


OF_THE_FILE = "qos.policy-file-differs"  # which only the master's host sees, so it does not count


def remarks(result: Result) -> set[str]:
    return {*(each["rule"] for each in result.json["findings"]),
            *(each["what"] for each in result.json["not_checked"])} - {OF_THE_FILE}


def on_the_wire(result: Result) -> bool:
    return result.status == 1 and any(each["severity"] != "info" and each["rule"] != OF_THE_FILE
                                      for each in result.json["findings"])


class Site:
    """The files as they should be, and what a reader sees of a twin that runs on them."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.etc = folder, folder / "etc"
        self.net, self.policy = mutations.TREE.write(folder / "net"), folder / "site.yaml"
        self.policy.write_text(mutations.POLICY)
        self.conf = self.write(self.etc, Files("", "", mutations.PARTITIONS))
        assert ibwarden("qos", "emit", self.policy, "--base", self.conf, "-o", self.etc).status == 0
        self.subjects: list[list[Word]] = [["--opensm-conf", self.conf],
                                           [self.policy, "--base", self.conf], [self.policy]]
        with Lab(folder, self.net, "--opensm-conf", self.conf) as lab:
            self.truth = self.read(lab)
            assert "broadcast" in self.truth
            self.usual = [remarks(lab.json("qos", "check", *words)) for words in self.subjects]

    def files(self) -> Files:
        names = ("opensm.conf", "qos-policy.conf", "partitions.conf")
        return Files(*((self.etc / name).read_text() for name in names))

    @staticmethod
    def write(folder: Path, files: Files, more: str = "") -> Path:
        folder.mkdir()
        (folder / "qos-policy.conf").write_bytes(files.rules.encode())
        (folder / "partitions.conf").write_text(files.partitions)
        (folder / "opensm.conf").write_text(
            f"{files.conf}{more}qos_policy_file {folder}/qos-policy.conf\n"
            f"partition_config_file {folder}/partitions.conf\n")
        return folder / "opensm.conf"

    @staticmethod
    def read(lab: Lab) -> str:
        done = lab.run(BUILD / "tests/wire", "read", LIDS, *mutations.SERVICES)
        assert done.status == 0, done.err
        return done.out

    def try_seed(self, seed: int, patient: bool = True) -> Case:
        """Unless it is `patient`, the kind that takes every RDMA-CM port to find is left out."""
        for _ in range(2):
            with contextlib.suppress(StandbyHung):
                return self._try(seed, patient)
        return self._try(seed, patient)

    def _try(self, seed: int, patient: bool) -> Case:
        chance = random.Random(seed)
        kinds = [each for each in mutations.OF_FILES
                 if patient or each is not mutations.rule_for_an_odd_port]
        with tempfile.TemporaryDirectory(dir=self.folder) as scratch:
            if seed % 5 < 2:
                return Case(seed, "master's files", *self._master(Path(scratch), chance, kinds))
            if seed % 5 == 2:
                return Case(seed, "ports' tables", *self._tables(Path(scratch), chance))
            return Case(seed, "standby's files", *self._standby(Path(scratch), chance, kinds))

    def _check(self, lab: Lab, subject: int) -> str:
        differs = self.read(lab) != self.truth
        words = ["qos", "check", *self.subjects[subject]]
        result = lab.json(*words)
        if not differs:
            return "failed though equal" if result.status > 1 or on_the_wire(result) else "equal"
        if on_the_wire(result):
            return "found"
        if any(on_the_wire(lab.json(*words, flag)) for flag in ("--full-tables", "--full")):
            return "found by --full"
        return "named" if remarks(result) - self.usual[subject] else "passed unnamed"

    def _master(self, folder: Path, chance: random.Random,
                kinds: list[mutations.Mutation]) -> tuple[str, str]:
        mutate, files = chance.choice(kinds), self.files()
        mutate(files, chance)
        subject = chance.randrange(3 if mutate in mutations.OF_THE_POLICY else 2)
        with Lab(folder, self.net, "--opensm-conf", self.write(folder / "etc", files)) as lab:
            return mutate.__name__.replace("_", " "), self._check(lab, subject)

    def _tables(self, folder: Path, chance: random.Random) -> tuple[str, str]:
        lid = chance.randint(1, LIDS)
        kind, flip = mutations.table_flip(chance, f"lifetime {lid}:" in self.truth)
        with Lab(folder, self.net, "--opensm-conf", self.conf) as lab:
            done = lab.run(BUILD / "tests/wire", "flip", lid, *flip)
            assert done.status == 0, done.err
            return kind, self._check(lab, chance.randrange(3))

    def _standby(self, folder: Path, chance: random.Random,
                 kinds: list[mutations.Mutation]) -> tuple[str, str]:
        mutate, files = chance.choice(kinds + mutations.HIDDEN), self.files()
        mutate(files, chance)
        kind = mutate.__name__.replace("_", " ")
        master = self.write(folder / "master", self.files(), QUICK + "sm_priority 10\n")
        standby = self.write(folder / "standby", files, QUICK + "sm_priority 5\n")
        words: list[Word] = ["sm", "drill", "--yes", "--budget", "30s", "--patience", "30s",
                             "--fail-with", f"{BUILD}/ibwarden inject stop-manager '{MASTER}'"]
        if mutate is mutations.rule_for_an_odd_port:
            words.append("--full")
        if chance.random() < 0.7:
            words += ["--policy", self.policy, "--base", self.conf]
        with Lab(folder, self.net, "--manager", f"{MASTER}={master}",
                 "--manager", f"{STANDBY}={standby}") as lab:
            if mutate in mutations.HIDDEN:
                result = lab.json(*words, "--opensm-conf", master, "--opensm-conf", standby)
                refused = result.status == 3 and result.findings("sm.config-drift")
                return kind, "found in the files" if refused else "passed unnamed"
            before = self.read(lab)
            result = lab.json(*words)
            if result.findings("sm.no-takeover"):
                raise StandbyHung()
            if self.read(lab) == before:
                return kind, "equal" if result.status == 0 else "failed though equal"
        if result.status != 1:
            return kind, "passed unnamed"
        return kind, "found by --full" if "--full" in words else "found"
