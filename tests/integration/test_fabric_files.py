"""--from on real sites' files, the listings, and what bad input gets."""
import gzip
import subprocess

import pytest

from rig.product import IBWARDEN, ROOT, ibwarden
from rig.topology import fat_tree

# Switches, adapters and links, and whether the file is whole.
CORPUS = {
    "selene-compute.txt": (666, 4341, 12852, True),
    "ndr-gpu.txt": (40, 582, 1114, True),
    "plafrim.txt": (9, 125, 201, True),
    "plafrim2.txt": (7, 96, 155, True),
    "plafrim2-second-subnet.txt": (1, 23, 23, True),
    "two-switches.txt": (2, 13, 16, True),
    "self-loops.txt": (2, 6, 10, False),
    "ends-disagree.txt": (2, 4, 7, True),
    "one-switch.txt": (1, 2, 2, True),
    "old-subnet.lst": (62, 3, 172, True),
    "port-list-excerpt.txt": (4, 3, 4, False),
}


def counts(result):
    summary = result.json["summary"]
    return summary["switches"], summary["adapters"], summary["links"], result.json["complete"]


@pytest.mark.parametrize("name", CORPUS)
def test_a_real_file_has_its_counts_however_it_is_saved_or_converted(corpus, name):
    path = corpus / "topologies" / name
    read = ibwarden("discover", "--from", path, "--format", "json")
    assert counts(read) == CORPUS[name] and read.status == (0 if CORPUS[name][3] else 3)
    windows = path.read_text().expandtabs().replace("\n", "\r\n").encode("utf-16")
    dump = ibwarden("discover", "--from", path, "--format", "ibnetdiscover").out
    for saved in (gzip.compress(windows, 1), read.out.encode(), dump.encode()):
        audit = ibwarden("audit", "--from", "-", "--format", "json", stdin=saved)
        assert counts(audit) == CORPUS[name] and audit.json["summary"] == read.json["summary"]


@pytest.mark.parametrize("name, slow", [
    ("selene-compute.txt", []), ("ndr-gpu.txt", []), ("plafrim2.txt", []),
    ("plafrim.txt", [("Voltaire 4036 # 4036-8500", 7), ("Voltaire 4036 # 4036-8524", 7)]),
    ("plafrim2-second-subnet.txt", [("MF0;switchIB-MLX01:IS5030/U1", 35), ("bright mlx4_0", 1)])])
def test_the_real_slow_links_are_found_and_no_others(corpus, name, slow):
    audit = ibwarden("audit", "--from", corpus / "topologies" / name, "--format", "json")
    assert sorted((end["node"], end["port"]) for finding in audit.findings("link.degraded")
                  for end in finding["where"]) == slow
    assert audit.status == 1  # the others are short of uplinks


def test_the_first_snapshot_format_opens_whole():
    sample = ROOT / "tests/samples/snapshot-v1.json"
    assert ibwarden("discover", "--from", sample, "--format", "json").out == sample.read_text()


@pytest.fixture(scope="module")
def dump(tmp_path_factory):
    return fat_tree(8).write(tmp_path_factory.mktemp("dump") / "net")


def rows(*words):
    return [line.split() for line in ibwarden("discover", "--from", *words).out.splitlines()]


def test_listings_and_filters(dump, tmp_path):
    def starting(prefix, *words):
        return [row for row in rows(dump, *words) if row and row[0].startswith(prefix)]
    assert len(starting(("leaf", "spine"), "--list", "switches")) == 12
    assert len(starting("node0", "--list", "hosts")) == 32
    assert starting(("leaf", "node0"), "--list", "routers") == []
    assert len(starting("leaf", "--list", "links", "--name", "LEAF00[12]")) == 16
    for words, count in (("node000[01-16]", 16), ("node00003:mlx5_0", 1), ("0001", 11)):
        assert len(starting("node0", "--list", "hosts", "--name", words)) == count
    assert starting("node0", "--list", "hosts", "--guid", "2c90000000061") == [
        ["node00001", "mlx5_0", "0x0002c90000000060", "-", "1", "leaf001", "port", "1"]]
    (tmp_path / "map").write_text('0x0002c90000000050 "rack\033[2J"\n')
    assert starting("rack", "--list", "switches", "--node-name-map", tmp_path / "map")[0][0] == (
        r"rack\x1b[2J")
    sample = ROOT / "tests/samples/dumps/ibnetdiscover.txt"
    assert rows(sample, "--list", "nodes", "--lid", 2)[1][0] == "left"


@pytest.mark.parametrize("content, words", [
    (None, "No such file"), (b"", "is empty"), (b"\x7fELF\0\1" * 9, "known format"),
    (b'{"schema": "ibwarden.snapshot/1", "nodes": [{', "cut short"),
    (gzip.compress(b'Ca 1 "H-0002c90000000010"' + b"\n" * 5_000_000), "more than 4,000,000 lines"),
    (gzip.compress(b"\n" * 300_000), "no fabric begins in the first 200,000 lines"),
    (b"ibwarn: [1] mad_rpc_open_port: can't open UMAD port\n", "only its tool's errors")],
    ids=["missing", "empty", "binary", "cut", "endless", "blank", "errors"])
def test_a_bad_file_gets_one_message_and_changes_nothing(tmp_path, content, words):
    if content is not None:
        (tmp_path / "bad").write_bytes(content)
    (tmp_path / "saved").write_text("kept")
    result = ibwarden("discover", "--from", tmp_path / "bad", "-o", tmp_path / "saved")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
    assert str(tmp_path / "bad") in result.err and words in result.err
    assert (tmp_path / "saved").read_text() == "kept"


def test_a_full_disk_is_an_error(dump):
    with open("/dev/full", "w") as full:
        done = subprocess.run([IBWARDEN, "audit", "--from", dump], stdout=full,
                              stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and "No space left" in done.stderr
