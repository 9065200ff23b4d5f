"""`host check` on saved copies of /sys, alone and as a cluster."""
import os
import shutil
import tarfile

import pytest

from rig.product import ROOT, ibwarden
from rig.sysfs import Host, link, write

LOSSLESS = ROOT / "policies/roce-lossless.yaml"


@pytest.fixture
def host(tmp_path):
    return Host(tmp_path / "host", adapters=3)


def check(folder, *words):
    return ibwarden("host", "check", "--sysfs", folder, "--format", "json", *words, timeout=30)


def faults(result):
    return {(finding["rule"], place.get("node") or place["file"])
            for finding in result.json["findings"] if finding["severity"] != "info"
            for place in finding["where"]}


def gaps(result):
    return [gap["what"] for gap in result.json["not_checked"]]


def test_a_real_h100_host(corpus, tmp_path):
    with tarfile.open(corpus / "hosts/h100.tar.gz") as archive:
        archive.extractall(tmp_path)
    result = check(tmp_path / "h100")
    assert (result.status, faults(result)) == (0, set())
    ports = [device["ports"][0] for device in result.json["devices"]]
    assert [(port["link_layer"], port["state"], port["rate"], port["gbit_per_second"])
            for port in ports] == [("InfiniBand", "ACTIVE", "4xNDR", 400)] * 8 + [
                ("Ethernet", "ACTIVE", None, 200)]
    assert ports[0]["bytes_sent"] == 4 * 230442669431839
    assert ports[0]["saturated_counters"] == ["excessive_buffer_overrun_errors"]
    assert ports[0]["lid"] is None
    assert any(gap.startswith("the PCIe link of mlx5_0") for gap in gaps(result))
    shown = ibwarden("host", "check", "--sysfs", tmp_path / "h100").out
    assert shown.count("  at mlx5_") == 9 and "link_downed 255 (saturated)" in shown


@pytest.mark.parametrize("part", [".", "sys", "sys/class/infiniband"])
def test_a_healthy_host_from_any_level_of_its_copy(host, part):
    result = check(host.root / part)
    assert (result.status, result.json["findings"]) == (0, [])
    device = result.json["devices"][0]
    assert (device["guid"], device["pci"]["address"], device["pci"]["max_virtual_functions"]) == (
        "0x0c42a10300000001", "0000:01:00.0", 8)
    port = device["ports"][0]
    assert (port["lid"], port["rate"], len(port["gids"])) == (26, "4xHDR", 1)
    assert port["interfaces"] == [{"name": "ib1", "mtu": 2044}]
    assert any("interrupts" in gap for gap in gaps(result)) == (part == "sys/class/infiniband")


@pytest.mark.parametrize("files, rule, words", [
    ({"ports/1/state": "1: DOWN", "ports/1/phys_state": "2: Polling"}, "port-down", "Polling"),
    ({"ports/1/state": "2: INIT", "ports/1/sm_lid": "0x0"}, "no-manager", "no subnet manager"),
    ({"device/current_link_width": 8}, "pcie-degraded", "x8 at 16 GT/s (126 Gb/s)"),
    ({"device/current_link_speed": "8 GT/s", "device/../max_link_speed": "8 GT/s",
      "device/../max_link_width": 16}, "pcie-degraded", "its slot only x16 at 8 GT/s"),
    ({"ports/1/rate": "400 Gb/sec (4X NDR)", "board_id": "other"}, "pcie-narrow", "252 Gb/s"),
    ({"ports/1/rate": "100 Gb/sec (2X HDR)"}, "port-slow", "2xHDR"),
    ({"device/local_cpulist": "16-31"}, "remote-interrupts", "1 of 1"),
    ({"fw_ver": "20.40.1000"}, "firmware-differs", "20.39.1002 on 2 of the 3"),
    ({"fw_ver": "22.31.1014", "board_id": "other"}, "firmware-old", "22.31.1014"),
])
def test_one_fault_is_one_finding(host, files, rule, words):
    host.set("mlx5_1", files)
    result = check(host.sys, "--min-firmware", "16.35.2000")
    assert (result.status, faults(result)) == (1, {("host." + rule, "mlx5_1")})
    assert words in result.json["findings"][0]["message"]
    assert check(host.sys, "-d", "mlx5_0", "-d", "mlx5_2").status == 0


def test_the_link_above_a_pcie_switch_counts_too(host):
    host.add("mlx5_3", bridges=["0000:00:04.0", "0000:41:00.0", "0000:42:00.0"])
    assert check(host.sys).status == 0
    host.set("mlx5_3", {"device/../../current_link_width": 4})
    [finding] = check(host.sys).findings("host.pcie-degraded")
    assert "switch above the adapter has a link of x4" in finding["message"]
    assert "0000:41:00.0" in str(finding["where"])


