"""The comparisons that load links."""
import re
import shlex
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Iterator

from .comparison import CannotRun, Comparison, Json
from .programs import Programs, last_words

PERF_TESTS = ["send-bw", "write-bw", "read-bw", "send-lat", "write-lat", "read-lat"]
PERF_TOLERANCE = {"bw": 0.10, "lat": 0.20}
SHARE_TOLERANCE = 0.02


class TrafficCheck:
    def __init__(self, programs: Programs, scratch: Path) -> None:
        self.programs, self.scratch, self.options = programs, scratch, programs.options
        self.attachments: dict[str, Json] = {}

    def plan(self) -> list[str]:
        options = self.options
        steps = []
        if options.perftest:
            steps.append(f"fill the path from {options.sender[0]} to {options.receiver} with "
                         "perftest and ibwarden perf in turn, for about a minute")
        if options.calibrate:
            steps.append(f"fill the paths from {', '.join(options.sender)} to {options.receiver} "
                         f"with the classes of {options.calibrate}, for up to a minute")
        return steps

    def comparisons(self) -> Iterator[Comparison]:
        for asked, subject, peer, work in [
                (self.options.perftest, "bandwidth and latency", "perftest", self.perftest),
                (self.options.calibrate, "arbitration", "measured shares", self.calibrate)]:
            if asked:
                comparison = Comparison(subject, peer)
                comparison.attempt(work, comparison)
                yield comparison

    def on_host(self, where: str, words: list[str]) -> list[str]:
        """`timeout` ends the program on the host even if this script is killed."""
        host, device, port = (where.split(":") + ["", ""])[:3]
        gid = self.options.gid_index
        words = ["timeout", "120", *words, "-F", "-u", "20", "-p", str(self.options.tcp_port),
                 *["-d", device] * bool(device), *["-i", port] * bool(port),
                 *["-x", str(gid)] * (gid is not None)]
        more = self.options.launcher_option
        if self.options.launcher == "ssh":
            return ["ssh", *more, "-T", "-oBatchMode=yes", "-oConnectTimeout=10",
                    "-oRemoteCommand=none", "--", host, shlex.join(words)]
        if self.options.launcher == "srun":
            return ["srun", "--nodes=1", "--ntasks=1", "--overlap", "--cpu-bind=none",
                    "--mpi=none", *more, f"--nodelist={host}", "--", *words]
        return words

    def figure(self, words: list[str], column: int, kind: str) -> float:
        """Runs a server and its client, and reads one column of perftest's table."""
        receiver = self.options.receiver
        address = ("127.0.0.1" if self.options.launcher == "local"
                   else receiver.split(":")[0].split("@")[-1])
        client = self.on_host(self.options.sender[0], [*words, address])
        with tempfile.TemporaryFile("w+", errors="replace") as log:
            try:
                server = subprocess.Popen(self.on_host(receiver, words), stdin=subprocess.DEVNULL,
                                          stdout=log, stderr=log)
            except OSError as error:
                raise CannotRun(f"cannot run {error.filename}: {error.strerror}") from None
            try:
                output = self.once_it_listens(client, server, kind)
            except CannotRun as cause:
                log.seek(0)
                raise CannotRun(f"{kind}: {cause}; the server: {last_words(log.read())}") from None
            finally:
                stop(server)
        rows = [line.split() for line in output.split("#bytes")[1].splitlines()[1:]]
        return float(next(row for row in rows if row and row[0].isdigit())[column])

    def once_it_listens(self, client: list[str], server: "subprocess.Popen[bytes]",
                        kind: str) -> str:
        # Each server takes one client, so it cannot be probed.
        deadline = time.monotonic() + 30
        while True:
            time.sleep(0.3)
            if server.poll() is not None:
                raise CannotRun(f"the server ended with status {server.returncode}")
            try:
                self.programs.transcript.pop(kind, None)
                return self.programs.run(client, kind=kind)
            except CannotRun:
                refused = re.search("Couldn't connect|refused", self.programs.errors)
                if not refused or time.monotonic() > deadline:
                    raise

    def perftest(self, comparison: Comparison) -> None:
        def compare(test: str) -> None:
            kind = test.split("-")[1]
            count = self.options.iterations
            length = ["-n", str(count)] if count else ["-D", "4"] if kind == "bw" else []
            column, unit = (3, "MiB/s") if kind == "bw" else (4, "us")
            peer = "ib_" + test.replace("-", "_")
            theirs = self.figure([peer, *length], column, peer)
            ours = self.figure([self.options.agent, "perf", test, *length], column, f"perf {test}")
            line = f"{test}: ibwarden has {ours:g} {unit}; perftest has {theirs:g} {unit}"
            comparison.notes.append(line)
            comparison.expect(theirs > 0 and abs(ours - theirs) <= PERF_TOLERANCE[kind] * theirs,
                              f"{line}, which is more than {PERF_TOLERANCE[kind]:.0%} apart")
        for test in PERF_TESTS:
            comparison.attempt(compare, test)

    def measure(self) -> Json:
        options = self.options
        words = ["verify", options.calibrate, "--receiver", options.receiver, "--yes", "--launcher",
                 options.launcher, "--agent", options.agent]
        words += [f"--sender={sender}" for sender in options.sender]
        words += [f"--launcher-option={word}" for word in options.launcher_option]
        words += [f"--{name.replace('_', '-')}={getattr(options, name)}"
                  for name in ("gid_index", "link_rate") if getattr(options, name) is not None]
        report = self.attachments["verify"] = self.programs.ibwarden(*words, live=False)
        if report.get("verdict") not in ("pass", "fail"):
            raise CannotRun("verify was inconclusive: " + "; ".join(
                one["message"] for one in report["findings"] if one["severity"] != "info"))
        return report

    def calibrate(self, comparison: Comparison) -> None:
        """Published readings of the arbitration rules differ, so the model gives a range."""
        policy, saved = self.options.calibrate, self.scratch / "calibration.json"
        ranges = {}
        if not self.options.roce:
            held = self.programs.ibwarden("qos", "check", policy, "-o", saved)
            drift = [one["message"] for one in held["findings"]
                     if re.search("drift|disabled|incomplete", one["rule"])]
            if drift:
                raise CannotRun(f"the ports do not hold {policy}; see 'ibwarden qos apply': "
                                f"{drift[0]}")
            predicted = self.attachments["qos predict"] = self.programs.ibwarden(
                "qos", "predict", policy, "--from", saved, live=False)
            ranges = {one["name"]: one["guaranteed_share"] for one in predicted["classes"]}
        report = self.measure()
        comparison.notes.append(f"on {report['summary']['medium']}, at "
                                f"{report['summary']['contended']}")
        for one in report["classes"]:
            if one["expected_share"] is None:
                continue
            if one["measured_share"] is None:
                comparison.missed.append(f"the share of {one['name']} was not measured")
                continue
            span = ranges.get(one["name"]) or dict.fromkeys(("min", "max"), one["expected_share"])
            worst = one["measured_share"] if one["worst_share"] is None else one["worst_share"]
            shares = [one["measured_share"], worst]
            line = (f"{one['name']} got {shares[0]:.1%}, and {shares[1]:.1%} at worst; the model "
                    f"allows {span['min']:.1%} to {span['max']:.1%}")
            comparison.notes.append(line)
            comparison.expect(span["min"] - SHARE_TOLERANCE <= min(shares)
                              and max(shares) <= span["max"] + SHARE_TOLERANCE, line)


def stop(process: "subprocess.Popen[bytes]") -> None:
    for ask in (None, process.terminate, process.kill):
        if ask:
            ask()
        try:
            process.wait(3)
            return
        except subprocess.TimeoutExpired:
            continue
