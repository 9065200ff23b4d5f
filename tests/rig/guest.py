"""An emulated machine with two Soft-RoCE devices, rxe0 and rxe1, joined by a port to shape."""
import os
import re
import shlex
import shutil
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Callable, Mapping

from rig.guest_kernel import RigError, boot_files, program
from rig.product import IBWARDEN, Result

INSIDE = Path(__file__).resolve().parent / "inside"
# The port that examples/soft-roce.yaml describes.
WEIGHTED = "ets:48=strict,26=6,18=3,0=1"

Sink = Callable[[bytes], object]


def check_port(port: str, rate: str) -> None:
    queue = r"\d\d?(\+\d\d?)*=(strict|[1-9]\d{0,2})"
    dscps = [int(dscp) for dscp in re.findall(r"(\d+)[+=]", port)]
    if (not re.fullmatch(rf"none|fifo|ets:{queue}(,{queue}){{0,15}}", port)
            or len(set(dscps)) < len(dscps) or max(dscps, default=0) > 63):
        raise RigError(f"bad port '{port}': give none, fifo, or one like {WEIGHTED}")
    if not re.fullmatch(r"[1-9]\d*[kmg]bit", rate, re.IGNORECASE):
        raise RigError(f"bad rate '{rate}': give one like 20mbit")


def emulator(job: Path) -> list[str]:
    kernel, initramfs = boot_files()
    program("rdma", "iproute2")
    if not Path("/etc/libibverbs.d/rxe.driver").exists():
        raise RigError("libibverbs has no rxe provider: install the package ibverbs-providers")
    folder = str(job).replace(",", ",,")
    return [
        "setpriv", "--pdeathsig", "KILL", program("qemu-system-x86_64", "qemu-system-x86"),
        "-nodefaults", "-no-reboot", "-display", "none", "-nic", "none", "-m", "768",
        # Time is counted in instructions, so the guest is as fast on a busy host as on an idle one.
        "-accel", "tcg", "-icount", "shift=2", "-cpu", "max",
        "-kernel", str(kernel), "-initrd", str(initramfs), "-serial", f"file:{job}/console",
        "-append", "console=ttyS0 quiet panic=-1 mitigations=off rodata=off cryptomgr.notests",
        "-virtfs", "local,mount_tag=host,path=/,readonly=on,security_model=none,multidevs=remap",
        "-virtfs", f"local,mount_tag=job,path={folder},security_model=none"]


def job_script(words: list[str], port: str, rate: str) -> str:
    environment = {**os.environ, "TMPDIR": "/dev/scratch",
                   "PATH": f"{os.environ['PATH']}:/usr/sbin:/sbin:{INSIDE}"}
    exports = [f"export {name}={shlex.quote(value)}" for name, value in environment.items()
               if name.isidentifier() and name not in ("SHELLOPTS", "BASHOPTS", "UID", "EUID")]
    return "\n".join([*exports, f"cd {shlex.quote(os.getcwd())} || exit 99",
                      f"shape-port {port} {rate} || exit 99", f"exec {shlex.join(words)}", ""])


def stream(words: list[str], out: Sink, err: Sink, port: str = "none", rate: str = "20mbit",
           limit: float = 900) -> int:
    """Boots, runs a command as root, passes its output on as it comes, and returns its status."""
    check_port(port, rate)
    with tempfile.TemporaryDirectory(prefix="ibwarden-guest-") as scratch:
        job = Path(scratch)
        shutil.copy(INSIDE / "init", job)
        (job / "command").write_text(job_script(words, port, rate), errors="surrogateescape")
        with (open(job / "out", "x+b") as outputs, open(job / "err", "x+b") as errors,
              open(job / "console", "a") as console,
              subprocess.Popen(emulator(job), stdin=subprocess.DEVNULL, stdout=console,
                               stderr=console) as qemu):
            try:
                deadline, running = time.monotonic() + limit, True
                while running:
                    if time.monotonic() > deadline:
                        raise RigError(f"the guest was still running after {limit:g} s")
                    time.sleep(0.05)
                    running = qemu.poll() is None
                    err(errors.read())
                    out(outputs.read())
            finally:
                qemu.kill()
        if not (job / "status").exists():
            raise RigError("the guest stopped early:\n"
                           + (job / "console").read_text(errors="replace")[:3000])
        return int((job / "status").read_text())


def run_script(script: str, limit: float = 900) -> Result:
    """Runs a bash script, in which `ibwarden` is the program under test."""
    out, err = bytearray(), bytearray()
    script = f"PATH={shlex.quote(str(IBWARDEN.parent))}:$PATH\n{script}"
    status = stream(["bash", "-c", script], out.extend, err.extend, limit=limit)
    return Result(status, out.decode(errors="replace"), err.decode(errors="replace"))


def run_each(scripts: Mapping[str, str], prelude: str = "",
             limit: float = 900) -> dict[str, Result]:
    """Runs several scripts in turn in one boot, and keeps their results apart."""
    mark = "\n=== next result ===\n"
    whole = run_script(prelude + "".join(
        f"\n(\n{script}\n) >$TMPDIR/out 2>$TMPDIR/err; printf %d%s $? '{mark}'"
        f"\nfor file in out err; do cat $TMPDIR/$file; printf %s '{mark}'; rm $TMPDIR/$file; done"
        for script in scripts.values()), limit)
    pieces = whole.out.split(mark)
    if len(pieces) != 3 * len(scripts) + 1:
        raise RigError(f"some scripts did not run: {whole.err}")
    return {name: Result(int(pieces[3 * i]), pieces[3 * i + 1], pieces[3 * i + 2])
            for i, name in enumerate(scripts)}
