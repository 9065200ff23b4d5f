"""Times qos check on 2,048 simulated hosts with firmware's delay, beside a plain ibnetdiscover.

    PYTHONPATH=tests python3 bench/qos_check.py
"""
import statistics
import tempfile
from pathlib import Path

from rig.firmware import SlowSubnet
from rig.product import IBWARDEN, ROOT, Word, ibwarden
from rig.topology import fat_tree

POLICY = ROOT / "policies/ai-training.yaml"


def show(subnet: SlowSubnet, label: str, runs: int, *words: Word) -> None:
    costs = [subnet.measure(*words) for _ in range(runs)]
    assert all(cost.status == 0 for cost in costs), f"{label} did not pass"
    seconds = [cost.seconds for cost in costs]
    print(f"{label:18} {statistics.median(seconds):6.2f} s ({min(seconds):.2f} to "
          f"{max(seconds):.2f}) {costs[0].mads:9,} MADs {costs[0].peak_megabytes:5.0f} MB, "
          f"longest queue {max(cost.longest_queue for cost in costs)}", flush=True)


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        assert ibwarden("qos", "emit", POLICY, "-o", folder).status == 0
        with SlowSubnet(fat_tree(64).write(folder / "fabric")) as subnet:
            subnet.start_manager("-F", folder / "opensm.conf", "--sweep", 0)
            show(subnet, "qos check", 5, IBWARDEN, "qos", "check", POLICY)
            show(subnet, "ibnetdiscover", 3, "ibnetdiscover")
            show(subnet, "qos check --full", 1, IBWARDEN, "qos", "check", POLICY, "--full")


if __name__ == "__main__":
    main()
