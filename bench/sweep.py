"""Times ibwarden's sweep beside infiniband-diags on ibsim, with and without a firmware delay.

    PYTHONPATH=tests python3 bench/sweep.py

Needs an optimised build with the tests' tools: scripts/test unit.
"""
import argparse
import statistics
import tempfile
from dataclasses import astuple
from pathlib import Path

from rig.firmware import Cost, SlowSubnet, cost_of
from rig.product import IBWARDEN, Word, ibwarden
from rig.topology import fat_tree

Commands = dict[str, list[Word]]

DISCOVERY: Commands = {"ibnetdiscover": ["ibnetdiscover"],
                       "ibnetdiscover -o 64": ["ibnetdiscover", "-o", 64],
                       "ibwarden discover": [IBWARDEN, "discover"]}
AUDIT: Commands = {"iblinkinfo; ibqueryerrors": ["sh", "-c", "iblinkinfo && ibqueryerrors"],
                   "ibwarden audit": [IBWARDEN, "audit"]}


def median(costs: list[Cost]) -> Cost:
    # The audit exits with 1, since the simulated fabric has no standby manager.
    assert all(cost.status <= 1 for cost in costs), f"a run failed: {costs}"
    middle = Cost(*(statistics.median_low(column) for column in zip(*map(astuple, costs))))
    middle.longest_queue = max(cost.longest_queue for cost in costs)
    return middle


def compare(subnet: SlowSubnet, title: str, commands: Commands, runs: int) -> None:
    """The first command is the peer. They take turns, so that a noisy moment hurts all alike."""
    for delay in (True, False):
        rounds = [[subnet.measure(*words, delay=delay) for words in commands.values()]
                  for _ in range(runs)]
        costs = [median(list(column)) for column in zip(*rounds)]
        print(f"\n{title}, simulator, {'with' if delay else 'without'} the firmware delay\n")
        print("| command | seconds | speed-up | MADs | longest queue | MB | own CPU s "
              "| ibsim CPU s |\n" + "|---" * 8 + "|")
        for name, cost in zip(commands, costs):
            print(f"| `{name}` | {cost.seconds:.2f} | {costs[0].seconds / cost.seconds:.1f}x "
                  f"| {cost.mads:,} | {cost.longest_queue or ''} | {cost.peak_megabytes:.0f} "
                  f"| {cost.cpu_seconds:.2f} | {cost.simulator_cpu_seconds:.2f} |", flush=True)


def small(folder: Path, runs: int) -> None:
    with SlowSubnet(fat_tree(64).write(folder / "net")) as subnet:
        subnet.start_manager("--sweep", 0)
        compare(subnet, "2,048 hosts", DISCOVERY, runs)
        compare(subnet, "2,048 hosts, with counters", AUDIT, runs)


def large(folder: Path, runs: int) -> None:
    with SlowSubnet(fat_tree(36, 3).write(folder / "net")) as subnet:
        compare(subnet, "11,664 hosts", DISCOVERY, runs)


def files(folder: Path, runs: int) -> None:
    print("\n`ibwarden audit --from`, generated files\n")
    print("| hosts | file | its MB | seconds | MB |\n" + "|---" * 5 + "|")
    for pods in (8, 17, 34):
        dump, snapshot = fat_tree(72, 3, pods).write(folder / "dump"), folder / "snapshot"
        assert ibwarden("discover", "--from", dump, "-o", snapshot).status == 0
        for file in (dump, snapshot):
            cost = median([cost_of(IBWARDEN, "audit", "--from", file) for _ in range(runs)])
            print(f"| {pods * 36 * 36:,} | {file.name} | {file.stat().st_size / 1e6:.0f} "
                  f"| {cost.seconds:.2f} | {cost.peak_megabytes:.0f} |", flush=True)


def main() -> None:
    benchmarks = {"small": small, "large": large, "files": files}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=benchmarks, action="append")
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    arguments = parser.parse_args()
    for name in arguments.only or benchmarks:
        with tempfile.TemporaryDirectory() as folder:
            benchmarks[name](Path(folder), arguments.runs)


if __name__ == "__main__":
    main()
