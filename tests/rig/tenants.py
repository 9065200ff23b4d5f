"""Random partitions in the real OpenSM on the twin, held to what infiniband-diags read."""
import itertools
import json
import os
import random
import re
import signal
from collections import Counter
from pathlib import Path

from .lab import Lab
from .product import Result, run
from .subnet import wait_until
from .topology import Topology

CLASSES = "classes: [{name: rest, sl: 0, share: 50%}, {name: gpu, sl: 1, share: 50%}]\n"
DEFAULT, FULL = 0x7FFF, 0x8000
# The first is the master's, and programs attach there.
ADAPTERS = ["sm1 mlx5_0", "oss1 mlx5_0", *(f"gpu{i} mlx5_0" for i in range(1, 5)),
            "gpu1 mlx5_1", "gpu2 mlx5_1"]


def small_site(names: list[str] = ADAPTERS) -> Topology:
    site = Topology()
    for leaf in 1, 2:
        site.add(f"leaf{leaf}", 8)
    site.cable("leaf1", 8, "leaf2", 8)
    for i, name in enumerate(names):
        site.cable(f"leaf{i % 2 + 1}", i // 2 + 1, site.add(name), 1)
    return site


def reload(lab: Lab) -> None:
    """Returns once the master, which runs on out/opensm.conf, has swept."""
    log = Path(lab.env["IBWARDEN_LAB"]) / "opensm.log"
    sweeps = log.read_text().count("SUBNET UP")
    os.kill(int(run("pgrep", "-f", f"opensm -F {lab.folder}/out/opensm.conf ").out), signal.SIGHUP)
    wait_until(lambda: log.read_text().count("SUBNET UP") > sweeps, "a sweep", 60)


def random_policy(seed: int, site: Topology) -> tuple[str, dict[str, set[int]]]:
    """With the keys that it means for each adapter."""
    chooser = random.Random(seed)
    meant: dict[str, dict[int, bool]] = {name: {DEFAULT: False} for name in ADAPTERS}
    pkeys = chooser.sample([*range(1, 40), 0x100, 0x7FFE], chooser.randint(1, 6))
    lines: list[dict[str, object]] = []
    groups: dict[str, str] = {}
    for pkey in [DEFAULT, *pkeys][chooser.random() < 0.2:]:
        lists: dict[str, list[str]] = {"limited": [], "full": []}
        if chooser.random() < 0.2:
            everyone = "full" if chooser.random() < 0.2 else "limited"
            lists[everyone].append("all")
            for keys in meant.values():
                keys[pkey] = everyone == "full"
        for kind, words in lists.items():
            for name in chooser.sample(ADAPTERS, chooser.randint(kind == "full", 2)):
                host, guid = name.split()[0], f"{site[name].guid + 1:#018x}"
                groups[f"g{len(groups)}"] = guid
                word, covered = chooser.choice([
                    (guid, [name]), (f"g{len(groups) - 1}", [name]),
                    (name.replace(" ", ":"), [name]),
                    (host, [one for one in ADAPTERS if one.startswith(host)]),
                    ("gpu[3-4]", ["gpu3 mlx5_0", "gpu4 mlx5_0"])])
                words.append(word)
                for one in covered:
                    meant[one][pkey] = kind == "full"
        lines.append({"name": f"p{pkey}", "pkey": pkey, "ipoib": chooser.random() < 0.3,
                      **{kind: words for kind, words in lists.items() if words},
                      **({"class": "gpu"} if chooser.random() < 0.3 else {})})
    meant[ADAPTERS[0]][DEFAULT] = True
    text = f"{CLASSES}port_groups: {json.dumps(groups)}\npartitions: {json.dumps(lines)}\n"
    return text, {name: {pkey | FULL * full for pkey, full in keys.items()}
                  for name, keys in meant.items()}


def keys_by_smpquery(lab: Lab, lid: int) -> list[int]:
    """In the table's order."""
    asked = lab.run("smpquery", "pkeys", lid)
    assert asked.status == 0, asked.err
    keys = [int(key, 16) for key in re.findall(r"0x[0-9a-f]{4}", asked.out)]
    return [key for key in keys if key & DEFAULT]


def lids_of(snapshot: Path) -> dict[str, int]:
    return {node["description"]: node["ports"][0]["lid"]
            for node in json.loads(snapshot.read_text())["nodes"] if node["type"] == "adapter"}


def partitions_by_pair(reach: Result) -> dict[tuple[str, str], set[int]]:
    """Those in which each ordered pair can talk, by the report."""
    def adapter(word: str) -> str:
        return word.replace(":", " ") if ":" in word else word + " mlx5_0"

    groups, pairs = reach.json["groups"], {}
    for row in reach.json["reach"]:
        targets = [word for group in row["to_groups"] for word in groups[group]["to"]]
        for a, b in itertools.product(groups[row["from_group"]]["from"], targets):
            if a != b:
                pairs[adapter(a), adapter(b)] = {int(key, 16) for key in row["partitions"]
                                                 if row["reachable"]}
    return pairs


def try_policies(folder: Path, seeds: range, sa_pairs: int) -> Counter[str]:
    """Asserts that all agree, and counts what was compared."""
    site, counts = small_site(), Counter[str]()
    policy, out = folder / "site.yaml", folder / "out"
    out.mkdir()
    (out / "opensm.conf").write_text("qos TRUE\n")
    with Lab(folder, site.write(folder / "net"), "--opensm-conf", out / "opensm.conf") as lab:
        assert lab.ibwarden("discover", "-o", "fabric.json").status == 0
        lids = lids_of(folder / "fabric.json")
        held = {name: {DEFAULT | FULL} for name in ADAPTERS}
        for seed in seeds:
            text, meant = random_policy(seed, site)
            policy.write_text(text)
            emitted = lab.ibwarden("qos", "emit", policy, "--from", "fabric.json", "-o", "new")
            assert emitted.status in (0, 1), (seed, emitted.err)
            early = lab.json("qos", "check", policy)
            on_ports = [one for one in early.findings("partition.drift")
                        if "node" in one["where"][0]]
            assert on_ports or meant == held, seed
            counts["drifts before loading"] += bool(on_ports)
            (out / "partitions.conf").write_bytes((folder / "new/partitions.conf").read_bytes())
            reload(lab)
            held = {name: set(keys_by_smpquery(lab, lid)) for name, lid in lids.items()}
            if held != meant:
                # Once a table's indices are used up, OpenSM may put two new keys at one of them.
                assert lab.json("qos", "check", policy).findings("partition.drift"), seed
                counts["keys that OpenSM lost until its restart"] += 1
                for fault in "stop-manager", "start-manager":
                    lab.inject(fault, "sm1")
                reload(lab)
                held = {name: set(keys_by_smpquery(lab, lid)) for name, lid in lids.items()}
            assert held == meant, (seed, held, meant)
            assert not lab.json("qos", "check", policy).findings("partition.drift"), seed
            truth = {(a, b): {key & DEFAULT for key in held[a]
                              if key | FULL in held[b] or (key & FULL and key & DEFAULT in held[b])}
                     for a, b in itertools.permutations(ADAPTERS, 2)}
            reach = lab.json("reach", "all", "all")
            assert reach.status == 0 and partitions_by_pair(reach) == truth, seed
            assert reach.json["summary"]["reachable"] == sum(map(bool, truth.values())), seed
            for a, b in random.Random(seed).sample(sorted(truth), sa_pairs):
                path = lab.run("saquery", "PR", "--slid", lids[a], "--dlid", lids[b])
                pkey = re.search(r"pkey\.+(0x\w+)", path.out)
                assert int(pkey[1], 16) & DEFAULT in truth[a, b] if pkey else not truth[a, b], seed
                counts["paths given" if pkey else "paths refused"] += 1
            counts.update({"policies": 1, "pairs": len(truth),
                           "pairs that can talk": reach.json["summary"]["reachable"]})
    return counts
