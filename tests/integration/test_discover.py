"""Live discovery and audit on ibsim, against infiniband-diags."""
import json
import re
import signal
import subprocess

import pytest

from rig.product import IBWARDEN, ibwarden, run
from rig.subnet import Subnet, wait_until
from rig.topology import fat_tree


def according_to_ibnetdiscover(text):
    """Read here, so that ibwarden's own reader of this format is not its own witness."""
    nodes, links = set(), set()
    for line in text.splitlines():
        if found := re.match(r'(?:Switch|Ca|Rt)\s+\d+ ".-(\w+)"\s+# "(.*)"', line):
            guid = "0x" + found[1]
            nodes.add((guid, found[2]))
        elif found := re.match(r'\[(\d+)\].*?".-(\w+)"\[(\d+)\].* (\d+x\w+)$', line):
            ends = frozenset({(guid, int(found[1])), ("0x" + found[2], int(found[3]))})
            links.add((ends, found[4]))
    return nodes, links


def according_to(snapshot):
    return ({(node["guid"], node["description"]) for node in snapshot["nodes"]},
            {(frozenset((link[end]["guid"], link[end]["port"]) for end in "ab"), link["rate"])
             for link in snapshot["links"]})


def assert_agrees_with_ibnetdiscover(topology, links):
    with Subnet(topology) as subnet:
        found = subnet.ibwarden("discover", "--format", "json")
        expected = according_to_ibnetdiscover(subnet.run("ibnetdiscover", "-o", 16).out)
    assert found.status == 0
    assert len(expected[1]) == links
    assert according_to(found.json) == expected


@pytest.mark.parametrize("radix", [8, 64])
def test_a_fat_tree_with_no_manager(tmp_path, radix):
    tree = fat_tree(radix).slow("leaf001/5", "1xEDR").slow("leaf002/1", "4xFDR10")
    assert_agrees_with_ibnetdiscover(tree.write(tmp_path / "net"), radix * radix)


def test_a_real_sites_fabric(corpus):
    assert_agrees_with_ibnetdiscover(corpus / "topologies/selene-compute.txt", 12852)


TREE = fat_tree(8)


@pytest.fixture
def subnet(tmp_path):
    with Subnet(TREE.write(tmp_path / "net")) as running:
        running.manager = running.start_manager("--sweep", 0)
        yield running


def test_a_healthy_fabric_is_clean_and_its_snapshot_says_the_same(subnet, tmp_path):
    live = subnet.ibwarden("audit", "--format", "json", "-o", tmp_path / "saved")
    warnings = [each["rule"] for each in live.json["findings"] if each["severity"] != "info"]
    assert (live.status, warnings) == (1, ["sm.no-standby"])
    assert [entry["what"] for entry in live.json["not_checked"]] == [
        "error rates and congestion", "FEC counters", "firmware versions"]
    assert ibwarden("audit", "--from", tmp_path / "saved", "--format",
                    "json").content == live.content


def test_errors_name_both_ends_and_are_not_cleared(subnet):
    subnet.console(f'PerformanceSet "{TREE["leaf003"].id}"[6] PortCounters.SymbolErrorCounter=500')
    for _ in range(2):
        audit = subnet.ibwarden("audit", "--format", "json")
        [finding] = audit.findings("link.errors")
        assert audit.status == 1 and "SymbolErrorCounter 500" in finding["message"]
        assert [(end["node"], end["port"]) for end in finding["where"]] == [
            ("leaf003", 6), ("spine002", 3)]


def test_without_a_manager_counters_are_unread_not_clean(tmp_path):
    with Subnet(TREE.write(tmp_path / "net")) as subnet:
        audit = subnet.ibwarden("audit", "--format", "json")
    assert audit.status == 3 and audit.json["summary"]["links"] == 64
    assert audit.findings("sm.none")
    assert audit.findings("link.inactive") and audit.findings("scan.incomplete")


def test_five_percent_loss_changes_nothing(subnet):
    clean = subnet.ibwarden("discover", "--format", "json").json
    for device in TREE.devices.values():
        subnet.console(f'Error "{device.id}" 5')
    lossy = subnet.ibwarden("discover", "--format", "json")
    assert lossy.status == 0
    assert (lossy.json["nodes"], lossy.json["links"]) == (clean["nodes"], clean["links"])


def test_a_dead_switch_is_named_and_the_rest_is_found(subnet):
    subnet.console(f'Error "{TREE["spine003"].id}" 100')
    audit = subnet.ibwarden("audit", "--format", "json")
    assert audit.status == 3 and audit.json["summary"]["adapters"] == 32
    beyond = [finding for finding in audit.findings("scan.incomplete")
              if "beyond" in finding["message"]]
    assert {(end["node"], end["port"]) for end in beyond[0]["where"]} == {
        (f"leaf00{leaf}", 7) for leaf in range(1, 9)}


