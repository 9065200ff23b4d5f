"""Times audit --hosts on a snapshot of 2,048 hosts, beside the loop over trace that it replaces.

    PYTHONPATH=tests python3 bench/job.py

Needs an optimised build of ibwarden, and ibsim and OpenSM to route the snapshot.
"""
import argparse
import tempfile
from pathlib import Path

from rig.firmware import cost_of
from rig.product import IBWARDEN, Word, ibwarden
from rig.subnet import Subnet
from rig.topology import fat_tree

HOSTS, SERVERS = "node000[01-16]", "node0204[5-8]"
TRACES = """
for host in $(seq -f node%05g 1 16); do for server in $(seq -f node%05g 2045 2048); do
    "$0" trace $host $server --from "$1" && "$0" trace $server $host --from "$1" || exit
done; done"""


def save_snapshot(folder: Path) -> None:
    with Subnet(fat_tree(64).write(folder / "net")) as subnet:
        subnet.start_manager("--sweep", 0)
        saved = subnet.ibwarden("discover", "--routes", "--counters", "-o", folder / "routed.json")
    assert saved.status == 0, saved.err


def measure(folder: Path, runs: int) -> None:
    routed = folder / "routed.json"
    if not routed.exists():
        save_snapshot(folder)
    everyone = ibwarden("audit", "--from", routed, "--hosts", "all", "--format", "json").json
    assert everyone["summary"]["job"]["routes"] == 2048 * 2047, everyone["summary"]
    audit: list[Word] = [IBWARDEN, "audit", "--hosts"]
    commands: dict[str, list[Word]] = {
        "`trace` both ways, 16 hosts to 4": ["sh", "-c", TRACES, IBWARDEN, routed],
        "`audit --hosts`, 16 hosts to 4": [*audit, HOSTS, "--to", SERVERS, "--from", routed],
        "`audit --hosts all`": [*audit, "all", "--from", routed],
        "`audit --hosts all`, a dump without routes": [*audit, "all", "--from", folder / "net"]}
    print("| command | seconds | CPU seconds | MB |\n" + "|---" * 4 + "|")
    for name, words in commands.items():
        costs = sorted((cost_of(*words) for _ in range(runs)), key=lambda cost: cost.seconds)
        assert all(cost.status == 0 for cost in costs), (name, costs)
        cost = costs[runs // 2]
        print(f"| {name} | {cost.seconds:.2f} | {cost.cpu_seconds:.2f} "
              f"| {cost.peak_megabytes:.0f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    parser.add_argument("--keep", type=Path, help="a folder that keeps the snapshot for reuse")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure((arguments.keep or Path(folder)).resolve(), arguments.runs)


if __name__ == "__main__":
    main()
