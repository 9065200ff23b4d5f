"""What `host emit` writes. The script is run only in the guest, by test_host_guest.py."""
import re
import shlex

import pytest

from rig.product import ROOT, ibwarden, run

LOSSLESS = ROOT / "policies/roce-lossless.yaml"
CLASSES = """classes:
  - {name: gpu, sl: 3, dscp: 26, share: 33.4%}
  - {name: disk, sl: 2, dscp: 18, share: 66.4%, match: [iser]}
  - {name: rest, sl: 1, share: 0.2%, default: true}
"""


def emit(policy, *words):
    return ibwarden("host", "emit", "-", "--format", "json", *words, stdin=policy.encode())


def settings(result):
    script = result.json["contents"]["ibwarden-roce.sh"].split("status=0")[0]
    return {name: shlex.split(value)[0] for name, value in re.findall(r"(?m)^(\w+)=(.*)", script)}


def test_the_connectx_6_recipe():
    result = emit(LOSSLESS.read_text())
    assert result.status == 0
    assert settings(result).items() >= {
        "default_tos": "160", "mtu": "9000", "dscp_prio": "0:0 40:5 48:6", "cnp_dscp": "48",
        "prio_pfc": "0:off 1:off 2:off 3:off 4:off 5:on 6:off 7:off", "ecn_priorities": "5",
        "tc_tsa": "0:ets 1:ets 2:strict", "tc_bw": "0:10 1:90"}.items()
    for name, lines in {
        "comware.txt": [" import 40 export 5", " priority-flow-control no-drop dot1p 5",
                        " queue 5 ecn", " qos wfq 5 group 1 byte-count 9", " qos wfq 6 group sp"],
        "cumulus.txt": ["nv set qos mapping default-global dscp 40 switch-priority 5",
                        "nv set qos pfc default-global switch-priority 5",
                        "nv set qos egress-scheduler default-global traffic-class 5 bw-percent 90"],
    }.items():
        assert set(lines) <= set(result.json["contents"][name].splitlines())
        assert "NOT TRIED ON A SWITCH" in result.json["contents"][name]


def test_what_the_section_leaves_unsaid():
    result = emit(CLASSES + "roce: {lossless: GPU}")
    assert settings(result).items() >= {
        "default_tos": "72", "mtu": "", "dscp_prio": "0:1 18:2 26:3 48:6", "ecn_priorities": "3",
        "prio_tc": "0:0 1:0 2:1 3:2 4:0 5:0 6:3 7:0", "tc_bw": "0:1 1:66 2:33"}.items()
    assert settings(emit(CLASSES + "roce: {ecn: true}"))["ecn_priorities"] == "1 2 3"
    assert settings(emit(CLASSES + "roce: {lossless: gpu, ecn: off}"))["cnp_dscp"] == ""
    assert emit(CLASSES + "roce: {rdma_cm_class: gpu}").findings("host.shared-tos")


@pytest.mark.parametrize("policy, cause", [
    (CLASSES, "no 'roce' section"),
    (CLASSES + "roce: {lossless: [gpus]}", ":5:19: no class is named 'gpus'; did you mean 'gpu'"),
    (CLASSES + "roce: {mtu: 90000}", "1280 to 9216"),
    (CLASSES + "roce: {pfc: [gpu]}", "'pfc'"),
    (CLASSES + "roce: {min_firmware: new}", "a version such as"),
    (CLASSES.replace("sl: 3", "sl: 8") + "roce: {}", "from 0 to 7"),
    (CLASSES.replace(" dscp: 26,", "") + "roce: {}", "'gpu' has no 'dscp'"),
])
def test_a_bad_section_writes_nothing(policy, cause, tmp_path):
    result = emit(policy, "-o", tmp_path / "out")
    assert result.status == 2 and cause in result.err
    assert not (tmp_path / "out").exists()


def test_the_script_passes_shellcheck_whatever_the_names(tmp_path):
    names = ["mlx5_0", "a'b $(c) `d` *", "-x\\"]
    devices = [f"--device={name}" for name in names]
    assert ibwarden("host", "emit", LOSSLESS, "-o", tmp_path, *devices).status == 0
    script = tmp_path / "ibwarden-roce.sh"
    assert shlex.split(re.search(r"\|\| set -- (.*)", script.read_text())[1]) == names
    printed = ibwarden("host", "emit", LOSSLESS, *devices).out
    rest = printed.removeprefix(script.read_text())
    assert "ExecStart" in rest and all(line[:1] in "#" for line in rest.splitlines())
    (tmp_path / "printed.sh").write_text(printed)
    result = run("shellcheck", script, tmp_path / "printed.sh")
    assert result.status == 0, result.out
