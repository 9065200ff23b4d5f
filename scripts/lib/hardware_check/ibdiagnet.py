"""Compares a sweep with what ibwarden reads from NVIDIA's ibdiagnet2.db_csv of the same fabric.

The options are those of NVIDIA's manual. None of them sets or clears anything.
"""
import csv
import re
import shutil
from itertools import islice
from pathlib import Path
from typing import Callable, Iterator, Optional

from .comparison import CannotRun, Comparison, Facts, Json
from .programs import Programs, last_words
from .readings import Reading, celsius_span, hold_to, rate_span, value_at
from .snapshot import Fabric, topology_facts

EXACT = [("firmware", "version"), ("adaptive_routing", "enabled"), ("adaptive_routing", "sl_mask"),
         ("cable", "vendor"), ("cable", "part_number"), ("cable", "serial_number"),
         ("link_health", "fec_mode"), ("link_health", "medium"),
         ("link_health", "last_drop", "reason"), ("link_health", "last_drop", "blame")]
SPANS: dict[tuple[str, ...], Callable[..., tuple[float, float]]] = {
    ("link_health", "raw_ber"): rate_span, ("link_health", "effective_ber"): rate_span,
    ("link_health", "symbol_ber"): rate_span, ("link_health", "celsius"): celsius_span}
SETTINGS = ["mtu", "mtu_capability", "vl_capability", "operational_vls", "vl_high_limit",
            "arbitration_high_capacity", "arbitration_low_capacity", "head_of_queue_lifetime",
            "vl_stall_count", "local_phy_errors_threshold", "overrun_errors_threshold"]

Records = dict[tuple[str, Optional[int]], Json]


def records_in(snapshot: Json) -> Records:
    records: Records = {}
    for node in snapshot["nodes"]:
        records[node["guid"], None] = node
        records.update({(node["guid"], port["port"]): port for port in node["ports"]})
    return records


def settings_in(snapshot: Json) -> Facts:
    return {f"{name} of {guid}/{port}": snapshot["port_settings"][record["settings"]].get(name)
            for (guid, port), record in records_in(snapshot).items()
            if port and "settings" in record and record.get("state") != "Down"
            for name in SETTINGS}


def headings_in(file: Path) -> Iterator[str]:
    """Each section's name and columns. Its rows may hold keys."""
    section = ""
    with file.open(errors="replace") as lines:
        for line in map(str.strip, lines):
            if section and re.fullmatch(r"[A-Za-z][^,]*(,\s*[A-Za-z][^,]*)*,?", line):
                yield f"{section}: {line}"
            section = line[6:] if re.fullmatch(r"START_\w+", line) else ""


def rows_about(file: Path, guids: set[str]) -> Iterator[Json]:
    """The rows on these nodes' links, modules and adaptive routing, even those ibwarden skips."""
    section, columns = "", list[str]()
    with file.open(errors="replace") as lines:
        for cells in csv.reader(line.replace("\0", "") for line in lines):
            if len(cells) == 1:
                wanted = re.fullmatch(r"START_((AR|PHY|CABLE)_\w+)", cells[0])
                section, columns = wanted[1] if wanted else "", []
            elif section and not columns:
                columns = cells
            elif section and cells and cells[0].lower() in guids and len(cells) == len(columns):
                yield {"peer": "ibdiagnet", "guid": cells[0].lower(), "section": section,
                       "output": {name: cell for name, cell in zip(columns, cells)
                                  if "key" not in name.lower()}}


def without_long_numbers(text: str) -> str:
    """Any long number may be a port's M_Key, which this program cannot recognise."""
    return re.sub(r"(?i)\b0x[0-9a-f]+|\b\d{6,}", "<number>", text)


