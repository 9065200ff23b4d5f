"""Compares ibwarden with infiniband-diags, mlxlink and ibdiagnet on a real fabric, and writes a
file for a report.

By default it only reads. --perftest and --calibrate load links, and need --yes. The file holds
names, GUIDs, the first readings of each kind and a sample of the devices' answers, and never a key.

Exit status: 0 if every comparison agrees, 1 if one differs, 2 for bad usage, and 3 if one could
not run in full. Status 3 takes precedence over status 1.
"""
import argparse
import os
import re
import shutil
import signal
import sys
import tempfile
from itertools import chain
from pathlib import Path
from typing import Optional

from .comparison import CannotRun
from .fabric import FabricCheck
from .programs import Programs
from .report import describe_setting, report_text, summary_line, without_keys
from .snapshot import Fabric
from .traffic import TrafficCheck
from .vendor import VendorCheck


def parse_options() -> argparse.Namespace:
    def host(text: str) -> str:
        if not re.fullmatch(r"(\w[\w.-]*@)?\w[\w.-]*(:(\w[\w.-]*)?(:\d+)?)?", text):
            raise argparse.ArgumentTypeError(f"'{text}' is not HOST[:DEVICE[:PORT]]")
        return text

    def key(text: str) -> int:
        if not re.fullmatch(r"0[xX][0-9a-fA-F]{1,16}|0|[1-9]\d{0,19}", text):
            raise argparse.ArgumentTypeError("give it in decimal, or as 0x and 16 digits")
        return int(text, 0)

    def positive(text: str) -> int:
        if not text.isdecimal() or int(text) == 0:
            raise argparse.ArgumentTypeError(f"'{text}' is not a whole number of 1 or more")
        return int(text)

    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False)
    add = parser.add_argument
    add("-o", "--output", metavar="FILE", default="hardware-check.txt",
        help="the file to write (%(default)s)")
    add("--ibwarden", metavar="PATH", help="the program to check; by default the one on PATH")
    add("-C", "--Ca", metavar="DEVICE", help="the local adapter")
    add("-P", "--Port", metavar="PORT", type=positive, help="the port of the local adapter")
    add("-t", "--timeout", metavar="MS", type=positive, default=1000,
        help="the longest wait for one reply (%(default)s)")
    add("-y", "--m_key", metavar="KEY", type=key, default=0, help="the subnet's M_Key")
    add("--sample", metavar="N", type=positive, default=24,
        help="how many ports or switches to compare one by one (%(default)s)")
    add("--link-health", action="store_true",
        help="also query NVIDIA ports' registers and modules, with ibwarden, mlxlink and ibdiagnet")
    add = parser.add_argument_group("loading links").add_argument
    add("--perftest", action="store_true",
        help="compare perftest with 'ibwarden perf' in six tests")
    add("--calibrate", metavar="POLICY",
        help="measure the shares of a policy that is in force, and compare them with the model's")
    add("--sender", metavar="HOST[:DEV[:PORT]]", type=host, action="append", default=[],
        help="give several to calibrate a switch port")
    add("--receiver", metavar="HOST[:DEV[:PORT]]", type=host)
    add("--yes", action="store_true", help="load the links; without this, only the plan is printed")
    add("--roce", action="store_true", help="for RoCE: skip the subnet, and only load links")
    add("--launcher", choices=["ssh", "srun", "local"], default="ssh")
    add("--launcher-option", metavar="WORD", action="append", default=[],
        help="an extra argument for ssh or srun")
    add("--agent", metavar="PATH", help="the path of ibwarden on the hosts; by default the same")
    add("--gid-index", metavar="N", type=int)
    add("--link-rate", metavar="RATE",
        help="the slowest link's rate, if it is below the adapters' rate")
    add("--iterations", metavar="N", type=positive,
        help="messages in each of the six tests; by default 4 s, or 1,000 round trips")
    add("--tcp-port", metavar="N", type=positive, default=18515,
        help="the TCP port of the tests' servers (%(default)s)")
    options = parser.parse_args()
    loads = options.perftest or options.calibrate
    if loads and not (options.sender and options.receiver):
        parser.error("--perftest and --calibrate need --sender and --receiver")
    if not loads and (options.roce or options.sender or options.receiver):
        parser.error("--roce, --sender and --receiver need --perftest or --calibrate")
    if options.roce and options.link_health:
        parser.error("--link-health needs a subnet to read, and --roce says that there is none")
    if options.calibrate and not os.access(options.calibrate, os.R_OK):
        parser.error(f"cannot read the policy {options.calibrate}")
    options.ibwarden = find_ibwarden(options.ibwarden) or parser.error(
        "ibwarden was not found; put it on PATH, or give --ibwarden")
    options.agent = options.agent or options.ibwarden
    return options


def find_ibwarden(given: Optional[str]) -> Optional[str]:
    here = Path(sys.argv[0]).resolve().parent
    places = [given] if given else ["ibwarden", f"{here}/../../../bin/ibwarden",
                                    f"{here}/../build/ibwarden"]
    found = (shutil.which(place) for place in places)
    return next((os.path.abspath(path) for path in found if path), None)


def check(options: argparse.Namespace, scratch: Path) -> int:
    programs = Programs(options)
    fabric, traffic = FabricCheck(programs, scratch), TrafficCheck(programs, scratch)
    vendor = VendorCheck(programs, scratch, fabric)
    if traffic.plan() and not options.yes:
        print("plan:", *traffic.plan(), "Nothing was done. Give --yes to run it.", sep="\n  ")
        return 3
    output = Path(options.output)
    if output.exists() and not output.is_file():
        raise OSError(0, "it is not a plain file")
    # A file that cannot be written should show before any link is loaded.
    with tempfile.TemporaryDirectory(dir=output.parent, prefix=".hardware-check") as staging:
        comparisons = []
        reading = () if options.roce else chain(fabric.comparisons(), vendor.comparisons())
        for comparison in chain(reading, traffic.comparisons()):
            comparisons.append(comparison)
            print(without_keys(summary_line(comparison), options.m_key), flush=True)
        try:
            traffic.attachments["host check"] = programs.ibwarden("host", "check", live=False)
        except CannotRun as cause:
            traffic.attachments["host check"] = str(cause)
        if not options.roce:
            traffic.attachments["replay"] = vendor.replay()
        seen = fabric.readings.get("audit") or fabric.readings.get("fabric")
        setting = list(describe_setting(programs, seen if isinstance(seen, Fabric) else None))
        text = report_text(setting, comparisons, programs, traffic.attachments)
        staged = Path(staging, output.name)
        staged.write_text(without_keys(text, options.m_key), encoding="utf-8", errors="replace")
        staged.replace(output)
    print(f"wrote {output}")
    if any(one.missed or one.result == "NOT RUN" for one in comparisons):
        return 3
    return int(any(one.differences for one in comparisons))


def main() -> int:
    os.environ.update(PATH=os.environ.get("PATH", os.defpath) + ":/usr/sbin:/sbin", LC_ALL="C")
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    options = parse_options()
    try:
        with tempfile.TemporaryDirectory() as scratch:
            return check(options, Path(scratch))
    except KeyboardInterrupt:
        print("hardware-check: interrupted; no file was written", file=sys.stderr)
        return 3
    except OSError as error:
        print(f"hardware-check: cannot write {options.output}: {error.strerror}", file=sys.stderr)
        return 2
