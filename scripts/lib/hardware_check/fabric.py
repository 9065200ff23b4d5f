"""The comparisons that only read."""
import json
import os
import re
from pathlib import Path
from typing import Any, Callable, Iterator

from .comparison import CannotRun, Comparison, Facts, Json
from .programs import Programs, fields_of
from .readings import Reading
from .snapshot import AGGREGATION_NODE, MELLANOX, Fabric, Port, cable, plain_text, topology_facts

LANE_SPEEDS = {"2.5": "SDR", "5.0": "DDR", "10.0": "QDR", "14.0625": "FDR", "25.78125": "EDR",
               "53.125": "HDR", "106.25": "NDR", "212.5": "XDR"}
VENDOR_CLASS = 1 << 20  # in PortInfo's CapabilityMask
PLAIN_SETTINGS = {
    "mtu": "NeighborMTU", "mtu_capability": "MtuCap", "vl_high_limit": "VLHighLimit",
    "arbitration_high_capacity": "VLArbHighCap", "arbitration_low_capacity": "VLArbLowCap",
    "head_of_queue_lifetime": "HoqLife", "vl_stall_count": "VLStallCount",
    "local_phy_errors_threshold": "LocalPhysErr", "overrun_errors_threshold": "OverrunErr"}
ADDRESS_SETTINGS = {"sm_lid": "SMLid", "sm_sl": "SMSL", "subnet_timeout": "SubnetTimeout",
                    "capabilities": "CapMask"}
# Every port has these counters, so it is a difference if ibwarden lacks one of them.
STANDARD_COUNTERS = {
    "SymbolErrorCounter", "LinkErrorRecoveryCounter", "LinkDownedCounter", "PortRcvErrors",
    "PortRcvRemotePhysicalErrors", "PortRcvSwitchRelayErrors", "PortXmitDiscards",
    "PortXmitConstraintErrors", "PortRcvConstraintErrors", "LocalLinkIntegrityErrors",
    "ExcessiveBufferOverrunErrors", "VL15Dropped", "PortXmitData", "PortRcvData", "PortXmitPkts",
    "PortRcvPkts"}


def read_ibnetdiscover(output: str) -> Facts:
    facts: Facts = {}
    guid = ""
    for line in output.splitlines():
        if node := re.match(r'(Switch|Ca|Rt)\s+(\d+) ".-(\w+)"\s+# "(.*)"(.*)', line):
            guid = "0x" + node[3]
            kind = {"Switch": "switch", "Ca": "adapter", "Rt": "router"}[node[1]]
            facts[f"the node {guid}"] = (kind, int(node[2]), plain_text(node[4]))
            if lid := re.search(r"lid (\d+) lmc (\d+)", node[5]):
                facts[f"the LID of {guid}/0"] = (int(lid[1]), int(lid[2]))
        elif link := re.match(r'\[(\d+)\].*?".-(\w+)"\[(\d+)\].*?# (?:lid (\d+) lmc (\d+))?'
                              r'.*" lid \d+ (\S+)', line):
            facts[cable((guid, int(link[1])), ("0x" + link[2], int(link[3])))] = link[6]
            if link[4]:
                facts[f"the LID of {guid}/{link[1]}"] = (int(link[4]), int(link[5]))
    return facts


def speeds_in(info: dict[str, str], which: str, extended: bool) -> list[str]:
    names = [f"LinkSpeed{which}"] + [f"LinkSpeedExt{which}", f"LinkSpeedExt{which}2"] * extended
    listed = re.findall(r"([\d.]+) Gbps", " ".join(info.get(name, "") for name in names))
    return [name for gigabits, name in LANE_SPEEDS.items() if gigabits in listed]


