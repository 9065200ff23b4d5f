"""Files that leave out what the master runs with, and torus-2QoS, with the real OpenSM on ibsim."""
import pytest

from rig.differential import sweep_again
from rig.product import ROOT, ibwarden
from rig.subnet import Subnet
from rig.topology import fat_tree

TWO_CLASSES = """
classes:
  - {name: web, sl: 0, share: 25%, default: true}
  - {name: disks, sl: 1, share: 75%, match: [nvme-of]}
"""
FOUR_CLASSES = ROOT / "policies/ai-training.yaml"


@pytest.fixture
def subnet(tmp_path):
    (tmp_path / "two.yaml").write_text(TWO_CLASSES)
    with Subnet(fat_tree(4).write(tmp_path / "net")) as started:
        yield started


def start_on_two_lanes(subnet, policy, folder):
    """The master runs as NVIDIA's would on the file that is returned, which omits max_op_vls."""
    assert ibwarden("qos", "emit", policy, "-o", folder).status == 0
    running = folder / "running.conf"
    running.write_text((folder / "opensm.conf").read_text() + "max_op_vls 2\n")
    sweep_again(subnet.start_manager("-F", running))
    return folder / "opensm.conf"


def checks(subnet, policy, conf):
    watch = ["watch", "--cycles", 1, "--listen", "off"]
    return ([subnet.ibwarden("qos", "check", *words, "--format", "json")
             for words in ([policy], [policy, "--base", conf], ["--opensm-conf", conf])],
            subnet.ibwarden(*watch, "--policy", policy, "--base", conf))


def test_two_classes_pass_on_two_lanes_and_the_lanes_are_kept(subnet, tmp_path):
    policy, seen = tmp_path / "two.yaml", tmp_path / "seen.json"
    conf = start_on_two_lanes(subnet, policy, tmp_path / "site")
    results, watched = checks(subnet, policy, conf)
    assert [result.status for result in results] == [0, 0, 0]
    assert "qos." not in watched.err
    subnet.ibwarden("qos", "check", policy, "-o", seen)
    merge = ["--base", conf, "--from", seen, "-o", tmp_path / "new"]
    refused = ibwarden("qos", "emit", FOUR_CLASSES, *merge)
    assert refused.status == 2 and "operational_vls" in refused.err
    assert ibwarden("qos", "emit", policy, *merge).status == 0
    assert "max_op_vls 2" in (tmp_path / "new/opensm.conf").read_text().splitlines()


def test_four_classes_on_two_lanes_never_pass(subnet, tmp_path):
    conf = start_on_two_lanes(subnet, FOUR_CLASSES, tmp_path / "site")
    results, watched = checks(subnet, FOUR_CLASSES, conf)
    for result in results:
        assert result.status == 1 and result.findings("qos.port-setting-drift")
        assert not result.findings("qos.sl2vl-drift")
    assert "qos.port-setting-drift" in watched.err


@pytest.mark.parametrize("options, status", [(["-Q"], 0), ([], 1)])
def test_the_sa_says_whether_an_omitted_qos_is_on(options, status, subnet, tmp_path):
    conf, seen = tmp_path / "opensm.conf", tmp_path / "seen.json"
    assert ibwarden("qos", "emit", tmp_path / "two.yaml", "-o", tmp_path).status == 0
    conf.write_text(conf.read_text().replace("\nqos TRUE\n", "\n"))
    subnet.start_manager("-F", conf, *options)
    assert subnet.ibwarden("qos", "check", "--opensm-conf", conf, "-o", seen).status == status
    assert ibwarden("qos", "check", "--opensm-conf", conf, "--from", seen).status == status


def test_opensm_refuses_a_torus_with_qos_off_as_lint_says(subnet, tmp_path):
    conf = tmp_path / "opensm.conf"
    conf.write_text("routing_engine torus-2QoS,no_fallback\n")
    subnet.start_manager("-F", conf, wait="ERR 4E44")
    linted = ibwarden("qos", "lint", "--opensm-conf", conf, "--format", "json")
    assert [finding["severity"] for finding in linted.findings("qos.routing-engine")] == ["error"]


def test_the_keys_of_nvidias_stock_file_that_are_not_modelled_are_named(corpus):
    linted = ibwarden("qos", "lint", "--opensm-conf", corpus / "opensm/nvidia.conf", "--format",
                      "json")
    named = {entry["what"].split()[0] for entry in linted.json["not_checked"]}
    assert {"enable_vl_packing", "ar_sl_mask", "hbf_sl_mask", "sharp_enabled"} <= named
    assert not named & {"qos_sw2sw_sl2vl", "enhanced_qos_policy_file", "override_create_mcg_sl"}
