"""Measures watch and its history at 2,048 hosts.

    PYTHONPATH=tests python3 bench/watch.py [--only cycle|memory|month]

Needs an optimised build with the tests' tools: scripts/test unit.
"""
import argparse
import statistics
import tempfile
import time
from pathlib import Path

from rig.firmware import SlowSubnet, cost_of
from rig.product import BUILD, IBWARDEN, ROOT, Word, ibwarden, run
from rig.subnet import Subnet
from rig.topology import fat_tree
from rig.watching import Prometheus, Watch

POLICY = ROOT / "policies/ai-training.yaml"


def spread(values: list[float], unit: str = "s", scale: float = 1) -> str:
    low, middle, high = scale * min(values), scale * statistics.median(values), scale * max(values)
    return f"{middle:.3g} {unit} ({low:.3g} to {high:.3g})"


def cycle_times(watch: Watch, count: int) -> list[float]:
    """Asks seldom, so that the scrapes do not weigh on the cycles."""
    times: dict[str, float] = {}
    while len(times) < count:
        time.sleep(1)
        status = dict(line.rsplit(" ", 1) for line in
                      watch.get("/metrics")[1][-4000:].decode().splitlines()[1:])
        times[status["ibwarden_sweeps_total"]] = float(status["ibwarden_cycle_duration_seconds"])
    assert watch.metric("ibwarden_sweep_complete") == 1, watch.log
    return list(times.values())


def scrape(watch: Watch) -> str:
    runs = [run("curl", "--noproxy", "*", "-sfo", "/dev/null",
                "-w", "%{time_total} %{size_download}",
                f"http://127.0.0.1:{watch.port}/metrics").out.split() for _ in range(30)]
    seconds = [float(each[0]) for each in runs]
    return f"{spread(seconds, 'ms', 1000)}, {int(runs[0][1]) / 1e6:.1f} MB"


def scrape_by_prometheus(watch: Watch, folder: Path) -> str:
    with Prometheus(watch, Path(tempfile.mkdtemp(dir=folder)), "2s") as prometheus:
        while not prometheus.query("count_over_time(up[1m]) >= 6"):
            time.sleep(1)
        # The first scrape also creates every series.
        [series] = prometheus.query("scrape_duration_seconds[1m]")
        [samples] = prometheus.query("scrape_samples_scraped")
        return (f"{spread([float(value) for _, value in series['values'][1:]], 'ms', 1000)}, "
                f"{int(samples['value'][1]):,} series")


def cycle(folder: Path) -> None:
    assert ibwarden("qos", "emit", POLICY, "-o", folder).status == 0
    with SlowSubnet(fat_tree(64).write(folder / "net")) as subnet:
        subnet.start_manager("-F", folder / "opensm.conf", "--sweep", 0)
        print("simulator, with the firmware delay")
        peer = subnet.measure("sh", "-c", "iblinkinfo && ibqueryerrors")
        print(f"iblinkinfo; ibqueryerrors: {peer.seconds:.3g} s", flush=True)
        with subnet.delayed():
            with Watch(subnet, "--history", folder / "h.db", interval="2s") as watch:
                print("a cycle with history:", spread(cycle_times(watch, 6)))
                print("a scrape by curl, while sweeping:", scrape(watch), flush=True)
            with Watch(subnet, "--history", folder / "h.db", "--policy", POLICY, "--qos-every", 1,
                       interval="3s") as watch:
                print("a cycle with QoS too:", spread(cycle_times(watch, 3)), flush=True)
        for which in ("all", "main"):
            with Watch(subnet, "--port-metrics", which, interval="30s") as watch:
                print(f"a scrape by Prometheus, {which}:", scrape_by_prometheus(watch, folder))


def resident_megabytes(watch: Watch) -> float:
    pages = int(Path(f"/proc/{watch.process.pid}/statm").read_text().split()[1])
    return pages * 4096 / 1e6


def memory(folder: Path, radix: int) -> None:
    """All that watch can do goes on at once: history, QoS, scrapes, pages and a flapping link."""
    tree = fat_tree(radix)
    assert ibwarden("qos", "emit", POLICY, "-o", folder).status == 0
    print(f"simulator, {radix * radix // 2:,} hosts")
    with Subnet(tree.write(folder / "net")) as subnet:
        subnet.start_manager("-F", folder / "opensm.conf", "--sweep", 0)
        with Watch(subnet, "--history", folder / "h.db", "--policy", POLICY, "--qos-every", 100,
                   "--lookback", "10s", interval="1ms") as watch:
            for hundred in range(1, 11):
                verb = "Unlink" if hundred % 2 else "ReLink"
                subnet.console(f'{verb} "{tree["leaf002"].id}"[1]')
                sizes = []
                while (watch.metric("ibwarden_sweeps_total") or 0) < hundred * 100:
                    assert watch.get("/")[0] == watch.get("/report.json")[0] == 200
                    sizes.append(resident_megabytes(watch))
                    time.sleep(radix * radix / 1000)
                print(f"up to cycle {hundred * 100}: {spread(sizes, 'MB')}", flush=True)


def month(folder: Path) -> None:
    file = folder / "h.db"
    made = run(BUILD / "tests/fake-history", file, 64, 31, 1, timeout=7200)
    assert made.status == 0, made.err
    print(f"fake, 2,048 hosts, 31 days of one-minute cycles: {file.stat().st_size / 1e6:.0f} MB; "
          f"the slowest write took {made.out.strip()} s")
    questions: list[list[Word]] = [["worse"], ["flaps"], ["changes"],
                                   ["port", "leaf001/1", "--since", "2026-01-01"]]
    for words in questions:
        cost = cost_of(IBWARDEN, "history", *words, "--history", file, "--until", "2026-02-01")
        assert cost.status == (words == ["worse"])
        print(f"history {words[0]}: {cost.seconds:.2f} s, {cost.peak_megabytes:.0f} MB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["cycle", "memory", "month"], action="append")
    parser.add_argument("--radix", type=int, default=64, help="of the fat tree for memory")
    arguments = parser.parse_args()
    for name in arguments.only or ["cycle", "memory", "month"]:
        with tempfile.TemporaryDirectory() as scratch:
            if name == "memory":
                memory(Path(scratch), arguments.radix)
            else:
                {"cycle": cycle, "month": month}[name](Path(scratch))


if __name__ == "__main__":
    main()
