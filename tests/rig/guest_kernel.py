"""Debian's kernel, and a first file system that loads Soft-RoCE and enters the host's files.

The package is downloaded once into the cache, and never installed.
"""
import fcntl
import hashlib
import lzma
import os
import platform
import re
import shutil
import subprocess
import tarfile
import tempfile
from pathlib import Path

MODULES = ["virtio_pci", "9pnet_virtio", "9p", "veth", "sch_tbf", "sch_ets", "cls_u32",
           "crc32_generic", "configfs", "rdma_rxe", "rdma_ucm"]
# Where those and what they need can be. The rest of the package is 400 MB.
MODULE_FOLDERS = re.compile(r"/kernel/(crypto|lib|fs/(9p|netfs|fscache|configfs)"
                            r"|net/(9p|sched|ipv[46])"
                            r"|drivers/(virtio|net/veth|infiniband/(core|sw/rxe)))")

# All that is writable lies under /dev, so that no folder of the host's is hidden.
FIRST_PROCESS = """#!/busybox sh
for module in /modules/*; do /busybox insmod $module; done
share() { /busybox mount -t 9p -o trans=virtio,version=9p2000.L,msize=262144$3 $1 $2; }
share host /host ,ro,cache=loose
/busybox mount -t devtmpfs dev /dev
/busybox mkdir /dev/job /dev/scratch /dev/shm
share job /dev/job
/busybox mount -t tmpfs scratch /dev/scratch
/busybox mount --bind /host/dev/shm /dev/shm
/busybox ln -s /proc/self/fd /dev/fd
/busybox ln -s fd/0 /dev/stdin; /busybox ln -s fd/1 /dev/stdout; /busybox ln -s fd/2 /dev/stderr
/busybox mount --move /dev /host/dev
/busybox mount -t proc proc /host/proc
/busybox mount -t sysfs sys /host/sys
exec /busybox switch_root /host /bin/bash /dev/job/init
"""


class RigError(Exception):
    """The guest could not be made or run. The command in it is not at fault."""


def program(name: str, package: str) -> str:
    path = shutil.which(name, path=os.environ["PATH"] + ":/usr/sbin:/sbin")
    if not path:
        raise RigError(f"{name} is missing: install the package {package}")
    return path


def download(folder: Path) -> Path:
    depends = subprocess.run(["apt-cache", "depends", "linux-image-amd64"], capture_output=True,
                             text=True, env={**os.environ, "LC_ALL": "C"}).stdout
    package = re.search(r"Depends: (linux-image-\S+)", depends)
    if not package:
        raise RigError("apt does not know linux-image-amd64: run apt-get update")
    done = subprocess.run(["apt-get", "download", package[1]], cwd=folder, capture_output=True,
                          text=True)
    if done.returncode != 0:
        raise RigError(f"cannot download {package[1]}; try apt-get update: {done.stderr.strip()}")
    return next(folder.glob("*.deb"))


def unpack(package: Path) -> tuple[bytes, dict[str, bytes]]:
    image, modules = b"", {}
    with subprocess.Popen(["dpkg-deb", "--fsys-tarfile", package], stdout=subprocess.PIPE) as dpkg:
        with tarfile.open(fileobj=dpkg.stdout, mode="r|") as archive:
            for member in archive:
                is_image = "/boot/vmlinuz-" in member.name
                if not member.isfile() or not (is_image or MODULE_FOLDERS.search(member.name)):
                    continue
                file = archive.extractfile(member)
                assert file
                if is_image:
                    image = file.read()
                else:
                    name = Path(member.name).name.split(".")[0].replace("-", "_")
                    packed = member.name.endswith(".xz")
                    modules[name] = lzma.decompress(file.read()) if packed else file.read()
    return image, modules


def in_load_order(modules: dict[str, bytes]) -> list[str]:
    order: list[str] = []

    def add(name: str) -> None:
        if name in order or name not in modules:  # one that is missing is built in
            return
        needs = re.search(rb"\0depends=([\w,-]*)\0", modules[name])
        for needed in (needs[1].decode() if needs else "").replace("-", "_").split(","):
            add(needed)
        order.append(name)

    for name in MODULES:
        add(name)
    return order


def cpio(files: dict[str, bytes | None]) -> bytes:
    """An archive in the kernel's "newc" format. None makes a folder."""
    archive = bytearray()
    for number, (name, content) in enumerate([*files.items(), ("TRAILER!!!", b"")], 1):
        mode = 0o40755 if content is None else 0o100755
        fields = [number, mode, 0, 0, 1, 0, len(content or b""), 0, 0, 0, 0, len(name) + 1, 0]
        for piece in (b"070701" + "".join(f"{field:08x}" for field in fields).encode()
                      + name.encode() + b"\0", content or b""):
            archive += piece + bytes(-len(piece) % 4)
    return bytes(archive)


def uncompressed(image: bytes) -> bytes:
    """The kernel inside a boot image. An emulated CPU would take seconds to unpack it."""
    for found in re.finditer(b"\xfd7zXZ\0", image):
        try:
            return lzma.LZMADecompressor().decompress(image[found.start():])
        except lzma.LZMAError:
            continue
    return image


def boot_files() -> tuple[Path, Path]:
    """The kernel and its initramfs, made if the cache lacks them."""
    if platform.machine() != "x86_64":
        raise RigError("the guest runs the host's programs, and is made only for x86-64")
    recipe = hashlib.sha256(repr((MODULES, FIRST_PROCESS)).encode()).hexdigest()[:12]
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "ibwarden"
    made = cache / f"guest-{recipe}"
    cache.mkdir(parents=True, exist_ok=True)
    with open(cache / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not made.exists():
            busybox = Path(program("busybox", "busybox-static")).read_bytes()
            if b"/ld-linux" in busybox[:4096]:
                raise RigError("busybox is not static: install the package busybox-static")
            with tempfile.TemporaryDirectory(dir=cache) as scratch:
                image, modules = unpack(download(Path(scratch)))
                files: dict[str, bytes | None] = {
                    "dev": None, "host": None, "modules": None, "busybox": busybox,
                    "init": FIRST_PROCESS.encode()}
                for position, name in enumerate(in_load_order(modules)):
                    files[f"modules/{position:02}-{name}.ko"] = modules[name]
                staged = Path(scratch) / "staged"
                staged.mkdir()
                (staged / "kernel").write_bytes(uncompressed(image))
                (staged / "initramfs").write_bytes(cpio(files))
                staged.rename(made)
    return made / "kernel", made / "initramfs"
