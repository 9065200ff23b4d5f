"""Times the reading of forwarding tables beside dump_fts, and the analysis of a large fabric's.

    PYTHONPATH=tests python3 bench/routes.py

Needs an optimised build with the tests' tools: scripts/test unit.
"""
import argparse
import json
import tempfile
from pathlib import Path

from rig.firmware import Cost, SlowSubnet, cost_of
from rig.product import IBWARDEN, Word, ibwarden
from rig.tables import NO_ROUTE
from rig.topology import Topology, fat_tree

RADIX = 36
HALF = RADIX // 2


def median(costs: list[Cost]) -> Cost:
    return sorted(costs, key=lambda cost: cost.seconds)[len(costs) // 2]


def read(folder: Path, runs: int) -> None:
    commands: dict[str, list[Word]] = {
        "dump_fts": ["dump_fts"],
        "ibwarden discover --routes": [IBWARDEN, "discover", "--routes"],
        "ibwarden audit --routes": [IBWARDEN, "audit", "--routes"],
        "ibwarden trace": [IBWARDEN, "trace", "node00001", "node02048"]}
    with SlowSubnet(fat_tree(64).write(folder / "net")) as subnet:
        subnet.start_manager("--sweep", 0)
        rounds = [[subnet.measure(*words) for words in commands.values()] for _ in range(runs)]
    # The audit warns that there is no standby manager.
    assert all(cost.status in (0, 1) for costs in rounds for cost in costs), rounds
    costs = [median(list(column)) for column in zip(*rounds)]
    print("\n2,048 hosts, simulator, with the firmware delay\n")
    print("| command | seconds | speed-up | MADs | longest queue |\n" + "|---" * 5 + "|")
    for name, cost in zip(commands, costs):
        print(f"| `{name}` | {cost.seconds:.2f} | {costs[0].seconds / cost.seconds:.1f}x "
              f"| {cost.mads:,} | {cost.longest_queue} |", flush=True)


def tree_tables(tree: Topology) -> dict[str, bytearray]:
    """Each switch's output port for each device's LID, on three levels. A host's number in its leaf
    picks the spine, and its leaf's the core. OpenSM is too slow on so large a simulation."""
    def place(name: str) -> tuple[str, int, int, int]:
        """Its kind and pod, and the leaf and spine of a pod that its routes take."""
        kind = name.rstrip("0123456789") if tree[name].is_switch else "node"
        index = int(name.split()[0][len(kind):]) - 1
        pod, within = divmod(index // HALF if kind == "node" else index, HALF)
        return kind, pod, *{"node": (within, index % HALF), "leaf": (within, 0),
                            "spine": (0, within), "core": (within, pod)}[kind]

    places = [place(name) for name in tree.devices]
    tables = {}
    for lid, name in enumerate(tree.devices, 1):
        kind, pod, leaf, _ = places[lid - 1]
        if kind == "leaf":
            ports = [to[3] + 1 if to[:3] == ("node", pod, leaf) else HALF + 1 + to[3]
                     for to in places]
        elif kind == "spine":
            ports = [to[2] + 1 if to[1] == pod and to[0] != "core" else HALF + 1 + to[2]
                     for to in places]
        elif kind == "core":
            ports = [NO_ROUTE if to[0] == "core" else to[1] + 1 for to in places]
        else:
            continue
        tables[name] = bytearray([NO_ROUTE, *ports])
        tables[name][lid] = 0
    return tables


def write_dump(tree: Topology, tables: dict[str, bytearray], path: Path) -> None:
    owners = [f" : ({'Switch' if device.is_switch else 'Channel Adapter'} portguid "
              f"{device.guid + (not device.is_switch):#018x}: '{name}')\n"
              for name, device in tree.devices.items()]
    lids = [f"0x{lid:04x} " for lid in range(1, len(owners) + 1)]
    ports = [f"{port:03}" for port in range(NO_ROUTE)]
    with path.open("w") as dump:
        for name, table in tables.items():
            lines = [lid + ports[port] + owner for lid, port, owner in zip(lids, table[1:], owners)
                     if port != NO_ROUTE]
            dump.write(f"Unicast lids [0x0-{len(owners):#x}] of switch Lid 1 guid "
                       f"{tree[name].guid:#018x} ({name}):\n{''.join(lines)}"
                       f"{len(lines)} valid lids dumped \n")


def tangle(tree: Topology, tables: dict[str, bytearray], snapshot: Path, result: Path) -> None:
    """The worst case: routes go down and up again at every leaf, and every port has 8 lanes."""
    lids = {name: lid for lid, name in enumerate(tree.devices, 1)}
    for leaf in range(RADIX * HALF):
        pod, slot = divmod(leaf, HALF)
        for spine in range(HALF - 1):
            lid = lids[f"node{(leaf + HALF) % (RADIX * HALF) * HALF + spine + 1:05} mlx5_0"]
            tables[f"spine{pod * HALF + spine + 1:03}"][lid] = slot + 1
            neighbour = (spine + 1 if slot % 2 else spine - 1) % HALF
            tables[f"leaf{leaf + 1:03}"][lid] = HALF + 1 + neighbour
    document = json.loads(snapshot.read_text())
    for node in document["nodes"]:
        if node["description"] in tables:
            node["forwarding"] = tables[node["description"]].hex()
            for port in node["ports"]:
                port["qos"] = {"sl_to_vl": [{"input": 0, "lanes": "0123456701234567"}]}
    result.write_text(json.dumps(document))


def analyse(folder: Path, runs: int) -> None:
    topology, dump = folder / "topology.txt", folder / "tables.txt"
    snapshot, tangled = folder / "snapshot.json", folder / "tangled.json"
    if not tangled.exists():
        tree = fat_tree(RADIX, 3)
        tables = tree_tables(tree)
        write_dump(tree, tables, dump)
        ibwarden("audit", "--from", tree.write(topology), "--routes-from", dump, "-o", snapshot)
        tangle(tree, tables, snapshot, tangled)
    print("\n`ibwarden audit --routes`, 11,664 hosts, generated tables\n")
    print("| from | its MB | seconds | MB | credit loops |\n" + "|---" * 5 + "|")
    cases: list[tuple[str, Path, list[Word]]] = [
        ("a snapshot", snapshot, ["--from", snapshot]),
        ("a snapshot with cycles through every leaf, on 8 lanes", tangled, ["--from", tangled]),
        ("`dump_fts`", dump, ["--from", topology, "--routes-from", dump])]
    for name, file, source in cases:
        words = ["audit", "--routes", *source, "--format", "json"]
        counts = json.loads(ibwarden(*words).out)["summary"]["routes"]
        assert counts["delivered"] == 11_664 * 11_663, counts
        cost = median([cost_of(IBWARDEN, *words) for _ in range(runs)])
        print(f"| {name} | {file.stat().st_size / 1e6:,.0f} | {cost.seconds:.1f} "
              f"| {cost.peak_megabytes:.0f} | {counts['credit_loops']} |", flush=True)


def main() -> None:
    benchmarks = {"read": read, "analyse": analyse}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=benchmarks, action="append")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the large files for reuse")
    arguments = parser.parse_args()
    for name in arguments.only or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name]((arguments.keep or Path(folder)).resolve(), arguments.runs)


if __name__ == "__main__":
    main()