class FabricCheck:
    """Each comparison reads with ibwarden and with a peer, and parses the peer's output here."""

    def __init__(self, programs: Programs, scratch: Path) -> None:
        self.programs, self.scratch = programs, scratch
        self.size = programs.options.sample
        self.readings: dict[str, Any] = {}
        self.answers = scratch / "answers.jsonl"
        self.said: list[Reading] = []  # by peers, of what is decoded from those answers
        self.before_health: Callable[[Fabric], None] = lambda fabric: None

    def comparisons(self) -> Iterator[Comparison]:
        for subject, peer, work in [
                ("the local port", "ibstat", self.local_port),
                ("nodes, cables, rates and LIDs", "ibnetdiscover", self.topology),
                ("switch ports' states", "iblinkinfo", self.states),
                ("PortInfo", "smpquery", self.each_port(self.port_info, with_port_0=True)),
                ("SL-to-VL tables", "smpquery", self.each_port(self.sl_to_vl, qos=True)),
                ("VL arbitration tables", "smpquery", self.each_port(self.arbitration, qos=True)),
                ("port counters", "perfquery", self.counters),
                ("P_Key tables", "smpquery", self.partitions),
                ("firmware versions", "vendstat", self.firmware),
                ("forwarding tables", "ibroute", self.forwarding),
                ("traced routes", "ibtracert", self.traces),
                ("subnet managers", "sminfo", self.managers),
                ("the SA's paths", "saquery", self.paths)]:
            comparison = Comparison(subject, peer)
            comparison.attempt(work, comparison)
            yield comparison

    def once(self, name: str, read: Callable[[], Json]) -> Fabric:
        if name not in self.readings:
            try:
                self.readings[name] = Fabric(read())
            except CannotRun as cause:
                self.readings[name] = cause
        reading = self.readings[name]
        if not isinstance(reading, Fabric):
            raise reading
        return reading

    @property
    def fabric(self) -> Fabric:
        """Scans once. After that, every tool uses the local port that ibwarden chose."""
        fabric = self.once("fabric", lambda: self.programs.ibwarden(
            "discover", "--routes", "--managers"))
        device, _, port = fabric.snapshot["origin"]["name"].split()
        self.programs.port_flags = ["-C", device, "-P", port]
        return fabric

    def saved_by(self, name: str, *words: object) -> Fabric:
        def read() -> Json:
            if "--link-health" in words:
                self.before_health(self.fabric)
            self.programs.ibwarden(*words, "-o", saved, timeout=self.fabric.longest_scan)
            if not saved.exists():
                raise CannotRun(f"ibwarden {words[0]} saw nothing")
            return json.loads(saved.read_text())
        saved = self.scratch / f"{name}.json"
        return self.fabric and self.once(name, read)

    @property
    def qos(self) -> Fabric:
        (self.scratch / "opensm.conf").write_text("qos TRUE\nqos_policy_file (null)\n")
        return self.saved_by("qos", "qos", "check", "--opensm-conf", self.scratch / "opensm.conf")

    @property
    def audited(self) -> Fabric:
        reads_health = self.programs.options.link_health and not self.fabric.simulated
        return self.saved_by("audit", "audit", "--record-answers", self.answers,
                             *["--link-health", "--cables"] * reads_health)

    def audited_again(self) -> Fabric:
        return self.saved_by("later", "audit")

    def each_port(self, compare: Callable[[Comparison, Port], None], qos: bool = False,
                  with_port_0: bool = False) -> Callable[[Comparison], None]:
        def work(comparison: Comparison) -> None:
            fabric = self.qos if qos else self.fabric
            ports = fabric.sample(self.size, lambda port: port.number or with_port_0)
            comparison.notes.append(f"{len(ports)} ports")
            for port in ports:
                comparison.attempt(compare, comparison, port)
        return work

    def smpquery(self, attribute: str, port: Port) -> str:
        return self.programs.diag("smpquery", "-D", attribute, port.route, port.number,
                                  kind=f"smpquery {attribute}")

    def local_port(self, comparison: Comparison) -> None:
        port = self.fabric.at(self.fabric.snapshot["origin"]["local_port"])
        output = self.programs.run(["ibstat", *self.programs.port_flags[1::2]], kind="ibstat")
        shown = dict(re.findall(r"^\s*([\w ]+): (.*)$", output, re.MULTILINE))
        ours = {"GUID": port.facts["guid"], "LID": port.facts.get("lid", 0)}
        comparison.match(ours, {"GUID": shown["Port GUID"], "LID": int(shown["Base lid"])})

    def whole(self, comparison: Comparison, tool: str, *words: str) -> str:
        """Two scans that miss the same part of a fabric do not agree about it."""
        if not self.fabric.snapshot["complete"]:
            comparison.missed.append(f"ibwarden could not read {self.fabric.gaps()}")
        output = self.programs.diag(tool, "--node-name-map", os.devnull, *words)
        lost = [line for line in self.programs.errors.splitlines()
                if re.search("failed|timed out|bad status", line, re.I) and "0xff90" not in line]
        if lost:
            comparison.missed.append(f"{tool} lost {len(lost)} requests: {lost[0]}")
        return output

    def topology(self, comparison: Comparison) -> None:
        theirs = read_ibnetdiscover(self.whole(comparison, "ibnetdiscover"))
        comparison.match(topology_facts(self.fabric.snapshot), theirs)

    def states(self, comparison: Comparison) -> None:
        output = self.whole(comparison, "iblinkinfo", "--line", "--switches-only")
        rows = re.findall(r'^(0x\w+) ".*?"\s+\d+\s+(\d+)\[.*?\] ==\(.*?(\w+)/\s*(\w+)\)==>',
                          output, re.MULTILINE)
        # A port that is down moves between its physical states by itself.
        theirs = {f"{guid}/{port}": state.replace("Initialize", "Init")
                  for guid, port, state, _ in rows}
        ours = {f"{node['guid']}/{port['port']}": port.get("state")
                for node in self.fabric.nodes if node["type"] == "switch"
                for port in node["ports"] if port["port"]}
        comparison.absent = "there is no switch"
        comparison.match(ours, theirs)

    def port_info(self, comparison: Comparison, port: Port) -> None:
        settings = self.fabric.snapshot["port_settings"][port.need("settings")]
        info = fields_of(self.smpquery("portinfo", port))
        addressed = port.number == 0 or not port.on_switch
        names = {**PLAIN_SETTINGS, **(ADDRESS_SETTINGS if addressed else {})}
        # A base port 0 has no MTU, which smpquery shows as "?(0)".
        theirs: Facts = {name: int(info[field].strip("?()"), 0) for name, field in names.items()}
        if port.number != 0:
            for name, lanes in (("vl_capability", "VLCap"), ("operational_vls", "OperVLs")):
                theirs[name] = int(re.findall(r"\d+", info[lanes])[-1]) + 1
            holder = self.fabric.ports[port.node["guid"], 0] if port.on_switch else port
            mask = self.fabric.snapshot["port_settings"][holder.need("settings")]["capabilities"]
            for which in ("Supported", "Enabled"):
                theirs[f"speeds_{which.lower()}"] = speeds_in(info, which, bool(mask & 0x4000))
                theirs[f"widths_{which.lower()}"] = [
                    f"{lanes}x" for lanes in sorted(
                        map(int, re.findall(r"(\d+)X", info[f"LinkWidth{which}"])))]
        ours = {name: settings.get(name, 0) for name in theirs}
        for name in ours.keys() & {"speeds_supported", "speeds_enabled"}:  # PortInfo lacks FDR10
            ours[name] = [speed for speed in ours[name] or [] if speed != "FDR10"]
        comparison.match(ours, theirs, f"{port}, ")

    def sl_to_vl(self, comparison: Comparison, port: Port) -> None:
        ours = {f"from port {row['input']}": row["lanes"]
                for row in port.need("qos").get("sl_to_vl", [])}
        if not ours:
            raise CannotRun(f"ibwarden did not read the SL-to-VL table of {port}")
        rows = re.findall(r"in\s+(\d+), out\s+\d+: \|(.*)\|", self.smpquery("sl2vl", port))
        theirs = {f"from port {source}": "".join(f"{int(lane):x}" for lane in lanes.split("|"))
                  for source, lanes in rows}
        comparison.match(ours, {row: theirs[row] for row in ours}, f"{port}, ")

    def arbitration(self, comparison: Comparison, port: Port) -> None:
        theirs: Facts = {}
        for part in self.smpquery("vlarb", port).split("\n# ")[1:]:
            lanes, weights = ([int(value, 16) for row in re.findall(rf"{title}\s*: (.*)", part)
                               for value in re.findall(r"0x\w+", row)]
                              for title in ("VL", "WEIGHT"))
            theirs[part.split()[0].lower()] = [list(entry) for entry in zip(lanes, weights)]
        tables = port.need("qos")
        comparison.match({name: tables[name] for name in ("low", "high") if name in tables},
                         theirs, f"{port}, ")

    def perfquery(self, port: Port) -> dict[str, int]:
        narrow = self.programs.diag("perfquery", port.lid, port.number)
        mask = int(re.findall(r"CapMask: (0x\w+)", narrow)[0], 16)
        wide = self.programs.diag("perfquery", "-x", port.lid, port.number,
                                  kind="perfquery -x") if mask & 0x600 else ""
        fec = self.programs.diag("perfquery", "-T", port.lid, port.number, kind="perfquery -T"
                                 ) if mask & 0x4000 else ""
        fec = "\n".join(line.replace("Ctr:", "Counter:") for line in fec.splitlines()
                        if line.startswith("PortFEC"))
        return {name: int(value, 0) for name, value in fields_of(narrow + wide + fec).items()}

    def counters(self, comparison: Comparison) -> None:
        """Counters keep rising, so ibwarden's value must lie between two readings by perfquery."""
        ports = self.fabric.sample(self.size, lambda port: port.number)
        comparison.notes.append(f"{len(ports)} ports")
        before: dict[tuple[str, int], dict[str, int]] = {}
        for port in ports:
            comparison.attempt(lambda: before.update({port.key: self.perfquery(port)}))
        if not before:
            return
        counted = self.audited

        def compare(port: Port) -> None:
            first, last = before[port.key], self.perfquery(port)
            ours = port.need("counters")
            for name in sorted((first.keys() & STANDARD_COUNTERS) - ours.keys()):
                comparison.expect(False, f"{port}, {name}: ibwarden has nothing; perfquery has "
                                         f"{first[name]}")
            if unshown := STANDARD_COUNTERS - first.keys():
                comparison.missed.append(f"perfquery did not show {min(unshown)} for {port}")
            for name in sorted(ours.keys() & first.keys()):
                comparison.expect(first[name] <= ours[name] <= last[name],
                                  f"{port}, {name}: ibwarden has {ours[name]}; perfquery had "
                                  f"{first[name]} before and {last[name]} after")
                if name.startswith("PortFEC"):
                    self.said.append(Reading("perfquery", *port.key, ("counters", name),
                                             span=(first[name], last[name])))
        for key in before:
            comparison.attempt(lambda: compare(counted.ports[key]))

    def partitions(self, comparison: Comparison) -> None:
        def compare(port: Port) -> None:
            keys = re.findall(r" (0x\w{4})\b", self.smpquery("pkeys", port))
            comparison.match({"the keys": sorted(port.need("pkeys"))},
                             {"the keys": sorted(key for key in (int(text, 16) for text in keys)
                                                 if key & 0x7fff)}, f"{port}, ")
        if not self.audited.snapshot["complete"]:
            comparison.missed.append(f"ibwarden could not read {self.audited.gaps()}")
        # Every adapter has a table. A switch port's is read only if the port enforces it.
        for port in self.audited.sample(self.size,
                                        lambda port: "pkeys" in port.facts or not port.on_switch):
            comparison.attempt(compare, port)

    def firmware(self, comparison: Comparison) -> None:
        def compare(port: Port) -> None:
            output = self.programs.diag("vendstat", "-N", port.lid)
            shown = re.findall(r"fw_version:\s+(\S+)", output)
            if "firmware" not in port.node:
                comparison.match({}, {"the version": shown[0]}, f"{port}, ")
                return
            ours, theirs = ({"the version": [int(part) for part in version.split(".")]}
                            for version in (port.node["firmware"]["version"], shown[0]))
            comparison.match(ours, theirs, f"{port}, ")
            self.said.append(Reading("vendstat", port.key[0], None, ("firmware", "version"),
                                     ".".join(map(str, theirs["the version"]))))

        def should_have_version(port: Port) -> bool:
            """Never true on ibsim, where the query can crash an OpenSM."""
            if self.audited.simulated or "settings" not in port.facts:
                return False
            mask = self.audited.snapshot["port_settings"][port.facts["settings"]]["capabilities"]
            return bool(port.node.get("vendor_id") == MELLANOX and mask & VENDOR_CLASS
                        and port.node.get("device_id") != AGGREGATION_NODE)

        def is_wanted(port: Port) -> bool:
            has_lid = port.number == 0 or not port.on_switch
            return has_lid and ("firmware" in port.node or should_have_version(port))
        comparison.absent = ("they are never read from a simulated fabric" if self.audited.simulated
                             else "no device offers NVIDIA's query for the firmware version")
        for port in self.audited.sample(self.size, is_wanted):
            comparison.attempt(compare, port)

    def forwarding(self, comparison: Comparison) -> None:
        def compare(port: Port) -> None:
            if "forwarding" not in port.node:
                raise CannotRun(f"ibwarden did not read the forwarding table of {port}")
            output = self.programs.diag("ibroute", "-D", "-n", port.route)
            theirs = {f"LID {int(lid, 16)}": int(out)
                      for lid, out in re.findall(r"^(0x\w+) (\d+)", output, re.MULTILINE)}
            ours = {f"LID {lid}": out for lid, out in enumerate(bytes.fromhex(
                port.node["forwarding"])) if out <= port.node["port_count"]}
            comparison.match(ours, theirs, f"{str(port).rsplit(' port ', 1)[0]}, ")
        switches = self.fabric.sample(self.size, lambda port: port.number == 0)
        comparison.notes.append(f"{len(switches)} switches")
        comparison.absent = "no switch has a route"
        for switch in switches:
            comparison.attempt(compare, switch)

    def traces(self, comparison: Comparison) -> None:
        def compare(source: Port, destination: Port) -> None:
            traced = self.programs.ibwarden("trace", source.lid, destination.lid, "--from", saved,
                                            live=False)
            output = self.programs.diag("ibtracert", source.lid, destination.lid)
            hops = re.findall(r"^\[(\d+)\] -> \w+ port \{\w+\}\[(\d+)\]", output, re.MULTILINE)
            comparison.match(
                {"the ports": [(hop["from"]["port"], hop["to"]["port"]) for hop in traced["hops"]]},
                {"the ports": [(int(out), int(into)) for out, into in hops]},
                f"from {source} to {destination}, ")
        saved = self.scratch / "routes.json"
        saved.write_text(json.dumps(self.fabric.snapshot))
        hosts = self.fabric.sample(max(min(self.size, 4), 2), lambda port: not port.on_switch)
        comparison.absent = "there are not two hosts to trace between"
        for source, destination in zip(hosts, hosts[1:]):
            comparison.attempt(compare, source, destination)

    def managers(self, comparison: Comparison) -> None:
        def sminfo(*words: str) -> Facts:
            guid, priority, state = re.findall(
                r"sm guid (\w+),.* priority (\d+) state \d+ SMINFO_(\w+)",
                self.programs.diag("sminfo", *words))[0]
            return {f"{int(guid, 16):#018x}": (int(priority), state.lower()[:3])}

        def facts(manager: Json) -> Facts:
            return {manager["guid"]: (manager["priority"], manager["state"][:3])}
        managers = self.fabric.snapshot["managers"]
        for manager in managers:
            comparison.attempt(lambda: comparison.match(
                facts(manager), sminfo("-D", self.fabric.at(manager["at"]).route)))
        # With no route, sminfo asks the local port's SM LID, so it finds a master that ibwarden
        # missed.
        master = sminfo()
        comparison.expect(master in map(facts, managers), f"ibwarden lacks the master {master}")

    def paths(self, comparison: Comparison) -> None:
        def compare(path: Json) -> None:
            source, destination = self.qos.at(path["source"]), self.qos.at(path["destination"])
            selectors = [word for name in ("service_id", "pkey", "qos_class") if name in path
                         for word in (f"--{name}", path[name])]
            record = fields_of(self.programs.diag("saquery", "PR", "--slid", source.lid, "--dlid",
                                                  destination.lid, *selectors))
            comparison.match({"the SL": path.get("sl")},
                             {"the SL": int(record["sl"], 16) if record else None},
                             f"from {source} to {destination}, ")
        if not self.qos.snapshot.get("paths"):
            raise CannotRun(f"ibwarden got no answer from the SA. {self.qos.gaps()}")
        for path in self.qos.snapshot["paths"][:self.size]:
            comparison.attempt(compare, path)
