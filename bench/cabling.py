"""Times the plan check, diff and the exports on generated fat trees of three sizes.

    PYTHONPATH=tests python3 bench/cabling.py

Needs an optimised build.
"""
import argparse
import tempfile
from pathlib import Path

from rig.firmware import cost_of
from rig.product import IBWARDEN, Word, ibwarden
from rig.topology import Topology, fat_tree

RADIX = 72


def with_faults(fabric: Topology) -> Topology:
    """Every leaf has two crossed uplinks, and has lost a third."""
    for name in [name for name in fabric.devices if name.startswith("leaf")]:
        fabric.swap((name, RADIX), (name, RADIX - 1)).cut(name, RADIX - 2)
    return fabric


def commands(folder: Path, pods: int) -> dict[str, list[Word]]:
    good = fat_tree(RADIX, 3, pods).write(folder / "good")
    bad = with_faults(fat_tree(RADIX, 3, pods)).write(folder / "bad")
    plan = folder / "plan.csv"
    assert ibwarden("discover", "--from", good, "--format", "csv", "-o", plan).status == 0
    return {"audit": ["audit", "--from", good],
            "audit --plan CSV": ["audit", "--from", bad, "--plan", plan],
            "audit --plan TOPOLOGY": ["audit", "--from", bad, "--plan", good],
            "diff": ["diff", good, bad],
            "discover --format slurm": ["discover", "--from", good, "--format", "slurm"]}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pods", type=int, nargs="+", default=[8, 17, 34])
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    arguments = parser.parse_args()
    rows: dict[str, list[str]] = {}
    for pods in arguments.pods:
        with tempfile.TemporaryDirectory() as folder:
            for name, words in commands(Path(folder), pods).items():
                costs = sorted((cost_of(IBWARDEN, *words) for _ in range(arguments.runs)),
                               key=lambda cost: cost.seconds)
                assert all(cost.status <= 1 for cost in costs), f"{name} failed"
                middle = costs[len(costs) // 2]
                rows.setdefault(name, []).append(
                    f"{middle.seconds:.2f} s, {middle.peak_megabytes:.0f} MB")
    sizes = [f"{pods * RADIX * RADIX // 4:,} hosts" for pods in arguments.pods]
    print("| command | " + " | ".join(sizes) + " |\n" + "|---" * (len(sizes) + 1) + "|")
    for name, cells in rows.items():
        print(f"| `{name}` | " + " | ".join(cells) + " |")


if __name__ == "__main__":
    main()
