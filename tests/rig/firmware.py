"""A simulated subnet whose replies can take as long as firmware's, for benchmarks."""
import mmap
import os
import struct
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Iterator

from .product import BUILD, PATH, Word
from .subnet import Subnet

CONTROL = struct.Struct("QQQ")  # as in tests/tools/firmware_delay.cpp


@dataclass
class Cost:
    status: int
    seconds: float
    cpu_seconds: float
    peak_megabytes: float
    mads: int = 0
    longest_queue: int = 0  # at any one destination; only known with the delay
    simulator_cpu_seconds: float = 0


def cost_of(*words: Word, env: dict[str, str] = {}, cwd: Path | None = None) -> Cost:
    """GNU time reads the peak memory, which wait4() here would mix with this process's own."""
    with tempfile.NamedTemporaryFile("r") as usage:
        start = time.perf_counter()
        status = subprocess.call(
            ["/usr/bin/time", "-q", "-o", usage.name, "-f", "%U %S %M", "env",
             *(f"{name}={value}" for name, value in env.items()), *map(str, words)],
            env={**os.environ, "PATH": PATH}, cwd=cwd, stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL)
        seconds = time.perf_counter() - start
        user, system, kibibytes = map(float, usage.read().split())
    return Cost(status, seconds, user + system, kibibytes * 1024 / 1e6)


class SlowSubnet(Subnet):
    """Replies are delayed only inside measure() and delayed(), so that OpenSM starts quickly."""

    def __init__(self, topology: Path) -> None:
        self._file = tempfile.NamedTemporaryFile()
        self._file.truncate(CONTROL.size)
        self._control = mmap.mmap(self._file.fileno(), CONTROL.size)
        super().__init__(topology, {"LD_PRELOAD": str(BUILD / "tests/libfirmware_delay.so"),
                                    "FIRMWARE_DELAY_FILE": self._file.name})

    def __enter__(self) -> "SlowSubnet":
        return self

    @contextmanager
    def delayed(self) -> Iterator[None]:
        CONTROL.pack_into(self._control, 0, 1, 0, 0)
        yield
        CONTROL.pack_into(self._control, 0, 0, 0, 0)

    def measure(self, *words: Word, delay: bool = True) -> Cost:
        CONTROL.pack_into(self._control, 0, delay, 0, 0)
        before = self._simulator_cpu()
        cost = cost_of(*words, env=self.env, cwd=self.folder)
        cost.simulator_cpu_seconds = self._simulator_cpu() - before
        _, cost.mads, cost.longest_queue = CONTROL.unpack_from(self._control)
        CONTROL.pack_into(self._control, 0, 0, 0, 0)
        return cost

    def _simulator_cpu(self) -> float:
        fields = Path(f"/proc/{self.simulator.pid}/stat").read_text().split()
        return (int(fields[13]) + int(fields[14])) / os.sysconf("SC_CLK_TCK")
