"""Does verify give the right verdict every time? Runs it on each kind of port, in the guest.

    PYTHONPATH=tests python3 bench/verdicts.py [--runs 10]

Every round boots a new guest. A round takes about five minutes.
"""
import argparse
import sys
from dataclasses import dataclass, field
from typing import Any

from rig import guest
from rig.product import ROOT

POLICY = ROOT / "examples/soft-roce.yaml"
EQUAL_SHARES = """classes:
  - {name: one, sl: 1, share: 50%, dscp: 26}
  - {name: other, sl: 0, share: 50%, dscp: 0, default: true}
"""


@dataclass
class Scenario:
    name: str
    port: str
    expected: str
    policy: str = str(POLICY)
    link_rate: str = "20Mbit"
    reports: list[Any] = field(default_factory=list)

    def script(self) -> str:
        return (f"shape-port {self.port}; ibwarden verify {self.policy} --sender localhost:rxe0 "
                "--receiver localhost:rxe1 --launcher local --gid-index 1 "
                f"--link-rate {self.link_rate} --yes --format json")

    def right(self) -> int:
        return sum(report["verdict"] == self.expected for report in self.reports)

    def worst_share_error(self) -> float:
        return float(max(abs(one["worst_share"] - one["expected_share"]) for report in self.reports
                         for one in report["classes"] if one["worst_share"] is not None))

    def rules(self) -> str:
        return ", ".join(sorted({finding["rule"] for report in self.reports
                                 for finding in report["findings"]
                                 if finding["severity"] != "info"}))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=10)
    scenarios = [
        Scenario("weights as in the policy", guest.WEIGHTED, "pass"),
        Scenario("FIFO", "fifo", "fail"),
        Scenario("FIFO, policy of equal shares", "fifo", "fail", policy="$TMPDIR/equal.yaml"),
        Scenario("weights swapped", "ets:48=strict,26=3,18=6,0=1", "fail"),
        Scenario("high priority in a bulk queue", "ets:26=6,18=3,0+48=1", "fail"),
        Scenario("unshaped, --link-rate 1Gbit", "none", "inconclusive", link_rate="1Gbit")]
    for run in range(parser.parse_args().runs):
        results = guest.run_each({one.name: one.script() for one in scenarios}, limit=3600,
                                 prelude=f"echo '{EQUAL_SHARES}' >$TMPDIR/equal.yaml")
        for one in scenarios:
            one.reports.append(results[one.name].json)
        print(f"round {run + 1}:", *(one.reports[-1]["verdict"] for one in scenarios),
              file=sys.stderr, flush=True)
    print("| port | verdict | runs that gave it | worst share, points off | findings |")
    print("|---|---|---|---|---|")
    for one in scenarios:
        print(f"| {one.name} | {one.expected} | {one.right()} of {len(one.reports)} "
              f"| {100 * one.worst_share_error():.1f} | {one.rules()} |")
    return int(any(one.right() != len(one.reports) for one in scenarios))


if __name__ == "__main__":
    sys.exit(main())
