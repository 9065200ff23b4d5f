"""Puts random files through the real OpenSM, and has the model of it judge what was read back."""
import json
import random
import re
import signal
import time
from collections import Counter
from pathlib import Path
from typing import Any, Iterable

from .opensm_files import PKEYS, SERVICES, Host, Writer
from .product import BUILD, ibwarden, run
from .subnet import Manager, Subnet
from .topology import Topology

QUERIES = 12


def tiny_fabric(path: Path) -> list[Host]:
    """Two switches, one with a base port 0; five hosts, two with one description; a router."""
    fabric = Topology()
    fabric.cable(fabric.add("left", 6), 6, fabric.add("right", 6), 6)
    names = ["admin", "gpu01 mlx5_0", "gpu02 mlx5_0", "twin", "twin'", "gateway"]
    for index, name in enumerate(names):
        fabric.cable(["left", "right"][index % 2], index // 2 + 1, fabric.add(name), 1)
    text = fabric.write(path).read_text().replace("twin'", "twin")
    text = text.replace('"right" enhanced port 0', '"right" base port 0')
    # For a port that an adapter does not have at all, OpenSM reads past the end of an array.
    text = text.replace("Ca\t1", "Ca\t2")
    path.write_text(re.sub(r'caguid(=.*\n)Ca(.*"gateway")', r"rtguid\1Rt\2", text))
    return [Host(name.rstrip("'"), fabric[name].guid + 1) for name in names]


def sweep_again(manager: Manager) -> None:
    """Tables are right only a sweep after the lanes change. A signal during start-up is lost."""
    sweeps = manager.log.count("SUBNET UP")
    for tick in range(30_000):
        if manager.log.count("SUBNET UP") > sweeps:
            return
        if tick % 200 == 5:
            manager.process.send_signal(signal.SIGHUP)
        time.sleep(0.01)
    raise TimeoutError("OpenSM did not sweep again")


def random_answers(subnet: Subnet, snapshot: Any, seed: int) -> Iterable[Any]:
    """The check asks what the model expects to matter. These, by saquery, owe nothing to it."""
    chooser = random.Random(seed)
    ends = [({"node": index, "port": port["port"]}, port["lid"])
            for index, node in enumerate(snapshot["nodes"]) if node["type"] != "switch"
            for port in node["ports"] if port.get("lid")]
    for _ in range(QUERIES):
        (source, slid), (destination, dlid) = chooser.choice(ends), chooser.choice(ends)
        terms = {name: chooser.choice(values) for name, values, chance in [
            ("service_id", SERVICES, 0.7), ("pkey", [*PKEYS, 0xFFFF, 0xFFFF, 0x8001], 0.4),
            ("qos_class", [1, 7, 8, 4095], 0.3)] if chooser.random() < chance}
        asked = subnet.run("saquery", "PR", "--slid", slid, "--dlid", dlid,
                           *(f"--{name}={value:#x}" for name, value in terms.items()))
        assert asked.status == 0, asked.err
        sl = re.search(r"^\s*sl\.+(\w+)", asked.out, re.MULTILINE)
        if "service_id" in terms:
            terms["service_id"] = f"{terms['service_id']:#018x}"  # type: ignore[assignment]
        yield {"source": source, "destination": destination, **terms,
               "sl": int(sl[1], 0) if sl else None}


class Trial:
    """One simulated fabric. With `ports` as a seed its ports differ; with 0 they are ibsim's."""

    def __init__(self, folder: Path, ports: int) -> None:
        self.folder, self.varied = folder, ports != 0
        self.hosts = tiny_fabric(folder / "fabric")
        self.lifetime = 0
        self.seen: Counter[str] = Counter()
        self.environment = {"LD_PRELOAD": str(BUILD / "tests/libvaried_ports.so"),
                            "VARIED_PORTS_SEED": str(ports)} if ports else {}

    def disagreements(self, seeds: Iterable[int]) -> list[str]:
        with Subnet(self.folder / "fabric", self.environment) as subnet:
            return [f"seed {seed}: {what}" for seed in seeds for what in self._try(subnet, seed)]

    def _try(self, subnet: Subnet, seed: int) -> list[str]:
        folder = self.folder / str(seed)
        folder.mkdir()
        conf, saved = Writer(seed, self.hosts).write(folder), folder / "snapshot.json"
        manager = subnet.start_manager("-F", conf)
        sweep_again(manager)
        read = subnet.ibwarden("qos", "check", "--opensm-conf", conf, "--full-tables",
                               "-o", saved)
        assert read.status in (0, 1), f"seed {seed}: {read.out}{read.err}"
        snapshot = json.loads(saved.read_text())
        snapshot["paths"] += random_answers(subnet, snapshot, seed)
        manager.stop()
        subnet.run("saquery", "-c")  # ibsim forgets a dead client only when a packet for it comes
        # Varied ports store all that OpenSM writes, so every setting can be compared.
        snapshot["origin"]["simulated"] = not self.varied
        saved.write_text(json.dumps(snapshot))
        report = ibwarden("qos", "check", "--opensm-conf", conf, "--from", saved, "--format",
                          "json").json
        run("opensm", "-F", conf, "-c", folder / "as-read")
        as_read = (folder / "as-read").read_text(errors="replace")
        return self._compare(report, as_read, manager.log) + self._lifetime(snapshot, as_read)

    def _lifetime(self, snapshot: Any, as_read: str) -> list[str]:
        """A check cannot know what a switch held before, so it excuses any stuck bits. We know."""
        written = int(as_read.split("\npacket_life_time ")[1].split()[0], 0) % 32
        self.lifetime = written | self.lifetime & 3
        held = snapshot["nodes"][0]["switch_settings"]["packet_lifetime"]
        return [] if held == self.lifetime else [f"packet lifetime {held}, not {self.lifetime}"]

    def _compare(self, report: Any, as_read: str, log: str) -> list[str]:
        happened = {"qos.disabled": "\nqos FALSE" in as_read,
                    "qos.policy-rejected": "ERR AC03" in log or "ERR AC04" in log,
                    "qos.partitions-rejected": "retrying with default config" in log}
        foretold = {finding["rule"] for finding in report["findings"]}
        self.seen.update({**happened, "configurations": 1,
                          "SL-to-VL tables": report["summary"].get("sl2vl_pairs_read", 0),
                          "SA answers": report["summary"]["path_answers"],
                          "rules reached": report["summary"]["match_rules_checked"]})
        return [f"{finding['message']} {finding['where'][:2]}" for finding in report["findings"]
                if finding["rule"].endswith("-drift") or finding["rule"] == "scan.incomplete"] + \
               [f"{rule} is {truth} in OpenSM" for rule, truth in happened.items()
                if truth != (rule in foretold)]
