"""Every reader of files, and inputs that are past its limits."""
import gzip
from pathlib import Path

from rig.product import ROOT, Word

FABRIC = ROOT / "examples/sample-fabric.txt"
OPENSM_CONF = ROOT / "examples/management-on-vl15/opensm.conf"

# The file's name comes last.
READERS: dict[str, list[Word]] = {
    "fabric": ["audit", "--from"],
    "plan": ["audit", "--from", FABRIC, "--plan"],
    "waivers": ["audit", "--from", FABRIC, "--waivers"],
    "route dump": ["audit", "--from", FABRIC, "--routes-from"],
    "node-name map": ["audit", "--from", FABRIC, "--node-name-map"],
    "policy": ["qos", "lint"],
    "opensm.conf": ["qos", "lint", "--opensm-conf"],
    "qos-policy.conf": ["qos", "lint", "--opensm-conf", OPENSM_CONF, "--policy-file"],
    "partitions.conf": ["qos", "lint", "--opensm-conf", OPENSM_CONF, "--partitions-file"],
    "verify's record": ["verify", "--reexamine"],
    "perf's baseline": ["perf", "all", "127.0.0.1", "--baseline"],
    "history": ["history", "worse", "--history"],
}


def is_past_limit(reader: str, path: Path) -> bool:
    """The files that opensm.conf names are read as OpenSM would, and it unpacks nothing."""
    return path.suffix != ".gz" or reader not in ("qos-policy.conf", "partitions.conf")


def oversize_files(folder: Path) -> dict[str, Path]:
    """Each but the nesting is 5 GiB of text or more, and takes little room."""
    files = {"endless": Path("/dev/zero")}
    with open(folder / "sparse", "wb") as sparse:
        sparse.truncate(5 << 30)
    files["sparse"] = folder / "sparse"
    for name, piece in {"blank lines": b"\n", "comments": b"# " + b"x" * 61 + b"\n"}.items():
        files[name] = folder / f"{name}.gz"
        files[name].write_bytes(gzip.compress(piece * ((16 << 20) // len(piece))) * 321)
    files["nesting"] = folder / "nesting"
    files["nesting"].write_bytes(b'{"schema":"ibwarden.snapshot/1","nodes":' + b"[" * (17 << 20))
    return files
