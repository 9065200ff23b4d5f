"""Compares link health with NVIDIA's mlxlink, or mstflint's mstlink, which is the same program.

Its options, its names for ports and the keys of its JSON are those of mstflint's mlxlink/modules.
"""
import json
import re
import shutil
from typing import Iterator, Optional

from .comparison import CannotRun, Comparison, Json
from .programs import Programs, last_words
from .readings import Reading, celsius_span, hold_to, rate_span
from .snapshot import MELLANOX, Fabric, Port

SWITCH_IB, SWITCH_IB_2, QUANTUM, QUANTUM_2 = 52000, 53000, 54000, 54002
COUNTERS, MODULE = "Physical Counters and BER Info", "Module Info"
RATES = {"Raw Physical BER": "raw_ber", "Effective Physical BER": "effective_ber",
         "Symbol BER": "symbol_ber"}
COUNTS = {"Effective Physical Errors": "effective_errors", "Symbol Errors": "symbol_errors"}
LABELS = {"Vendor Name": "vendor", "Vendor Part Number": "part_number",
          "Vendor Serial Number": "serial_number"}
MEDIA = {"Passive copper cable": "copper", "Optical Module (separated)": "optical"}
# In the order of their numbers.
FEC_MODES = [
    "No FEC", "Firecode FEC", "Standard RS-FEC - RS(528,514)", "Standard LL RS-FEC - RS(271,257)",
    "Interleaved Quad RS-FEC - (544,514)", "Interleaved Quad RS-FEC + PLR - (546,516)",
    "Interleaved_Standard_RS-FEC - (544,514)", "Standard_RS-FEC - (544,514)",
    "Interleaved Octet RS-FEC + PLR - (546,516)", "Ethernet_Consortium_LL_50G_RS_FEC- (272,257+1)",
    "Interleaved_Ethernet_Consortium_LL_50G_RS_FEC -(272,257+1)",
    "Interleaved_Standard_RS_FEC_PLR - (544,514)", "RS-FEC - (544,514) + PLR",
    "LL-FEC - (271,257) + PLR", "Ethernet_Consortium_LL_50G_RS_FEC_PLR -(272,257+1)",
    "Interleaved_Ethernet_Consortium_LL_50G_RS_FEC_PLR - (272,257+1)"]


def port_words(port: Port) -> list[str]:
    """mlxlink names a switch's port as its front panel does."""
    model, number = port.node.get("device_id"), port.number
    if not port.on_switch and number == 1:
        return []
    if port.on_switch and model in (SWITCH_IB, SWITCH_IB_2):
        return ["-p", str(number)]
    if not port.on_switch or model not in (QUANTUM, QUANTUM_2):
        raise CannotRun(f"how mlxlink names {port} is not known")
    split = ""
    if port.node["port_count"] > (41 if model == QUANTUM else 65):
        number, split = (number + 1) // 2, "" if number % 2 else "/2"
    label = str(number) if model == QUANTUM else f"{(number + 1) // 2}/{2 - number % 2}"
    return ["-p", label + split]


def shown(output: Json, section: str, key: str) -> Optional[str]:
    text = output.get(section, {}).get(key)
    return text if isinstance(text, str) and text not in ("", "N/A") else None


def number_in(text: Optional[str]) -> Optional[float]:
    """A temperature is followed by its limits. 15E-255 is no errors, and 0E-0 no reading."""
    found = re.match(r"-?\d+(\.\d+)?(E-\d+)?", text or "")
    if not found or found[0] == "0E-0":
        return None
    return 0 if found[0].endswith("E-255") else float(found[0])


