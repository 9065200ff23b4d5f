"""Input past a limit, output that cannot be written, and keys."""
import os
import shutil
import subprocess

import pytest

from rig.oversize import FABRIC, OPENSM_CONF, READERS, is_past_limit, oversize_files
from rig.product import IBWARDEN, ROOT, ibwarden, run
from rig.subnet import Subnet
from rig.topology import fat_tree

POLICY = ROOT / "policies/roce-lossless.yaml"
PRINTERS = [*(["audit", "--from", FABRIC, "--format", form]
              for form in ("text", "json", "html", "junit", "prometheus")),
            *(["discover", "--from", FABRIC, "--format", form]
              for form in ("json", "ibnetdiscover", "csv", "dot", "slurm")),
            ["diff", FABRIC, FABRIC], ["qos", "predict", POLICY], ["host", "emit", POLICY],
            ["qos", "import", "--opensm-conf", OPENSM_CONF], ["explain"], ["manual"], ["--help"]]
# The name of what they write comes last.
WRITERS = [["discover", "--from", FABRIC, "-o"], ["audit", "--from", FABRIC, "-o"],
           ["qos", "import", "--opensm-conf", OPENSM_CONF, "-o"], ["qos", "emit", POLICY, "-o"],
           ["host", "emit", POLICY, "-o"], ["manual", "-o"]]


def label(words):
    return " ".join(word for word in words if isinstance(word, str))


@pytest.fixture(scope="module")
def oversize(tmp_path_factory):
    return oversize_files(tmp_path_factory.mktemp("oversize"))


@pytest.mark.parametrize("reader", READERS)
def test_input_past_a_limit_is_refused_by_name(reader, oversize):
    for kind, path in oversize.items():
        if not is_past_limit(reader, path):
            continue
        result = ibwarden(*READERS[reader], path)
        assert (result.status, result.out) == (2, ""), kind
        assert str(path) in result.err and len(result.err) < 4000, kind


@pytest.mark.parametrize("words", PRINTERS, ids=label)
def test_a_closed_pipe_and_a_full_disk_are_errors(words):
    reader, closed = os.pipe()
    os.close(reader)
    for descriptor, cause in (closed, "pipe"), (os.open("/dev/full", os.O_WRONLY), "No space"):
        done = subprocess.run([IBWARDEN, *words], stdout=descriptor, stderr=subprocess.PIPE,
                              text=True)
        os.close(descriptor)
        assert done.returncode == 2 and cause in done.stderr, done.stderr


@pytest.mark.parametrize("words", WRITERS, ids=label)
def test_a_folder_that_cannot_be_written_is_named_and_loses_nothing(words, tmp_path):
    def contents():
        return {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}

    assert ibwarden(*words, tmp_path / "out").status in (0, 1)
    before = contents()
    # A limit on the size of files stands in for a disk that fills up.
    full = run("prlimit", "--fsize=50", IBWARDEN, *words, tmp_path / "out")
    assert (full.status, contents()) == (2, before) and str(tmp_path) in full.err, full.err
    tmp_path.chmod(0o555)
    as_user = ["setpriv", "--bounding-set=-dac_override"] if os.geteuid() == 0 else []
    result = run(*as_user, IBWARDEN, *words, tmp_path / "new")
    assert result.status == 2 and f"{tmp_path}/new" in result.err and "denied" in result.err


@pytest.mark.parametrize("words", [
    "qos import --opensm-conf conf -o conf", "qos import --opensm-conf conf -o rules",
    "qos lint --opensm-conf conf --format json --report-file ./link",
    "audit --from dump --plan plan.csv -o plan.csv", "audit --from dump -o dump",
    "audit --from saved.json --report-file saved.json",
    "diff dump saved.json --report-file saved.json",
    "discover --from saved.json --format dot -o saved.json",
    "audit --from dump -o new.json --report-file new.json"])