def test_the_management_device_of_a_multi_plane_adapter_is_not_another_adapter(host):
    host.add("smi0")
    host.set("mlx5_0", {"ports/1/cap_mask": "0xa751ec48"})
    host.set("smi0", {"ports/1/cap_mask": "0xa750e848",
                      "ports/1/gids/0": "fe80:0000:0000:0000:0c42:a103:0000:0001"})
    assert [one["name"] for one in check(host.sys).json["devices"]] == [
        "mlx5_0", "mlx5_1", "mlx5_2"]


def test_qdr_fits_eight_lanes_of_pcie_2(host):
    host.set("mlx5_0", {"ports/1/rate": "40 Gb/sec (4X QDR)", "board_id": "other", **{
        f"device/{which}_link_{what}": value for which in ("current", "max")
        for what, value in (("speed", "5.0 GT/s PCIe"), ("width", 8))}})
    assert check(host.sys).status == 0


def test_missing_modules_and_drivers(host):
    (host.sys / "module/ib_umad").rmdir()
    shutil.rmtree(host.sys / "bus/pci/devices/0000:03:00.0/infiniband")
    assert faults(check(host.sys)) == {
        ("host.missing-module", "/sys/module/ib_umad"),
        ("host.missing-module", "/sys/bus/pci/devices/0000:03:00.0")}


def test_kinds_of_device(host):
    for name in ("mlx5_0", "mlx5_1", "mlx5_2"):
        host.make_roce(name, "eth" + name[-1])
    host.set("mlx5_1", {"node_type": "4: RNIC"})
    host.set("mlx5_2", {"ports/1/gid_attrs/types/0": "RoCE v2", "device/current_link_width": 0})
    link(host.device("mlx5_2") / "device/physfn", "../0000:01:00.0")
    result = check(host.sys)
    assert result.status == 0
    devices = result.json["devices"]
    assert [one["ports"][0]["transport"] for one in devices] == ["RoCE v1+v2", "iWARP", "RoCE v2"]
    assert devices[2]["pci"]["physical_function"] == "0000:01:00.0"


def values(tree, path=()):
    if isinstance(tree, (dict, list)):
        for key, value in tree.items() if isinstance(tree, dict) else enumerate(tree):
            yield from values(value, (*path, key))
    else:
        yield path, tree


SPOILERS = {
    "words": lambda path: path.write_text("N/A (no PMA)\n"),
    "bytes": lambda path: path.write_bytes(b"\xff\x1b[2J"),
    "huge": lambda path: path.write_text("7" * 100_000),
    "pipe": os.mkfifo,
    "folder": lambda path: path.mkdir(),
    "loop": lambda path: path.symlink_to(path.name),
}


@pytest.mark.parametrize("spoiler", SPOILERS)
def test_an_odd_file_costs_only_its_own_value(host, spoiler):
    before = set(values(check(host.sys).json["devices"]))
    files = ["ports/1/state", "ports/1/lid", "ports/1/counters/symbol_error", "node_guid",
             "device/current_link_speed", "device/local_cpulist"]
    for name in files:
        (host.device("mlx5_0") / name).unlink()
        SPOILERS[spoiler](host.device("mlx5_0") / name)
    result = check(host.sys)
    assert result.status == 3, "a port's state is not known"
    assert {(path[-1], value) for path, value in set(values(result.json["devices"])) - before} == {
        (key, None) for key in ("state", "lid", "symbol_error", "guid", "gigatransfers")}
    assert all(any(gap.endswith("mlx5_0/" + name) for gap in gaps(result)) for name in files)


@pytest.mark.parametrize("file, words", [
    ("ports/1/state", []), ("ports", []), (".", []),
    ("fw_ver", ["--min-firmware", "16.35.2000"]),
    ("ports/1/link_layer", ["--policy", "roce.yaml"]),
    ("ports/1/rate", ["--policy", "rate.yaml"])])
def test_a_host_does_not_pass_without_the_evidence(host, tmp_path, monkeypatch, file, words):
    monkeypatch.chdir(tmp_path)
    classes = "classes: [{name: a, sl: 0, share: 100%, dscp: 0}]\n"
    write(tmp_path, {"roce.yaml": classes + "roce: {lossless: [a]}",
                     "rate.yaml": classes + "fabric: {link_rate: 200Gbit}"})
    assert check(host.sys, *words).status == 0
    (host.device("mlx5_1") / file).resolve().rename(tmp_path / "lost")
    line = ibwarden("host", "check", "--sysfs", host.sys, "--format", "line", *words)
    assert line.status == 3 and line.out.startswith("incomplete") and "mlx5_1" in line.out
    host.set("mlx5_0", {"device/local_cpulist": "16-31"})
    assert check(host.sys, *words).status == 1
    assert check(host.sys, *words, "--ignore", "host.remote-interrupts").status == 3


