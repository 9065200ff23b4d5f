"""The policy's ha section, and the comparison of managers' files. Neither needs a fabric."""
import re

import pytest
import yaml

from rig.product import ROOT, ibwarden
from rig.schemas import faults
from rig.topology import fat_tree

CLASSES = "classes: [{name: all, sl: 0, share: 100%}]\n"


def emit(folder, section, *options):
    (folder / "site.yaml").write_text(f"{CLASSES}ha: {section}\n")
    return ibwarden("qos", "emit", "site.yaml", "-o", "out", "--format", "json", *options,
                    cwd=folder)


def settings(path):
    pairs = re.findall(r"^(\w+) (.*)", path.read_text(), re.MULTILINE)
    assert len(pairs) == len(dict(pairs))
    return dict(pairs)


@pytest.mark.parametrize("times, interval, retries, hasty", [
    ("10s", 1500, 3, False), ("10s, heartbeat: 3s", 3000, 1, False),
    ("10s, heartbeat: 4s", 4000, 0, True), ("10s, sweep_time: 6s", 800, 3, False),
    ("2s", 200, 3, True), ("1300ms", 100, 1, True), ("2m", 10000, 7, False)])
def test_the_polling_leaves_time_for_the_sweep(tmp_path, times, interval, retries, hasty):
    result = emit(tmp_path, f"{{managers: [SM1, sm 2, c], failover_timeout: {times}}}")
    assert faults("policy", yaml.safe_load((tmp_path / "site.yaml").read_text())) == []
    assert (result.status, bool(result.findings("sm.hasty-polling"))) == (int(hasty), hasty)
    shared = settings(tmp_path / "out/opensm.conf")
    for name, priority in ("sm1", 15), ("sm-2", 14), ("c", 13):
        assert settings(tmp_path / f"out/opensm-{name}.conf") == {
            **shared, "sm_priority": str(priority), "sminfo_polling_timeout": str(interval),
            "polling_retry_number": str(retries)}


@pytest.mark.parametrize("section, words", [
    ("{managers: [a, b], failover_timeout: 1s}", "cannot be met"),
    ("{managers: [a, b], failover_timeout: 10s, heartbeat: 5s}", "raise it to 11 s"),
    ("{managers: [a], failover_timeout: 10s}", "from 2 to 15 managers"),
    ("{managers: [a, A], failover_timeout: 10s}", "share one file"),
    ("{managers: [a, ../..], failover_timeout: 10s}", "a letter or digit"),
    ("{managers: [a, {name: b, guid: 12}], failover_timeout: 10s}", "port GUID"),
    ("{managers: [a, b], failover_timeout: 10}", "with its unit"),
    ("{managers: [a, b], failover_timout: 10s}", "did you mean 'failover_timeout'"),
    ("{managers: [a, b]}", "no 'failover_timeout'")])
def test_a_section_that_cannot_be_met_is_explained(tmp_path, section, words):
    result = emit(tmp_path, section)
    assert result.status == 2 and words in result.err and "site.yaml:2:" in result.err
    assert not (tmp_path / "out").exists()


def test_a_large_fabric_needs_longer_for_its_sweep(tmp_path):
    net = fat_tree(32).write(tmp_path / "net")
    assert emit(tmp_path, "{managers: [a, b], failover_timeout: 5s}").status == 0
    refused = emit(tmp_path, "{managers: [a, b], failover_timeout: 5s}", "--from", net)
    assert refused.status == 2 and "an estimate" in refused.err and "sweep_time" in refused.err