def test_an_output_never_replaces_an_input(words, tmp_path):
    shutil.copy(FABRIC, tmp_path / "dump")
    (tmp_path / "conf").write_text(f"qos TRUE\nqos_policy_file {tmp_path}/rules\n")
    (tmp_path / "rules").write_text("qos-ulps\ndefault: 0\nend-qos-ulps\n")
    (tmp_path / "link").symlink_to("conf")
    for name in ("plan.csv", "saved.json"):
        ibwarden("discover", "--from", "dump", "-o", name, cwd=tmp_path)
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    assert ibwarden(*words.split(), cwd=tmp_path).status == 2
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_snapshot_and_a_baseline_may_be_renewed_in_place(tmp_path):
    saved = tmp_path / "saved.json"
    ibwarden("discover", "--from", fat_tree(4).write(tmp_path / "dump"), "-o", saved)
    for words in (["discover", "--from", saved], ["audit", "--from", saved],
                  ["audit", "--from", tmp_path / "dump", "--baseline", saved]):
        inode = saved.stat().st_ino
        assert ibwarden(*words, "-o", saved).status == 0 and saved.stat().st_ino != inode


@pytest.mark.parametrize("form", ["slurm", "csv", "dot", "ibnetdiscover"])
def test_a_partial_scan_replaces_no_file_that_cannot_say_so(form, tmp_path):
    whole = fat_tree(4).write(tmp_path / "dump").read_bytes()
    words = ["discover", "--from", "-", "--format", form, "-o", tmp_path / "out"]
    assert ibwarden(*words, stdin=whole).status == 0
    good = (tmp_path / "out").read_bytes()
    partial = ibwarden(*words, stdin=whole[:-400])
    assert partial.status == 3 and (tmp_path / "out").read_bytes() == good
    assert str(tmp_path / "out") in partial.err


def test_keys_are_never_printed_or_saved(tmp_path):
    keys = {"m_key": 0x5ec2e7a1, "sm_key": 0x5ec2e7a2, "sa_key": 0x5ec2e7a3, "cc_key": 0x5ec2e7a4}
    for name, change in ("one", 0), ("other", 16):
        (tmp_path / name).write_text(
            "qos TRUE\n" + "".join(f"{key} {value + change:#x}\n" for key, value in keys.items()))
    (tmp_path / "typos").write_text("m_key 0x5ec2e7zz\nsm_key=0x5ec2e7a2\nsa_kye 0x5ec2e7a3\n")
    (tmp_path / "guid2mkey").write_text("0x2c9 0x5ec2e7a1 and more\n")
    conf, key, out = ["--opensm-conf", tmp_path / "one"], ["-y", hex(keys["m_key"])], tmp_path / "o"
    out.mkdir()
    with Subnet(FABRIC) as subnet:
        subnet.start_manager("-F", tmp_path / "one")
        results = [subnet.ibwarden(*words) for words in [
            ["audit", *key, "-o", out / "fabric.json", "--format", "html"],
            ["audit", "--m-key-file", tmp_path / "guid2mkey"],
            ["sm", "status", *key, *conf, "--opensm-conf", tmp_path / "other", "--format", "json"],
            ["sm", "drill", *key, "--fail-with", "true"],
            ["qos", "lint", *conf], ["qos", "lint", "--opensm-conf", tmp_path / "typos"],
            ["qos", "import", *conf], ["qos", "check", *key, *conf, "-o", out / "qos.json"],
            ["qos", "apply", ROOT / "policies/ai-training.yaml", *key, *conf],
            ["watch", *key, "--cycles", 1, "--listen", "off", "--history", out / "history.db"]]]
    assert [result.status == 2 for result in results] == [False, True] + [False] * 8
    texts = [result.out + result.err for result in results]
    for text in texts + [path.read_text(errors="replace") for path in out.iterdir()]:
        assert "5ec2e7" not in text.lower() and str(keys["m_key"])[:-2] not in text
