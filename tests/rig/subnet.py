"""A simulated subnet: ibsim, with real OpenSMs attached.

It shares no code with `ibwarden lab`, so that a fault in the product cannot hide in its own rig.
"""
import os
import re
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any, Callable, Mapping

from .product import IBWARDEN, PATH, Result, Word, run

UMAD2SIM = str(next(Path("/usr/lib").glob("*/umad2sim/libumad2sim.so")))
Process = subprocess.Popen[bytes]


def wait_until(condition: Callable[[], object], what: str, seconds: float = 300) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.02)


def text_of(path: Path) -> str:
    return path.read_text(errors="replace") if path.exists() else ""


class Manager:
    """One OpenSM."""

    def __init__(self, process: Process, folder: Path) -> None:
        self.process, self.folder = process, folder

    @property
    def log(self) -> str:
        return text_of(self.folder / "opensm.log")

    @property
    def output(self) -> str:
        return text_of(self.folder / "output")

    def wait_for(self, words: str, times: int = 1) -> None:
        def seen() -> bool:
            assert self.process.poll() is None, f"OpenSM stopped: {self.output}"
            return self.log.count(words) >= times
        wait_until(seen, f"'{words}' in OpenSM's log")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


class Subnet:
    """Use it in a `with` statement. It has no manager until start_manager()."""

    def __init__(self, topology: Path, simulator_env: Mapping[str, str] = {}) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="subnet")
        self.folder = Path(self._scratch.name)
        self.env = {"IBSIM_SOCKNAME": self.folder.name, "LD_PRELOAD": UMAD2SIM}
        self._processes: list[Process] = []
        counts = re.findall(rb"^(Switch|Ca|Rt)\s+(\d+)", topology.read_bytes(), re.MULTILINE)
        self.simulator = self._spawn(
            ["stdbuf", "-oL", "ibsim", "-s", "-N", len(counts) + 8,
             "-S", sum(kind == b"Switch" for kind, _ in counts) + 8,
             "-P", sum(int(ports) + 1 for _, ports in counts) + 8, topology.resolve()],
            {"IBSIM_SOCKNAME": self.folder.name, **simulator_env}, self.folder)
        self._wait_for_simulator("Network simulator ready")

    def __enter__(self) -> "Subnet":
        return self

    def __exit__(self, *_: object) -> None:
        for process in reversed(self._processes):
            process.kill()
            process.communicate()
        self._scratch.cleanup()

    def start_manager(self, *options: Word, host: str = "", wait: str = "SUBNET UP") -> Manager:
        """`host` is a Device.id. An OpenSM that was not given -F reads no file of this machine."""
        folder = Path(tempfile.mkdtemp(dir=self.folder))
        env = {**self.env, "OSM_CACHE_DIR": str(folder), "OSM_TMP_DIR": str(folder)}
        if host:
            env["SIM_HOST"] = host
        no_file = [] if "-F" in options else ["-F", "/dev/null"]
        words = ["opensm", "-f", folder / "opensm.log", "-d2", *no_file, *options]
        manager = Manager(self._spawn(words, env, folder), folder)
        manager.wait_for(wait)
        return manager

    def run(self, *words: Word, env: Mapping[str, str] = {}, **options: Any) -> Result:
        """Runs a program attached to the subnet."""
        return run(*words, env={**self.env, **env}, cwd=self.folder, **options)

    def ibwarden(self, *words: Word, **options: Any) -> Result:
        return self.run(IBWARDEN, *words, **options)

    def console(self, line: str) -> None:
        """Types at ibsim's console, and returns once ibsim has acted."""
        assert self.simulator.stdin
        prompts = text_of(self.folder / "output").count("sim>")
        self.simulator.stdin.write(f"{line}\n".encode())
        self.simulator.stdin.flush()
        self._wait_for_simulator("sim>", prompts + 1)

    def _wait_for_simulator(self, words: str, times: int = 1) -> None:
        def seen() -> bool:
            output = text_of(self.folder / "output")
            assert self.simulator.poll() is None, f"ibsim stopped: {output[-2000:]}"
            return output.count(words) >= times and "sim>" in output
        wait_until(seen, f"'{words}' from ibsim")

    def _spawn(self, words: list[Any], env: Mapping[str, str], folder: Path) -> Process:
        with open(folder / "output", "wb") as output:
            self._processes.append(subprocess.Popen(
                ["setpriv", "--pdeathsig", "KILL", "env",
                 *(f"{name}={value}" for name, value in env.items()), *map(str, words)],
                env={**os.environ, "PATH": PATH}, cwd=folder, stdin=subprocess.PIPE,
                stdout=output, stderr=output))
        return self._processes[-1]