def test_a_sites_file_is_merged_but_not_its_port(tmp_path):
    (tmp_path / "base").write_text("guid 0x2c90300000003\nsm_priority 1\nreassign_lids TRUE\n")
    refused = emit(tmp_path, "{managers: [a, b], failover_timeout: 10s}", "--base", "base")
    assert refused.status == 2 and "base:1 binds OpenSM to one port" in refused.err
    merged = emit(tmp_path, "{managers: [{name: a, guid: 0x0002c90300000003}, {name: b, guid: "
                            "0x0002c90300000005}], failover_timeout: 10s}", "--base", "base")
    assert merged.findings("sm.config-hazard")[0]["where"] == [{"file": "base", "line": 3}]
    written = settings(tmp_path / "out/opensm-b.conf")
    assert (written["guid"], written["sm_priority"]) == ("0x0002c90300000005", "14")


def compare(folder, first, second):
    """Each is the text of opensm.conf, or files by name, as copied from a host."""
    for host, files in ("a", first), ("b", second):
        (folder / host).mkdir()
        for name, text in (files if isinstance(files, dict) else {"opensm.conf": files}).items():
            (folder / host / name).write_bytes(text.encode())
    return ibwarden("sm", "status", "--from", ROOT / "examples/sample-fabric.txt", "--format",
                    "json", "--opensm-conf", "a", "--opensm-conf", "b", cwd=folder)


RULES = "qos-ulps\n  default : 0\nend-qos-ulps\n"


def with_rules(text):
    return {"opensm.conf": "qos TRUE\n", "qos-policy.conf": text}


@pytest.mark.parametrize("first, second", [
    ("sm_priority 15\nguid 0x3\nlog_file /a\n", "sm_priority 1\nguid 0x5\n"),
    ("head_of_queue_lifetime 0x12\nrouting_engine minhop\nsm_key 0x01\n", "lmc 1\nlmc 0\n"),
    ("qos TRUE\nqos_sl2vl 0,1\n", "qos TRUE\nqos_sl2vl 0,1,0,0\nqos_ca_sl2vl 0x0,1\n"),
    ("qos_sl2vl 0,1\n", "qos_sl2vl 1,0\n"),
    (with_rules(RULES), with_rules("# ours\n" + RULES.replace("  ", "\t")))])
def test_files_that_opensm_reads_alike_agree(tmp_path, first, second):
    result = compare(tmp_path, first, second)
    assert (result.status, result.json["findings"]) == (0, [])


@pytest.mark.parametrize("first, second, words", [
    ("qos TRUE\n", "qos true\n", "qos is TRUE in the first and FALSE in the second"),
    ("qos TRUE\n", "qos TRUE\nqos_swe_vlarb_low 0:64\n", "vlarb_low is"),
    ("max_op_vls 3\n", "", "max_op_vls is 3 in the first and 5 in the second"),
    ("routing_engine ftree\n", "", "differ in routing"),
    ("m_key 0xabcdef\n", "m_key 0xabcdee\n", "m_key is not the same"),
    ("lmc 1\n", "", "differ in LID handling"),
    ("ar_sl_mask 1\n", "ar_sl_mask 3\n", "differ in routing"),
    (with_rules(RULES), with_rules(RULES.replace("0", "1")), "b/qos-policy.conf are not the same"),
    (with_rules(RULES), with_rules(RULES.replace("\n", "\r\n")), "discards b/qos-policy.conf"),
    ({"opensm.conf": "", "partitions.conf": "Default=0x7fff : ALL=limited;\n"}, "",
     "b/opensm.conf has no partition_config_file")])
def test_a_difference_that_would_disturb_the_fabric_is_named(tmp_path, first, second, words):
    result = compare(tmp_path, first, second)
    [finding] = result.findings("sm.config-drift")
    assert result.status == 1 and words in finding["message"] and "abcde" not in result.out


def test_one_file_named_by_both_is_not_taken_for_agreement(tmp_path):
    (tmp_path / "rules").write_text(RULES)
    conf = f"qos TRUE\nqos_policy_file {tmp_path}/rules\n"
    unchecked = [each["what"] for each in compare(tmp_path, conf, conf).json["not_checked"]]
    assert "the managers' qos_policy_file" in unchecked
