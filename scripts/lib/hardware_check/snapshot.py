"""A snapshot's ports, with the routes and LIDs by which infiniband-diags reach them."""
from collections import deque
from dataclasses import dataclass
from typing import Callable

from .comparison import CannotRun, Json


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
