"""Runs programs on tests/tools/null_device.cpp, which stands in for InfiniBand adapters."""
import contextlib
import os
import socket
import subprocess
import time
from pathlib import Path
from typing import Iterator, Mapping

from rig.product import BUILD, Word

NULL_DEVICE = {"LD_PRELOAD": str(BUILD / "tests/libnull_device.so")}


def free_port() -> int:
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def is_listening(port: int) -> bool:
    """Without connecting, which would use up a server that takes one client."""
    return any(fields[1].endswith(f":{port:04X}") and fields[3] == "0A"
               for table in Path("/proc/net").glob("tcp*")
               for fields in map(str.split, table.read_text().splitlines()))


@contextlib.contextmanager
def server(port: int, *words: Word,
           env: Mapping[str, str] = NULL_DEVICE) -> Iterator["subprocess.Popen[str]"]:
    """A program that listens on this port. It is killed on leaving."""
    with subprocess.Popen([str(word) for word in words], env={**os.environ, **env}, text=True,
                          stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        try:
            deadline = time.monotonic() + 60
            while not is_listening(port):
                assert process.poll() is None, process.communicate()
                assert time.monotonic() < deadline, f"{words[0]} does not listen"
                time.sleep(0.02)
            yield process
        finally:
            process.kill()