def test_a_copy_that_lacks_the_policys_settings_does_not_pass(host):
    host.make_roce("mlx5_0", "eth0")
    assert check(host.sys, "-d", "mlx5_0", "--policy", LOSSLESS).status == 3


def test_a_port_whose_counters_were_not_read_is_not_known_to_be_unused(host):
    host.set("mlx5_2", {"ports/1/state": "1: DOWN", "ports/1/phys_state": "2: Polling",
                        "ports/1/counters/port_xmit_data": "N/A (no PMA)"})
    assert check(host.sys, "--expect", "2x200Gbit").status == 1


def test_one_host_is_not_reported_as_many(host):
    result = check(host.sys, "--launcher", "local", "--hosts", "gpu[01-04]")
    assert result.status == 2 and "the same folder for every host" in result.err


def test_no_device_is_never_healthy(tmp_path):
    assert check(tmp_path).status == check(tmp_path / "absent").status == 2
    result = check(Host(tmp_path / "bare", adapters=0).sys / "..")
    assert result.status == 2
    (tmp_path / "bare/sys/class").mkdir()
    assert check(tmp_path / "bare").findings("host.no-device")


def test_roce_settings_in_a_copy(host):
    host.make_roce("mlx5_0", "bond0", mtu=1500)
    (host.sys / "class/net/bond0/lower_eth0").mkdir()
    write(host.sys / "kernel/config/rdma_cm/mlx5_0/ports/1",
          {"default_roce_mode": "IB/RoCE v1", "default_roce_tos": 160})
    write(host.sys / "class/net/eth0/ecn", {
        "roce_np/cnp_dscp": 0, "roce_np/cnp_802p_prio": 6,
        **{f"roce_{role}/enable/{priority}": int((role, priority) != ("rp", 5))
           for role in ("np", "rp") for priority in range(8)}})
    result = check(host.sys, "--policy", LOSSLESS)
    assert result.status == 1
    assert {finding["fix"] for finding in result.findings("host.roce-mismatch")} == {
        "mkdir -p /sys/kernel/config/rdma_cm/mlx5_0 && "
        "echo 'RoCE v2' > /sys/kernel/config/rdma_cm/mlx5_0/ports/1/default_roce_mode",
        "ip link set dev bond0 mtu 9000",
        "echo 1 > /sys/class/net/eth0/ecn/roce_rp/enable/5",
        "echo 48 > /sys/class/net/eth0/ecn/roce_np/cnp_dscp"}
    assert "1024" in result.findings("host.mtu-low")[0]["message"]
    assert "PFC of mlx5_0" in gaps(result)


def cluster(tmp_path, *words):
    return check(tmp_path / "{host}", "--launcher", "local", *words)


def test_a_cluster_names_the_odd_host_and_the_silent_one(tmp_path):
    hosts = [Host(tmp_path / f"gpu0{number}", adapters=1) for number in range(1, 5)]
    assert cluster(tmp_path, "--hosts", "gpu[01-04]").status == 0
    assert cluster(tmp_path, "--hosts", "gpu[01-04]", "--policy", LOSSLESS).status == 3, "no MTU"
    hosts[1].set("mlx5_0", {"fw_ver": "20.28.1002"})
    hosts[2].add("mlx5_1")
    (tmp_path / "list").write_bytes(b"\xef\xbb\xbf# ours\r\ngpu[01-02,04] slots=8\r\n\r\ngpu03\r\n")
    result = cluster(tmp_path, "--hostfile", tmp_path / "list", "--policy", LOSSLESS)
    assert (result.status, faults(result)) == (1, {
        ("host.differs", "gpu02"), ("host.firmware-old", "gpu02:mlx5_0"),
        ("host.differs", "gpu03")})
    result = cluster(tmp_path, "--hosts", "gpu01,gone,gpu01")
    assert (result.status, result.json["summary"]) == (3, {"hosts": 2, "answered": 1})
    assert "not a folder" in result.findings("host.unreachable")[0]["where"][0]["note"]


def test_a_host_that_hangs_costs_only_its_timeout(tmp_path):
    agent = tmp_path / "agent"
    agent.write_text("#!/bin/sh\nexec sleep 100\n")
    agent.chmod(0o755)
    result = cluster(tmp_path, "--hosts", "a,b", "--agent", agent, "--timeout", "100ms")
    assert (result.status, len(faults(result))) == (3, 2)


@pytest.mark.parametrize("hosts, cause", [
    ("a[3-1]", "not a range"), ("a[1-2", "not a host name"), ("a;b", "not a host name"),
    ("a[1-999999999]", "more than 16,384"), (",", "names no host")])
def test_bad_host_lists(tmp_path, hosts, cause):
    result = cluster(tmp_path, "--hosts", hosts)
    assert result.status == 2 and cause in result.err
