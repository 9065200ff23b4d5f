"""A snapshot's ports, with the routes and LIDs by which infiniband-diags reach them."""
import re
from collections import deque
from dataclasses import dataclass
from typing import Callable

from .comparison import CannotRun, Facts, Json
from .programs import LONGEST_RUN

MELLANOX = 0x2c9
AGGREGATION_NODE = 0xcf09


def cable(*ends: tuple[str, int]) -> str:
    return "the cable " + " to ".join(f"{guid}/{port}" for guid, port in sorted(ends))


def plain_text(description: str) -> str:
    """infiniband-diags prints a blank for each byte that is not printable ASCII."""
    return " ".join(re.sub(r"[^!-~]", " ", description).split())


def topology_facts(snapshot: Json) -> Facts:
    facts: Facts = {}
    for node in snapshot["nodes"]:
        facts[f"the node {node['guid']}"] = (node["type"], node["port_count"],
                                             plain_text(node.get("description", "")))
    holders = {(node["guid"], 0) for node in snapshot["nodes"] if node["type"] == "switch"}
    for link in snapshot["links"]:
        ends = [(link[end]["guid"], link[end]["port"]) for end in "ab"]
        facts[cable(*ends)] = link.get("rate")
        holders |= {end for end in ends if (end[0], 0) not in holders}
    for node in snapshot["nodes"]:
        for port in node["ports"]:
            if (node["guid"], port["port"]) in holders:
                facts[f"the LID of {node['guid']}/{port['port']}"] = (port.get("lid", 0),
                                                                      port.get("lmc", 0))
    return facts


@dataclass
class Port:
    node: Json
    facts: Json
    route: str

    @property
    def key(self) -> tuple[str, int]:
        return self.node["guid"], self.facts["port"]

    @property
    def number(self) -> int:
        return int(self.facts["port"])

    @property
    def on_switch(self) -> bool:
        return bool(self.node["type"] == "switch")

    @property
    def lid(self) -> int:
        holder = next(port for port in self.node["ports"] if port["port"] == 0
                      ) if self.on_switch else self.facts
        if not holder.get("lid"):
            raise CannotRun(f"{self} has no LID, so no subnet manager has set it up")
        return int(holder["lid"])

    def need(self, part: str) -> Json:
        if part not in self.facts:
            raise CannotRun(f"ibwarden did not read the {part} of {self}")
        return self.facts[part]

    def __str__(self) -> str:
        return f"{self.node.get('description') or self.node['guid']} port {self.number}"


class Fabric:
    """A snapshot, with a directed route to each port that is up."""

    def __init__(self, snapshot: Json) -> None:
        self.snapshot, self.nodes = snapshot, snapshot["nodes"]
        if not self.nodes:
            raise CannotRun(f"ibwarden saw nothing: {self.gaps()}")
        routes = self._routes()
        self.ports: dict[tuple[str, int], Port] = {}
        for index, node in enumerate(self.nodes):
            for facts in node["ports"]:
                route = routes.get(self._addressed({"node": index, "port": facts["port"]}))
                if route and (facts.get("state", "Down") != "Down" or facts["port"] == 0):
                    self.ports[node["guid"], facts["port"]] = Port(node, facts, route)
        self.simulated = bool(snapshot["origin"].get("simulated"))
        # Registers and modules take many slow requests to each port.
        self.longest_scan = LONGEST_RUN + len(self.ports) / 4
        # The link to an aggregation node is inside its switch.
        self.outside_cables = {
            (link[end]["guid"], link[end]["port"]) for link in snapshot["links"] for end in "ab"
            if all(self.nodes[link[one]["node"]].get("device_id") != AGGREGATION_NODE
                   for one in "ab")}

    def _addressed(self, end: Json) -> tuple[int, int]:
        return end["node"], 0 if self.nodes[end["node"]]["type"] == "switch" else end["port"]

    def _routes(self) -> dict[tuple[int, int], str]:
        exits: dict[tuple[int, int], list[tuple[int, tuple[int, int]]]] = {}
        for link in self.snapshot["links"]:
            for near, far in ((link["a"], link["b"]), (link["b"], link["a"])):
                exits.setdefault(self._addressed(near), []).append(
                    (near["port"], self._addressed(far)))
        start = self._addressed(self.snapshot["origin"]["local_port"])
        routes, queue = {start: "0"}, deque([start])
        while queue:
            here = queue.popleft()
            for port, there in exits.get(here, []):
                if there not in routes:
                    routes[there] = f"{routes[here]},{port}"
                    queue.append(there)
        return routes

    def at(self, reference: Json) -> Port:
        return self.ports[reference["guid"], reference["port"]]

    def gaps(self) -> str:
        return "; ".join(sorted({f"{gap['what']}: {gap['why']}" for gap in self.snapshot["gaps"]}))

    def sample(self, size: int, wanted: Callable[[Port], object]) -> list[Port]:
        """One of each model and rate first, and then some from all over the fabric."""
        ports = [port for port in self.ports.values() if wanted(port)]
        kinds = {(port.node.get("device_id"), port.facts.get("rate"), port.number == 0): port
                 for port in ports}
        spread = ports[::max(len(ports) // size, 1)]
        return list({port.key: port for port in [*kinds.values(), *spread]}.values())[:size]
