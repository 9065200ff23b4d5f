"""Seeded outages on the twin: what 'what-if' foretells, beside what OpenSM then does.

The truth is read with ibnetdiscover and dump_fts, and the routes are followed here.
"""
import random
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator

from .lab import Lab

End = tuple[int, int]  # a node's GUID, and a port; 0 stands for a whole switch


class View:
    """The fabric that the manager's host can see, and its tables."""

    def __init__(self, lab: Lab) -> None:
        self.cables: dict[End, End] = {}
        self.switches: set[int] = set()
        self.names: dict[int, str] = {}
        self.lids: dict[End, int] = {}  # of the hosts' ports
        dump = lab.run("ibnetdiscover").out
        self.observer = int(re.findall(r"Initiated from node (\w+)", dump)[0], 16)
        for line in dump.splitlines():
            if title := re.match(r'(Switch|Ca)\s+\d+ "\w-(\w+)"\s+# "(.*?)"', line):
                node = int(title[2], 16)
                self.names[node] = title[3]
                self.switches |= {node} if title[1] == "Switch" else set()
            elif cable := re.match(r'\[(\d+)\].*?"\w-(\w+)"\[(\d+)\].*?# (?:lid (\d+))?', line):
                self.cables[node, int(cable[1])] = (int(cable[2], 16), int(cable[3]))
                if cable[4] and "Aggregation Node" not in self.names[node]:
                    self.lids[node, int(cable[1])] = int(cable[4])
        self.tables: dict[int, dict[int, int]] = {}
        for line in lab.run("dump_fts", "-n").out.splitlines():
            if title := re.match(r"Unicast lids.* guid 0x(\w+)", line):
                table = self.tables[int(title[1], 16)] = {}
            elif entry := re.match(r"0x(\w+) (\d+)", line):
                table[int(entry[1], 16)] = int(entry[2])

    def hosts(self, ports: Any) -> set[str]:
        return {self.names[node].split()[0] for node, _ in ports
                if not re.search("Mellanox Technologies|^localhost", self.names[node])}

    def route(self, switch: int, to: End) -> list[End] | None:
        """The ports that it leaves by, if it arrives."""
        ports: list[End] = []
        while len(ports) <= len(self.switches):
            ports.append((switch, self.tables[switch].get(self.lids[to], 255)))
            if self.cables.get(ports[-1]) == to:
                return ports
            switch = self.cables.get(ports[-1], (0, 0))[0]
            if switch not in self.switches:
                break
        return None

    def routes(self, ports: set[End]) -> Iterator[tuple[list[End], End, list[End] | None]]:
        """The senders of one switch, a receiver, and their route."""
        by_switch: dict[int, list[End]] = {}
        for port in ports:
            by_switch.setdefault(self.cables[port][0], []).append(port)
        for switch, senders in by_switch.items():
            for to in ports:
                yield senders, to, self.route(switch, to)

    def in_sight(self, out: list[End]) -> set[int]:
        order = [self.observer]
        seen = set(order)
        for node in order:
            for port in range(1, 255) if node in self.switches or node == self.observer else ():
                far = self.cables.get((node, port))
                if far and far[0] not in seen and not {(node, port), far, (far[0], 0)} & set(out):
                    seen.add(far[0])
                    order.append(far[0])
        return seen


def settled_view(lab: Lab) -> View:
    """One change can cost OpenSM several sweeps, and 'inject' waits only for the first."""
    last = View(lab)
    for _ in range(100):
        is_waking = re.search("Initialize|Armed", lab.run("iblinkinfo").out)
        view = View(lab)
        if not is_waking and vars(view) == vars(last):
            return view
        last = view
    raise TimeoutError("the fabric did not settle")


def choose_outage(view: View, chance: random.Random, most: int) -> list[End]:
    """Each step is in the manager's sight, and the manager stays with most of the hosts."""
    trunks = sorted(end for end, far in view.cables.items() if {end[0], far[0]} <= view.switches)
    kinds = [[(switch, 0) for switch in sorted(view.switches)], trunks, sorted(view.lids)]
    out: list[End] = []
    for _ in range(chance.randint(1, most)):
        step = chance.choice(chance.choices(kinds, [3, 6, 1])[0])
        ends = {step, view.cables.get(step, step)}
        is_new = {node for node, _ in ends} <= view.in_sight(out) and not ends & set(out)
        stays = view.in_sight([*out, step])
        if is_new and 2 * sum(node in stays for node, _ in view.lids) > len(view.lids):
            out.append(step)
    return out or choose_outage(view, chance, most)


def word(end: End) -> str:
    return f"{end[0]:#018x}" + (f"/{end[1]}" if end[1] else "")


@dataclass
class Case:
    wrong: list[str]  # the members of the report that OpenSM belied
    cut_off: int
    unrouted: bool  # OpenSM left two hosts that it sees without a route
    warned: bool


def judge(told: Any, before: View, after: View) -> Case:
    kept = set(after.lids)
    lost = before.hosts(set(before.lids) - kept)
    crossing: set[End] = set()
    for senders, to, route in before.routes(kept):
        if route and not all(port in after.cables for port in route):
            crossing |= {*senders, to}
    truth = {"hosts_cut_off": lost - after.hosts(kept), "hosts_degraded": lost & after.hosts(kept),
             "hosts_rerouted": before.hosts(crossing)}
    wrong = [name for name, hosts in truth.items() if set(told[name]) != hosts]

    at_risk = {int(place["guid"], 16) for finding in told["findings"] for place in finding["where"]
               if finding["rule"] == "outage.no-updown-path"}
    unrouted = [{after.cables[senders[0]][0], after.cables[to][0]}
                for senders, to, route in after.routes(kept) if route is None]
    if not all(pair & at_risk for pair in unrouted):
        wrong.append("hosts_at_risk")

    # Of a leaf's cables, it leaves out those to a spine that leads nowhere else.
    neighbours = {(node, far[0]) for (node, _), far in after.cables.items()
                  if "Aggregation Node" not in after.names[far[0]]}
    degrees = Counter(node for node, _ in neighbours)
    trunks = Counter(node for (node, _), (far, _) in after.cables.items()
                     if far in after.switches and degrees[far] > 1)
    if any(one["links_after"] != trunks[int(one["guid"], 16)]
           for one in told["uplinks"] if one["tier"] == "leaf"):
        wrong.append("uplinks")
    return Case(wrong, len(truth["hosts_cut_off"]), bool(unrouted), bool(at_risk))


def try_outage(lab: Lab, before: View, out: list[End]) -> Case:
    told = lab.json("what-if", "--without", *map(word, out)).json
    for end in out:
        lab.inject("unplug" if end[1] else "power-off", word(end))
    case = judge(told, before, settled_view(lab))
    case.wrong = [f"{name} without {' '.join(map(word, out))}" for name in case.wrong]
    return case


def engine_lab(folder: Path, fabric: Path, engine: str, roots: list[int]) -> Lab:
    (folder / "roots").write_text("".join(f"{guid:#018x}\n" for guid in roots))
    (folder / "opensm.conf").write_text(f"routing_engine {engine}\nroot_guid_file {folder}/roots\n")
    return Lab(folder, fabric, "--opensm-conf", "opensm.conf")


def trial(folder: Path, fabric: Path, engine: str, roots: list[int], seeds: range,
          most: int) -> list[Case]:
    cases = []
    for seed in seeds:
        with engine_lab(folder, fabric, engine, roots) as lab:
            before = View(lab)
            cases.append(try_outage(lab, before, choose_outage(before, random.Random(seed), most)))
    return cases
