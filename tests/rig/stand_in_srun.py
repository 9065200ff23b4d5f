"""Starts a step's tasks on this machine, and treats their streams and failures as srun 22.05 does.

SRUN_REFUSES names the nodes whose slurmd is gone, and SRUN_STALLS those whose task never begins.
"""
import contextlib
import os
import re
import resource
import selectors
import subprocess
import sys
import threading


def nodes_in(words: list[str]) -> list[str]:
    [listed] = [word.partition("=")[2] for word in words if word.startswith("--nodelist=")]
    return [stem + number for stem, numbers in re.findall(r"([^,\[\]]+)(?:\[(.*?)\])?", listed)
            for number in numbers.split(",")]


def copy_input(tasks: list["subprocess.Popen[bytes]"]) -> None:
    given = os.read(0, 65536)
    for task in tasks:
        assert task.stdin
        with contextlib.suppress(BrokenPipeError), task.stdin:
            task.stdin.write(given)


def main() -> None:
    split = sys.argv.index("--")
    nodes = nodes_in(sys.argv[:split])
    refused = set(nodes) & set(os.environ.get("SRUN_REFUSES", "").split())
    stalled = set(nodes) & set(os.environ.get("SRUN_STALLS", "").split())
    for node in refused:
        print(f"srun: error: Task launch for StepId=7.0 failed on node {node}: "
              "Communication connection failure", file=sys.stderr, flush=True)
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    tasks = [subprocess.Popen(sys.argv[split + 1:], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                              bufsize=0, env={**os.environ, "SLURMD_NODENAME": node,
                                              "SLURM_LAUNCH_NODE_IPADDR": "127.0.0.1"})
             for node in nodes if node not in refused | stalled]
    if not refused | stalled:
        threading.Thread(target=copy_input, args=[tasks], daemon=True).start()
    outputs = selectors.DefaultSelector()
    for label, task in enumerate(tasks):
        assert task.stdout
        outputs.register(task.stdout, selectors.EVENT_READ, label)
    unfinished = [b""] * len(tasks)
    while outputs.get_map():
        for key, _ in outputs.select():
            more = os.read(key.fd, 65536)
            if not more:
                outputs.unregister(key.fileobj)
            *lines, unfinished[key.data] = (unfinished[key.data] + more).split(b"\n")
            for line in lines:
                os.write(1, b"%4d: %s\n" % (key.data, line))


if __name__ == "__main__":
    main()