class IbdiagnetCheck:
    def __init__(self, programs: Programs, scratch: Path) -> None:
        self.programs, self.folder = programs, scratch / "ibdiagnet"
        self.snapshot: Json = None
        self.failure: Optional[CannotRun] = None

    def why_absent(self, fabric: Fabric) -> str:
        if not shutil.which("ibdiagnet"):
            return "it is not installed"
        if fabric.simulated:
            return "it is never run on a simulator"
        usage = self.programs.run(["ibdiagnet", "--help"], good=range(256)) + self.programs.errors
        return "" if "discovery_only" in usage else "this ibdiagnet is not NVIDIA's, or is too old"

    def read(self, timeout: float) -> Json:
        """Runs ibdiagnet at the first call, and returns the same result at later calls."""
        if self.snapshot is None and self.failure is None:
            try:
                self.snapshot = self._run(timeout)
            except CannotRun as cause:
                self.failure = CannotRun(without_long_numbers(str(cause)))
        if self.failure:
            raise self.failure
        return self.snapshot

    def _run(self, timeout: float) -> Json:
        options = self.programs.options
        device, port = self.programs.port_flags[1::2]
        words = ["ibdiagnet", "-i", device, "-p", port, "-o", str(self.folder)]
        words += ["--m_key", hex(options.m_key)] * bool(options.m_key)
        # Every stage of ibdiagnet except discovery may query registers.
        words += (["--routing", "--get_phy_info", "--get_cable_info"] if options.link_health
                  else ["--discovery_only"])
        self.folder.mkdir()
        # ibdiagnet may exit with an error because it found a fault in the fabric.
        output = self.programs.run(words, good=range(256), timeout=timeout)
        file = self.folder / "ibdiagnet2.db_csv"
        if not file.exists():
            raise CannotRun(f"ibdiagnet wrote no {file.name}: "
                            f"{last_words(self.programs.errors) or last_words(output)}")
        self.programs.transcript["the headings of ibdiagnet2.db_csv"] = "\n".join(
            headings_in(file))
        return self.programs.ibwarden("discover", "--from", file, live=False)

    def outputs(self, guids: set[str]) -> list[Json]:
        most = 500
        try:
            return list(islice(rows_about(self.folder / "ibdiagnet2.db_csv", guids), most))
        except (OSError, csv.Error):
            return []

    def topology(self, comparison: Comparison, ours: Fabric) -> None:
        theirs = self.read(ours.longest_scan)
        for who, snapshot in (("ibwarden's scan", ours.snapshot), ("ibdiagnet's file", theirs)):
            if not snapshot["complete"]:
                comparison.missed.append(f"{who} lacks parts of the fabric")
        comparison.match(topology_facts(ours.snapshot), topology_facts(theirs))
        swept, stored = settings_in(ours.snapshot), settings_in(theirs)
        shared = swept.keys() & stored.keys()
        if unread := swept.keys() - stored.keys():
            comparison.missed.append(f"ibwarden did not read {len(unread):,} port settings from "
                                     f"ibdiagnet's file, such as {min(unread)}")
        comparison.match({key: swept[key] for key in shared}, {key: stored[key] for key in shared})

    def further(self, comparison: Comparison, audited: Fabric, audit_again: Callable[[], Fabric],
                readings: list[Reading]) -> None:
        ours, theirs = records_in(audited.snapshot), records_in(self.read(audited.longest_scan))
        has_counters = any("counters" in record for record in theirs.values())
        if not self.programs.options.link_health:
            comparison.absent = "ibdiagnet reads more than the topology only with --link-health"
        elif not has_counters:
            comparison.missed.append("ibwarden read no counters from ibdiagnet's file")
        for place in sorted(ours.keys() & theirs.keys(), key=str):
            for path in [*EXACT, *SPANS]:
                value = value_at(theirs[place], path)
                if value is None or path[0] not in ours[place]:
                    continue
                span = SPANS[path](value) if path in SPANS else None
                readings.append(Reading("ibdiagnet", *place, path, value, span))
                hold_to(comparison, readings[-1], ours[place], f"{place[0]}/{place[1] or 0}")
        if has_counters:
            self.counters(comparison, ours, theirs, records_in(audit_again().snapshot))

    @staticmethod
    def counters(comparison: Comparison, before: Records, theirs: Records, after: Records) -> None:
        for place in sorted(before.keys() & theirs.keys() & after.keys(), key=str):
            first, between, last = (side[place].get("counters", {})
                                    for side in (before, theirs, after))
            for name in sorted(first.keys() & between.keys() & last.keys() - {"saturated"}):
                comparison.expect(first[name] <= between[name] <= last[name],
                                  f"{place[0]}/{place[1]}, {name}: ibdiagnet has {between[name]}; "
                                  f"ibwarden had {first[name]} before and {last[name]} after")
