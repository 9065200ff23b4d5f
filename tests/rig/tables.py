"""A topology with LIDs and forwarding tables that a test can change and save as a snapshot."""
import json
from collections import Counter
from pathlib import Path
from typing import Any

from .topology import Topology

NO_ROUTE = 255
End = tuple[str, int]  # a device and one of its ports
SETTINGS = {
    **{f"{kind}_{which}": [value] for kind, value in (("widths", "4x"), ("speeds", "EDR"))
       for which in ("supported", "enabled")},
    **dict.fromkeys(["vl_high_limit", "head_of_queue_lifetime", "vl_stall_count", "subnet_timeout",
                     "local_phy_errors_threshold", "overrun_errors_threshold", "sm_sl", "sm_lid",
                     "capabilities"], 0),
    **dict.fromkeys(["vl_capability", "operational_vls", "arbitration_high_capacity",
                     "arbitration_low_capacity"], 8),
    "subnet_prefix": "0xfe80000000000000", "mtu": 4096, "mtu_capability": 4096}


class Routed:
    """Routes as minhop does, by the least used port that starts a shortest path; or else along one
    spanning tree, which can have no credit loop."""

    def __init__(self, topology: Topology, lmc: int = 0, on_a_tree: bool = False) -> None:
        self.devices, self.lmc = topology.devices, lmc
        self.switches = [name for name, device in self.devices.items() if device.is_switch]
        self.hosts = [name for name in self.devices if name not in self.switches]
        self.lid = {name: (i + 1) << lmc for i, name in enumerate(self.devices)}
        size = (len(self.devices) + 1) << lmc
        self.tables = {name: [NO_ROUTE] * size for name in self.switches}
        self.ports: dict[End, dict[str, Any]] = {}  # further members of a port's record
        self.members: dict[str, Any] = {}  # and of the snapshot
        self._usable: set[End] | None = None
        if on_a_tree:
            ups = [(name, ports[0]) for name, ports in self._ways_to(self.switches[0]).items()]
            self._usable = {*ups, *(self.devices[name].cables[port][:2] for name, port in ups)}
        self._route()

    def peer(self, name: str, port: int) -> End | None:
        cable = self.devices[name].cables.get(port)
        return cable[:2] if cable else None

    def lids(self, name: str) -> range:
        return range(self.lid[name], self.lid[name] + (1 << self.lmc if name in self.hosts else 1))

    def send(self, switch: str, to: str, port: int) -> None:
        self.tables[switch][self.lid[to]] = port

    def set_qos(self, lanes: str, low: list[list[int]] = [], high: list[list[int]] = []) -> None:
        """`lanes` has a digit for each SL. Every cabled port gets it, for every input."""
        for name, device in self.devices.items():
            inputs = range(device.ports + 1 if device.is_switch else 1)
            for port in device.cables:
                self.ports.setdefault((name, port), {})["qos"] = {
                    "sl_to_vl": [{"input": i, "lanes": lanes} for i in inputs],
                    "low": low, "high": high}

    def reference(self, name: str, port: int) -> dict[str, Any]:
        return {"node": list(self.devices).index(name), "guid": f"{self.devices[name].guid:#018x}",
                "port": port}

    def write(self, path: Path) -> Path:
        links = [{"a": self.reference(name, port), "b": self.reference(*far[:2]), "rate": far[2]}
                 for name, device in self.devices.items() for port, far in device.cables.items()
                 if (name, port) < far[:2]]
        path.write_text(json.dumps({
            "schema": "ibwarden.snapshot/1", "complete": not self.members.get("gaps"),
            "origin": {"source": "sweep", "name": "fake0 port 1", "simulated": False,
                       "taken_at": "2026-01-31T12:00:00Z"},
            "summary": {"links": len(links)},
            "parts": ["forwarding"], "gaps": [], "not_checked": [], **self.members,
            "nodes": [self._node(name) for name in self.devices],
            "port_settings": [SETTINGS, {**SETTINGS, "operational_vls": 2}], "links": links}))
        return path

    def _node(self, name: str) -> dict[str, Any]:
        device = self.devices[name]
        ports: list[dict[str, Any]] = [
            {"port": port, "state": "Active", "rate": cable[2], "settings": 0}
            for port, cable in device.cables.items()]
        if device.is_switch:
            ports.insert(0, {"port": 0, "state": "Active", "settings": 0})
        ports[0].update(guid=f"{device.guid + ports[0]['port']:#018x}", lid=self.lid[name],
                        lmc=0 if device.is_switch else self.lmc)
        node = {"type": "switch" if device.is_switch else "adapter", "guid": f"{device.guid:#018x}",
                "description": name, "port_count": device.ports,
                "ports": [{**port, **self.ports.get((name, port["port"]), {})} for port in ports]}
        if name in self.tables:
            node["forwarding"] = bytes(self.tables[name]).hex()
        return node

    def _ways_to(self, home: str) -> dict[str, list[int]]:
        hops, ways = {home: 0}, dict[str, list[int]]()
        queue = [home]
        for name in queue:
            for port, (peer, peer_port, _) in self.devices[name].cables.items():
                if peer in self.hosts or (self._usable and (name, port) not in self._usable):
                    continue
                if peer not in hops:
                    hops[peer] = hops[name] + 1
                    queue.append(peer)
                if hops[peer] == hops[name] + 1:
                    ways.setdefault(peer, []).append(peer_port)
        return ways

    def _route(self) -> None:
        load = Counter[End]()
        for home in self.switches:
            ways = self._ways_to(home)
            owners = [(port, cable[0]) for port, cable in self.devices[home].cables.items()
                      if cable[0] in self.hosts]
            for last, owner in [(0, home), *owners]:
                for lid in self.lids(owner):
                    self.tables[home][lid] = last
                    for name, ports in ways.items():
                        best = self.tables[name][lid] = min(ports, key=lambda p: load[name, p])
                        load[name, best] += owner != home
