"""Tenants, from the policy to the ports of a twin with the real OpenSM."""
import json
import shutil

import pytest

from rig.lab import Lab
from rig.null_device import NULL_DEVICE
from rig.product import IBWARDEN, ROOT, ibwarden, run
from rig.tenants import (ADAPTERS, CLASSES, keys_by_smpquery, lids_of, reload, small_site,
                         try_policies)
from rig.topology import fat_tree
from rig.two_managers import MASTER, STANDBY, two_managers

TENANTS = CLASSES + """partitions:
  - {name: default, full: [sm1], limited: [all], ipoib: true}
  - {name: blue, pkey: 0x10, full: ['gpu[1-2]'], class: gpu, ipoib: true}
  - {name: red, pkey: 0x20, full: ['gpu[3-4]'], index0: true}
  - {name: data, pkey: 0x30, full: [oss1], limited: ['gpu[1-4]']}
"""
APART = ("reach", "gpu[1-2]", "gpu[3-4]", "--expect", "none")


def emit(folder, *more, names=ADAPTERS):
    return ibwarden("qos", "emit", "site.yaml", "--from", small_site(names).write(folder / "net"),
                    "-o", "out", "--format", "json", *more, cwd=folder)


@pytest.fixture
def emitted(tmp_path):
    (tmp_path / "site.yaml").write_text(TENANTS)
    assert emit(tmp_path).status == 0
    return tmp_path


@pytest.fixture
def lab(emitted):
    with Lab(emitted, "net", "--opensm-conf", "out/opensm.conf") as twin:
        yield twin


def test_reach_agrees_with_smpquery_and_saquery(tmp_path):
    counts = try_policies(tmp_path, range(12), sa_pairs=8)
    assert min(counts["paths given"], counts["paths refused"], counts["drifts before loading"]) > 5


def test_every_command_respects_the_tenants(lab):
    assert lab.ibwarden("qos", "check", "site.yaml").status == 0
    assert lab.ibwarden(*APART).status == 0
    assert lab.ibwarden("reach", "gpu[1-4]", "oss1", "--expect", "all").status == 0
    assert lab.json("reach", "gpu1", "gpu3", "--expect", "all").findings("partition.unreachable")
    listed = lab.ibwarden("discover", "--partitions").out
    assert "0x0030  data     oss1          gpu[1-4]" in listed
    stopped = lab.json("trace", "gpu3", "gpu1:mlx5_0")
    assert (stopped.status, stopped.json["arrives"]) == (1, False)
    assert "through 0x0020 (red)" in lab.ibwarden("trace", "gpu3", "gpu4").out
    routes = lab.json("audit", "--routes", "-o", "seen.json").json["summary"]["routes"]
    assert (routes["total"], routes["closed_by_partitions"]) == (56, 16)
    assert ibwarden(*APART, "--from", lab.folder / "seen.json").status == 0
    assert keys_by_smpquery(lab, lids_of(lab.folder / "seen.json")["gpu3 mlx5_0"])[0] == 0x8020
    across = lab.ibwarden("verify", "site.yaml", "--simulate", "--sender", "gpu3", "--receiver",
                          "gpu1:mlx5_0")
    assert across.status == 2 and "share no partition" in across.err


def test_a_real_run_of_verify_takes_the_partition_that_its_hosts_share(lab):
    """On null devices, which all have the partition 0x30, and of which only the first has 0x20."""
    assert lab.ibwarden("discover", "--partitions", "--routes", "-o", "seen.json").status == 0
    site, lids = small_site(), lids_of(lab.folder / "seen.json")

    def from_gpu3_to(other):
        ports = " ".join(f"{site[name].guid}:{lids[name]}" for name in ("gpu3 mlx5_0", other))
        return ibwarden("verify", "--sl-sweep", "--from", "seen.json", "--launcher", "local",
                        "--sender", "localhost:null0", "--receiver", "localhost:null1", "--yes",
                        "--window", "300ms", cwd=lab.folder,
                        env={**NULL_DEVICE, "NULL_DEVICE_PORTS": ports})

    assert "SLs carry traffic" in from_gpu3_to("oss1 mlx5_0").out
    assert "is not in the partition 0x0020" in from_gpu3_to("gpu4 mlx5_0").err
    assert "share no partition" in from_gpu3_to("gpu1 mlx5_0").err