def test_ctrl_c_stops_a_scan_that_waits_and_saves_nothing(subnet, tmp_path):
    # A stopped manager never answers for itself, so this scan would wait for hours.
    subnet.manager.process.send_signal(signal.SIGSTOP)
    with open(tmp_path / "errors", "w") as errors:
        scan = subprocess.Popen(
            [IBWARDEN, "discover", "--managers", "-t", "600000", "--retries", "100",
             "-o", tmp_path / "saved"], env=subnet.env, cwd=subnet.folder, stderr=errors)
    wait_until(lambda: "attached" in (tmp_path / "errors").read_text(), "the scan to start")
    scan.send_signal(signal.SIGINT)
    assert scan.wait(60) == 3
    assert "interrupted" in (tmp_path / "errors").read_text()
    assert not (tmp_path / "saved").exists()


def test_forwarding_tables_are_ibroutes(subnet):
    snapshot = subnet.ibwarden("discover", "--routes", "--format", "json").json
    switch = snapshot["nodes"][0]
    listed = re.findall(r"^0x(\w+) (\d+)", subnet.run("ibroute", switch["ports"][0]["lid"]).out,
                        re.MULTILINE)
    table = bytes.fromhex(switch["forwarding"])
    assert len(listed) == 44
    assert {int(lid, 16): int(port) for lid, port in listed} == {
        lid: port for lid, port in enumerate(table) if port != 255}


@pytest.mark.parametrize("tool", [["ibnetdiscover"], ["ibnetdiscover", "-g"],
                                  ["ibnetdiscover", "-p"], ["ibnetdiscover", "-p", "-s"],
                                  ["iblinkinfo"], ["iblinkinfo", "-l"], ["iblinkinfo", "-p"],
                                  ["iblinkinfo", "--switches-only"]])
def test_every_tools_output_lists_what_a_scan_lists(subnet, tool):
    def cables(result):
        assert result.status == 0
        names = [node["description"] for node in result.json["nodes"]]
        return {frozenset((names[link[end]["node"]], link[end]["port"]) for end in "ab")
                for link in result.json["links"]}
    dump = subnet.run(*tool)
    read = ibwarden("discover", "--from", "-", "--format", "json",
                    stdin=(dump.err + dump.out).encode())
    assert cables(read) == cables(subnet.ibwarden("discover", "--format", "json"))


def test_our_dump_boots_in_ibsim(subnet, tmp_path):
    first = subnet.ibwarden("discover", "--format", "json").json
    first["nodes"][0]["description"] = "lid 5 = a # name"
    (tmp_path / "first").write_text(json.dumps(first, sort_keys=True))
    ibwarden("discover", "--from", tmp_path / "first", "--format", "ibnetdiscover",
             "-o", tmp_path / "dump")
    with Subnet(tmp_path / "dump") as twin:
        second = twin.ibwarden("discover", "--format", "json").json
    assert according_to(second) == according_to(first)


def on_a_host_with(tmp_path, script):
    """Runs discover without privileges, in a private /sys/class and /dev that `script` fills."""
    (tmp_path / "saved").write_text("kept")
    result = run("unshare", "--map-root-user", "--mount", "sh", "-ec",
                 f"mount -t tmpfs none /sys/class; mount -t tmpfs none /dev; {script}\n"
                 'exec setpriv --bounding-set -all "$0" discover -o "$1"',
                 IBWARDEN, tmp_path / "saved")
    assert (result.status, result.out, result.err.count("\n")) == (2, "", 1), result.err
    assert (tmp_path / "saved").read_text() == "kept"
    return result.err


def test_no_rdma_device(tmp_path):
    assert "no RDMA device" in on_a_host_with(tmp_path, "")


def test_no_permission_on_the_umad_device(tmp_path):
    assert "run as root" in on_a_host_with(tmp_path, """
        cd /sys/class; mkdir -p infiniband/mlx5_0/ports/1 infiniband_mad/umad0 /dev/infiniband
        cd infiniband_mad; echo 5 >abi_version; echo mlx5_0 >umad0/ibdev; echo 1 >umad0/port
        cd ../infiniband/mlx5_0; echo '1: CA' >node_type
        for name in node_guid sys_image_guid; do echo 0:0:0:1 >$name; done
        cd ports/1; mkdir gids pkeys; echo fe80:0:0:0:0:0:0:1 >gids/0; echo 0xffff >pkeys/0
        for name in lid lid_mask_count sm_lid sm_sl rate cap_mask; do echo 1 >$name; done
        echo '4: ACTIVE' >state; echo '5: LinkUp' >phys_state; echo InfiniBand >link_layer
        : >/dev/infiniband/umad0; chmod 0 /dev/infiniband/umad0""")