def readings_in(peer: str, port: Port, before: Json, after: Json) -> Iterator[Reading]:
    def reading(*path: str, exact: Json = None,
                span: Optional[tuple[float, float]] = None) -> Reading:
        return Reading(peer, *port.key, path, exact, span)

    def both(section: str, key: str) -> list[float]:
        numbers = [number_in(shown(output, section, key)) for output in (before, after)]
        return [one for one in numbers if one is not None and None not in numbers]

    for key, name in RATES.items():
        if rates := both(COUNTERS, key):
            yield reading("link_health", name, span=rate_span(*rates))
    # An EDR device has no "Symbol Errors" line; mlxlink shows its symbol errors as effective ones.
    for key, name in COUNTS.items():
        if (counts := both(COUNTERS, key)) and both(COUNTERS, "Symbol Errors"):
            yield reading("link_health", "counts", name, span=(counts[0], counts[1]))
    if minutes := both(COUNTERS, "Time Since Last Clear [Min]"):
        yield reading("link_health", "counts", "milliseconds",
                      span=((minutes[0] - 0.1) * 60_000, (minutes[1] + 0.1) * 60_000))
    if (degrees := both(MODULE, "Temperature [C]")) and any(degrees):  # 0 is no sensor
        yield reading("link_health", "celsius", span=celsius_span(*degrees))
    if (mode := shown(after, "Operational Info", "FEC")) in FEC_MODES:
        yield reading("link_health", "fec_mode", exact=FEC_MODES.index(mode))
    if (medium := shown(after, MODULE, "Cable Type")) in MEDIA:
        yield reading("link_health", "medium", exact=MEDIA[medium])
    for key, name in LABELS.items():
        if "cable" in port.facts and (label := shown(after, MODULE, key)):
            yield reading("cable", name, exact=label)


class LinkHealthCheck:
    """mlxlink reads a sample of ports before ibwarden's audit, and again after it."""

    def __init__(self, programs: Programs) -> None:
        self.programs = programs
        self.tool = next(filter(shutil.which, ("mlxlink", "mstlink")), None)
        self.ports: list[Port] = []
        self.before: dict[tuple[str, int], Json] = {}
        self.early = Comparison("", "")  # it keeps what went wrong before the audit
        self.outputs: list[Json] = []

    def ask(self, port: Port) -> Json:
        """These options only read. The one that clears counters is --pc."""
        device, number = self.programs.port_flags[1::2]
        text = self.programs.run(
            [str(self.tool), "-d", f"lid-{port.lid},{device},{number}", *port_words(port),
             "--show_counters", "--show_module", "--json"], good=(0, 1), kind="mlxlink")
        output = json.loads(text)["result"]["output"] if '"output"' in text else None
        if not isinstance(output, dict):
            raise CannotRun(f"{self.tool} could not read {port}: "
                            f"{last_words(self.programs.errors) or last_words(text)}")
        return output

    def read_before(self, fabric: Fabric) -> None:
        self.ports = fabric.sample(self.programs.options.sample, lambda port: (
            port.node.get("vendor_id") == MELLANOX and port.key in fabric.outside_cables))
        for port in self.ports if self.tool else []:
            self.early.attempt(lambda: self.before.update({port.key: self.ask(port)}))

    def compare(self, comparison: Comparison, audited: Fabric, readings: list[Reading]) -> None:
        def compare_port(key: tuple[str, int]) -> None:
            port = audited.ports[key]
            after = self.ask(port)
            self.outputs.append({"peer": self.tool, "guid": key[0], "port": key[1],
                                 "output": after})
            port.need("link_health")
            theirs = list(readings_in(str(self.tool), port, self.before[key], after))
            if not any(one.path[1] == "raw_ber" for one in theirs):
                comparison.missed.append(f"{self.tool} gave no bit error rate for {port}")
            for reading in theirs:
                hold_to(comparison, reading, port.facts, str(port))
            readings.extend(theirs)
        comparison.absent = "no NVIDIA port has a cable"
        if self.ports and not self.tool:
            raise CannotRun("neither mlxlink nor mstlink is installed")
        comparison.notes.append(f"{len(self.before)} ports; the reason for a link's last drop is "
                                "not compared")
        comparison.missed += self.early.missed
        for key in self.before:
            comparison.attempt(compare_port, key)