def test_a_membership_that_was_edited_and_never_loaded_is_drift(lab):
    partitions = lab.folder / "out/partitions.conf"
    partitions.write_text(partitions.read_text().replace("=full, # gpu3", "=limited, # gpu3"))
    by_the_files = lab.json("qos", "check", "--opensm-conf", "out/opensm.conf")
    assert by_the_files.status == 1
    assert [one["message"] for one in by_the_files.findings("partition.drift")] == [
        "gpu3 is a full member of 0x0020 (red), but should be a limited member"]
    by_the_policy = lab.json("qos", "check", "site.yaml")
    assert "it makes gpu3 a limited" in by_the_policy.findings("partition.drift")[0]["message"]
    watch = ("watch", "--policy", "site.yaml", "--cycles", "1", "--listen", "off")
    assert "it makes gpu3 a limited" in lab.ibwarden(*watch).err
    reload(lab)
    assert lab.ibwarden("qos", "check").status == 0
    assert "gpu3 is a limited member" in lab.ibwarden(*watch).err


def test_a_file_that_opensm_discards_opens_the_fabric_and_fails_both_gates(lab):
    (lab.folder / "out/partitions.conf").write_text("")
    reload(lab)
    assert lab.json(*APART).json["summary"]["reachable"] == 8
    assert lab.json("qos", "check", "site.yaml").findings("partition.drift")


@pytest.mark.parametrize("word", ["off", "in", "out"])
def test_enforcement_is_read_from_the_switches(lab, word):
    conf = lab.folder / "out/opensm.conf"
    right = conf.read_text()
    conf.write_text(right + f"part_enforce {word}\n")
    reload(lab)
    as_written = lab.json("qos", "check")
    assert [one["rule"] for one in as_written.json["findings"]] == ["partition.unenforced"]
    assert lab.json(*APART).findings("partition.unenforced")
    conf.write_text(right)
    assert f"is '{word}'" in lab.json("qos", "check").findings("partition.drift")[0]["message"]


def test_a_tenant_of_2000_ports_is_loaded_whole(tmp_path):
    site = small_site()
    last = site["gpu4 mlx5_0"].guid + 1
    (tmp_path / "site.yaml").write_text(
        f"{CLASSES}port_groups: {{many: [0x1000-0x17cd]}}\n"
        f"partitions: [{{name: big, pkey: 0x10, full: [many, gpu3, {last:#x}]}}]\n")
    assert emit(tmp_path).status == 1  # for the default partition's IPoIB
    assert (tmp_path / "out/partitions.conf").read_text().count("=full") == 2000 + 1
    with Lab(tmp_path, "net", "--opensm-conf", "out/opensm.conf") as twin:
        assert twin.json("reach", "gpu[1-4]", "gpu[1-4]").json["summary"]["reachable"] == 2
        assert twin.ibwarden("qos", "check", "site.yaml").status == 0


def test_a_new_guid_joins_only_when_it_is_accepted(emitted):
    first = (emitted / "out/partitions.conf").read_text()
    assert emit(emitted, names=ADAPTERS[:-1]).status == 0
    more = [*ADAPTERS, "gpu3 mlx5_1"]
    newcomer = f"{small_site(more)['gpu3 mlx5_1'].guid + 1:#018x}"
    refused = emit(emitted, names=more)
    assert refused.status == 1
    assert newcomer in refused.findings("partition.unaccepted")[0]["message"]
    assert (emitted / "out/partitions.conf").read_text() == first
    assert emit(emitted, "--accept", newcomer, names=more).status == 0
    assert emit(emitted, names=more).status == 0
    assert (emitted / "out/partitions.conf").read_text().count(newcomer) == 2


def test_imported_and_linked_policies_keep_their_bindings(emitted):
    def blue_after_a_swap(policy):
        swapped = [{"gpu1 mlx5_0": "gpu3 mlx5_0", "gpu3 mlx5_0": "gpu1 mlx5_0"}.get(name, name)
                   for name in ADAPTERS]
        done = ibwarden("qos", "emit", policy, "--from", small_site(swapped).write(emitted / "n2"),
                        "-o", policy + ".out", "--format", "json", cwd=emitted)
        assert done.findings("partition.unaccepted")
        return (emitted / f"{policy}.out/partitions.conf").read_text()

    assert ibwarden("qos", "import", "--opensm-conf", "out/opensm.conf", "--from", "net", "-o",
                    "imported.yaml", cwd=emitted).status == 0
    (emitted / "link.yaml").symlink_to("site.yaml")
    for policy in "imported.yaml", "link.yaml":
        assert blue_after_a_swap(policy) == (emitted / "out/partitions.conf").read_text()


