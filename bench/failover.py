"""Drills two real OpenSMs on ibsim, beside the standby's own log. It takes about two minutes.

    PYTHONPATH=tests python3 bench/failover.py [--soft-roce]

With --soft-roce it runs one drill in the emulated machine instead, with a flow on Soft-RoCE whose
wire the drill's command cuts for a while.
"""
import sys
import tempfile
import time
from pathlib import Path

from rig.failover import Pair
from rig.guest import run_script
from rig.product import IBWARDEN, ROOT, ibwarden

POLICY = (ROOT / "policies/ai-training.yaml").read_text()


def start(pair: Pair, times: str) -> None:
    """Without times, on OpenSM's default polling."""
    if not times:
        return pair.start(pair.conf("a", "sm_priority 15\n"), pair.conf("b", "sm_priority 14\n"))
    policy = pair.conf("site.yaml", f"{POLICY}\nha: {{managers: [a, b], {times}}}\n")
    assert ibwarden("qos", "emit", policy, "-o", pair.folder).status == 0
    pair.start(pair.folder / "opensm-a.conf", pair.folder / "opensm-b.conf")


def drill(radix: int, times: str) -> None:
    with tempfile.TemporaryDirectory() as scratch, Pair(Path(scratch), radix) as pair:
        start(pair, times)
        running = pair.drill("--fail-with", pair.kill_master(), "--budget", "10s")
        running.wait_for("the master is lost")

        def requests() -> int:
            counts = Path(f"/proc/{running.process.pid}/io").read_text()
            return int(counts.split("syscw:")[1].split()[0])
        before = requests()
        time.sleep(2)
        load = (requests() - before) / 2
        report = running.finish().json
        measured, logged = report["takeover_seconds"], pair.takeover_by_the_log()
        print(f"| {radix * radix // 2} | {times or 'default polling'} | {measured:.2f} "
              f"| {logged:.2f} | {load:.0f} | {report['verdict']} |", flush=True)


def drill_with_flow(cut: float) -> None:
    with tempfile.TemporaryDirectory() as scratch, Pair(Path(scratch)) as pair:
        agent = pair.conf("agent", f'#!/bin/sh\nLD_PRELOAD= exec {IBWARDEN} "$@"\n')
        agent.chmod(0o755)
        start(pair, "failover_timeout: 5s")
        outage = (f"; tc qdisc replace dev veth0 root pfifo limit 0; sleep {cut}; "
                  "tc qdisc del dev veth0 root") if cut else ""
        result = pair.drill("--fail-with", pair.kill_master() + outage, "--launcher", "local",
                            "--agent", agent, "--gid-index", 1, "--sender", "localhost:rxe0",
                            "--receiver", "localhost:rxe1", "--budget", "30s").finish()
        report = result.json
        print(f"wire cut for {cut} s: longest stall {report['longest_stall_seconds']:.3f} s in "
              f"{report['flow_messages']} messages, {report['verdict']}",
              [each["message"] for each in result.findings("sm.flow-stalled")], flush=True)


def main() -> None:
    if sys.argv[1:] == ["--soft-roce"]:
        result = run_script(f"PYTHONPATH={ROOT}/tests {sys.executable} -B {__file__} --inside")
        print(result.out + result.err, end="")
        sys.exit(result.status)
    if sys.argv[1:] == ["--inside"]:
        for cut in 0, 1.5:
            drill_with_flow(cut)
        return
    print("| hosts | files | drill, s | log, s | MADs a second while waiting | verdict |")
    for radix, times in [(8, "failover_timeout: 10s"), (8, "failover_timeout: 10s, heartbeat: 3s"),
                         (24, "failover_timeout: 10s"), (8, "")]:
        drill(radix, times)


if __name__ == "__main__":
    main()
