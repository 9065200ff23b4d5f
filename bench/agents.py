"""Measures the coordinator of many agents, which are real processes here, on null devices.

    PYTHONPATH=tests python3 bench/agents.py [--hosts 2048] [--adapters 1] [--launcher ssh|srun]

A shell script stands in for ssh or srun. Every adapter has a part in each round: two senders to a
receiver, with a paced flow and a probe in each of four classes.
"""
import argparse
import os
import tempfile
import time
from pathlib import Path

from rig.fleet import fleet, job, stand_in_slurm, stand_in_ssh

ROUNDS = 3
WINDOW = 2.0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hosts", type=int, default=2048)
    parser.add_argument("--adapters", type=int, default=1)
    parser.add_argument("--launcher", choices=["ssh", "srun"], default="ssh")
    options = parser.parse_args()
    hosts: dict[str, list[str]] = {f"gpu{i:05}": [] for i in range(options.hosts)}
    ports = ",".join(f"{0x100 + i}:{1 + i}" for i in range(options.adapters))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        env = stand_in_ssh(folder) | stand_in_slurm(folder) | {"NULL_DEVICE_PORTS": ports}
        start = time.perf_counter()
        # It starts with the usual soft limit on open files, and the agents share this machine.
        with fleet(folder, hosts, env=env, launcher=options.launcher, patience=60,
                   wrapper=["prlimit", "--nofile=1024:"]) as agents:
            count = len(agents.adapters)
            print(f"{count} adapters of {len(hosts)} hosts in {time.perf_counter() - start:.1f} s")
            jobs = [job([i, i + count // 3], i + 2 * (count // 3)) for i in range(count // 3)]
            for _ in range(ROUNDS):
                start, cpu = time.perf_counter(), agents.cpu_seconds()
                done = agents.run(*jobs, seconds=WINDOW, classes=4, pace=1)
                failures = [one["failure"] for one in done if one["failure"]]
                assert not failures and not agents.absentees, (failures[:3], len(agents.absentees))
                print(f"{len(jobs)} jobs of {WINDOW} s in {time.perf_counter() - start:.1f} s, "
                      f"with {agents.cpu_seconds() - cpu:.1f} s of the coordinator's CPU")
            files = len(os.listdir(f"/proc/{agents.process.pid}/fd"))
            print(f"coordinator: {agents.peak_bytes() / 1e6:.0f} MB at most, {files} open files")
            start = time.perf_counter()
        print(f"stopped in {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