def test_bad_input_changes_no_file(emitted):
    def files():
        return {path: path.read_bytes() for path in emitted.rglob("*")
                if path.is_file() and path.name not in ("site.yaml", "net")}

    before = files()
    for text, cause in ((TENANTS.replace("gpu[3-4]", "gpu[3-5]"), "yaml:5:36: gpu5 is unknown"),
                        (CLASSES, "would no longer name this file")):
        (emitted / "site.yaml").write_text(text)
        done = emit(emitted, names=[*ADAPTERS, "new1 mlx5_0"])
        assert done.status == 2 and cause in done.err and files() == before


def test_the_first_format_of_bindings_opens(tmp_path):
    shutil.copy(ROOT / "examples/tenants.yaml", tmp_path / "site.yaml")
    sample = ROOT / "tests/samples/bindings-v1.json"
    shutil.copy(sample, tmp_path / "site.bindings.json")
    assert ibwarden("qos", "emit", "site.yaml", "-o", "out", cwd=tmp_path).status == 0
    oss = next(port for port in json.loads(sample.read_text())["ports"] if "oss1" in port["name"])
    assert f"{oss['guid']}=full, # oss1" in (tmp_path / "out/partitions.conf").read_text()


@pytest.mark.parametrize("tables, index, complaint", [
    ([["0x7fff", "0x0030", "0x8010"], ["0x7fff", "0x0030", "0x8010"]], "2", ""),
    ([["0x7fff", "0x8010"], ["0x7fff", "0x0030", "0x8010"]], "", "several indices"),
    ([["0xffff", "0x0000"]], "", "no port of this host")])
def test_the_environment_file_finds_the_index(emitted, tables, index, complaint):
    for device, keys in enumerate(tables):
        folder = emitted / f"sys/class/infiniband/mlx5_{device}/ports/1/pkeys"
        folder.mkdir(parents=True)
        for place, key in enumerate(keys):
            (folder / str(place)).write_text(key + "\n")
    script = (emitted / "out/blue.env").read_text().replace("/sys/", f"{emitted}/sys/")
    done = run("sh", "-euc", script + 'echo "${NCCL_IB_PKEY-},$UCX_IB_PKEY,$NCCL_IB_SL"')
    assert done.out == f"{index},0x0010,1\n" and complaint in done.err


def test_a_sites_file_is_imported(corpus, tmp_path):
    (tmp_path / "opensm.conf").write_text("qos TRUE\n")
    shutil.copy(corpus / "opensm/partitions.conf", tmp_path)
    assert ibwarden("qos", "import", "--opensm-conf", "opensm.conf", "--partitions-file",
                    "partitions.conf", "-o", "site.yaml", cwd=tmp_path).status == 0
    with Lab(tmp_path, fat_tree(2).write(tmp_path / "net"), "--opensm-conf", "opensm.conf") as twin:
        plan = twin.json("qos", "apply", "site.yaml")
        assert plan.json["partition_changes"] == [] and "ipoib.env" in plan.out


def test_apply_and_rollback_reach_both_managers(tmp_path):
    policy = tmp_path / "site.yaml"
    policy.write_text(f"""{CLASSES}ha: {{managers: [{MASTER}, {STANDBY}], failover_timeout: 3s}}
partitions:
  - {{name: default, full: [{MASTER}, {STANDBY}], limited: [all], ipoib: true}}
  - {{name: blue, pkey: 0x10, full: ['node0000[2-3]'], class: gpu, ipoib: true}}
  - {{name: red, pkey: 0x20, full: ['node0000[4-5]']}}
""")
    apart = ("reach", "node0000[2-3]", "node0000[4-5]", "--expect", "none")
    with two_managers(tmp_path / "site") as site:
        applied = site.qos("apply", policy, "--yes")
        assert applied.status == 0, applied.out + applied.err
        assert [(one["name"], one["new"], len(one["ports"]))
                for one in applied.json["partition_changes"]] == [
            ("blue", "full", 2), ("red", "full", 2), ("default", "limited", 12)]
        assert site.files(MASTER)["partitions.conf"] == site.files(STANDBY)["partitions.conf"]
        assert site.lab.ibwarden(*apart).status == 0
        drill = site.lab.json("sm", "drill", "--policy", policy, "--budget", "60s", "--yes",
                              "--fail-with", f"{IBWARDEN} inject stop-manager {MASTER}",
                              "--restore-with", f"{IBWARDEN} inject start-manager {MASTER}")
        assert drill.json["verdict"] == "pass", drill.out
        assert site.qos("rollback", "--yes").status == 0
        assert set(site.files(MASTER)) == set(site.files(STANDBY)) == {"opensm.conf"}
        assert site.lab.ibwarden(*apart).status == 1
