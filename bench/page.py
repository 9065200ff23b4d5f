"""Measures the report page: its size, and how soon Chromium lets someone use it.

    IBWARDEN_CORPUS=FOLDER PYTHONPATH=tests python3 bench/page.py

Without the corpus it measures only generated fabrics. Exits with 1 if a page of the corpus's
largest fabric is 3 MB or more, or takes 2 s or more.
"""
import argparse
import json
import os
import random
import statistics
import sys
import tempfile
from pathlib import Path

from rig.browser import Browser
from rig.product import ibwarden
from rig.topology import fat_tree

# Each resolves when the frame after its action has been drawn.
DRAWN = "new Promise(done => requestAnimationFrame(() => setTimeout(done)))"
LOADED = f"{DRAWN}.then(() => document.body.dataset.ready && performance.now())"
TIMED = "(start => {{ {}; return {}.then(() => performance.now() - start); }})(performance.now())"
SEARCH = TIMED.format("""const input = document.getElementById('search'); input.value = '1';
                         input.dispatchEvent(new Event('input'))""", DRAWN)
FOLLOWED = f"new Promise(done => addEventListener('hashchange', done)).then(() => {DRAWN})"
CLICK = TIMED.format("document.querySelector('.box').click()", FOLLOWED)


def worn(dump: Path, path: Path) -> Path:
    """As a snapshot of it might be at its worst: all ports count, and one in 20 has errors."""
    generator = random.Random(1)
    assert ibwarden("discover", "--from", dump, "-o", path).status == 0
    snapshot = json.loads(path.read_text())
    snapshot["parts"] = ["counters"]
    for port in (port for node in snapshot["nodes"] for port in node["ports"] if port["port"]):
        errors = generator.randrange(60_000) if generator.random() < 0.05 else 0
        port["counters"] = {"SymbolErrorCounter": errors, "PortRcvErrors": errors // 7,
                            "LinkDownedCounter": errors % 200,
                            "PortFECCorrectableBlockCounter": generator.randrange(10 ** 9),
                            "PortXmitWait": generator.randrange(10 ** 12)}
    path.write_text(json.dumps(snapshot))
    return path


def measure(browser: Browser, name: str, source: Path, page: Path, runs: int) -> bool:
    result = ibwarden("audit", "--from", source, "--report-file", page)
    assert result.status in (0, 1), result.err
    rounds = []
    for _ in range(runs):
        browser.open(page)
        rounds.append([browser.evaluate(step) / 1000 for step in (LOADED, SEARCH, CLICK)])
        assert browser.complaints() == [] and browser.one("#inspector").is_displayed()
    medians = [statistics.median(column) for column in zip(*rounds)]
    megabytes = page.stat().st_size / 1e6
    print(f"| {name} | {megabytes:.2f} |", *(f"{seconds:.2f} |" for seconds in medians), flush=True)
    return bool(megabytes < 3 and medians[0] < 2)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=3, help="the median of this many is shown")
    runs = parser.parse_args().runs
    print("| fabric | MB | usable after, s | a search, s | a click, s |\n" + "|---" * 5 + "|")
    met = True
    with tempfile.TemporaryDirectory() as name, Browser() as browser:
        folder = Path(name)
        page = folder / "page.html"
        if corpus := os.environ.get("IBWARDEN_CORPUS"):
            dump = Path(corpus) / "topologies/selene-compute.txt"
            met &= measure(browser, "a site's dump, 4,341 adapters", dump, page, runs)
            met &= measure(browser, "the same with generated counters, 5% of ports bad",
                           worn(dump, folder / "worn"), page, runs)
        for tree, title in ((fat_tree(64), "2,048"), (fat_tree(36, 3), "11,664")):
            measure(browser, f"generated, {title} hosts", tree.write(folder / "tree"), page, runs)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
