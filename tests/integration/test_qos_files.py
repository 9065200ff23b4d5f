"""The qos commands that need no fabric, run as a user runs them."""
import pytest

from rig.product import ROOT, ibwarden, run
from rig.topology import fat_tree

TRAINING = ROOT / "policies/ai-training.yaml"


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.is_file()}


def severities(result):
    return {(finding["rule"], finding["severity"]) for finding in result.json["findings"]}


@pytest.mark.parametrize("policy, words", [
    (None, "cannot"),
    ("classes: [{name: a", "not valid YAML"),
    ("classes: [{name: a, sl: 0, shaer: 5%}]", "did you mean 'share'?"),
    ("classes: [{name: a, sl: 0, share: 70%}, {name: b, sl: 1, share: 40%}]", "110%"),
    ("classes: [{name: a, sl: 1, share: 70%}, {name: b, sl: 1, share: 30%}]", "SL1 is repeated"),
    ("classes: [{name: a, sl: 0}, {name: b, sl: 1}]\nfabric: {data_vls: 1}", "merge"),
])
def test_a_bad_policy_gets_one_message_and_changes_no_file(policy, words, tmp_path):
    assert ibwarden("qos", "emit", TRAINING, "-o", tmp_path / "out").status == 0
    before = contents(tmp_path / "out")
    if policy:
        (tmp_path / "p.yaml").write_text(policy)
    for folder in ("out", "new"):
        result = ibwarden("qos", "emit", "p.yaml", "-o", folder, cwd=tmp_path)
        assert (result.status, result.out, result.err.count("\n")) == (2, "", 1)
        assert "p.yaml" in result.err and words in result.err
    assert contents(tmp_path / "out") == before and not (tmp_path / "new").exists()


def test_a_file_that_cannot_be_written_leaves_the_others_alone(tmp_path):
    (tmp_path / "opensm.conf").mkdir()
    assert ibwarden("qos", "emit", TRAINING, "-o", tmp_path).status == 2
    assert not contents(tmp_path)


def test_emit_keeps_a_sites_own_settings_or_refuses(tmp_path):
    conf = tmp_path / "opensm.conf"
    site = f"sm_priority 13\nqos_policy_file {tmp_path}/rules.conf\n"
    conf.write_text(site)
    refused = ibwarden("qos", "emit", TRAINING, "-o", tmp_path)
    assert refused.status == 2 and "--base" in refused.err and conf.read_text() == site
    elsewhere = ibwarden("qos", "emit", TRAINING, "-o", tmp_path / "out", "--base", conf)
    assert f"install qos-policy.conf as {tmp_path}/rules.conf" in elsewhere.out
    assert set(contents(tmp_path)) == {"opensm.conf"}
    assert ibwarden("qos", "emit", TRAINING, "-o", tmp_path, "--base", conf).status == 0
    assert conf.read_text().startswith(site)
    assert contents(tmp_path)["rules.conf"] == contents(tmp_path / "out")["qos-policy.conf"]


def test_emit_does_not_drop_the_settings_that_it_merged_before(tmp_path):
    (tmp_path / "site.conf").write_text("routing_engine ftree\n")
    for options in (["-o", "merged", "--base", "site.conf"], ["-o", "plain"]):
        assert ibwarden("qos", "emit", TRAINING, *options, cwd=tmp_path).status == 0
    refused = ibwarden("qos", "emit", TRAINING, "-o", "merged", cwd=tmp_path)
    assert refused.status == 2 and "routing_engine" in refused.err
    without_credits = ROOT / "policies/hpc-lustre.yaml"
    assert ibwarden("qos", "emit", without_credits, "-o", "plain", cwd=tmp_path).status == 0


@pytest.mark.parametrize("name, option", [("qos-policy.conf", "--policy-file"),
                                          ("partitions.conf", "--partitions-file")])
def test_a_copied_file_that_was_not_read_is_not_passed(name, option, tmp_path):
    conf = tmp_path / "opensm.conf"
    conf.write_text("qos TRUE\n")
    alone = ibwarden("qos", "lint", "--opensm-conf", conf)
    assert alone.status == 0 and option in alone.out
    (tmp_path / name).write_text("damaged\n")
    linted = ibwarden("qos", "lint", "--opensm-conf", conf, "--format", "json")
    assert linted.status == 1 and option in linted.findings("qos.missing-file")[0]["fix"]
    assert ibwarden("qos", "import", "--opensm-conf", conf).status == 1


def test_a_shell_loads_the_environment_of_a_class_with_any_name(tmp_path):
    (tmp_path / "p.yaml").write_text(
        "classes: [{name: '../GPU $(jobs)', sl: 5, dscp: 26, match: [nccl]}]")
    result = ibwarden("qos", "emit", "p.yaml", "-o", "out", "--format", "json", cwd=tmp_path)
    assert "gpu-jobs.env" in result.findings("qos.needs-environment")[0]["message"]
    shown = run("sh", "-c", ". out/gpu-jobs.env; env", cwd=tmp_path).out.splitlines()
    assert {"NCCL_IB_SL=5", "UCX_IB_SL=5", "OMPI_MCA_btl_openib_ib_service_level=5",
            "NVSHMEM_IB_SL=5", "MV2_DEFAULT_SERVICE_LEVEL=5", "NVSHMEM_IB_TRAFFIC_CLASS=104",
            "NCCL_IB_TC=104", "UCX_IB_TRAFFIC_CLASS=104"} <= set(shown)


def test_lint_shows_the_cloud_policy_folding_on_8_lanes():
    for options, severity in ([], "info"), (["--data-vls", 8], "warning"):
        result = ibwarden("qos", "lint", ROOT / "policies/cloud.yaml", "--format", "json", *options)
        [finding] = result.findings("qos.folded")
        assert "8 data lanes, VL10 folds onto VL2" in finding["message"]
        assert (finding["severity"], result.status) == (severity, len(options) // 2)


def test_predict_takes_the_link_rate_from_a_dump_and_says_what_it_assumed(tmp_path):
    dump = fat_tree(4).write(tmp_path / "net")
    dump.write_text(dump.read_text().replace("4xEDR", "4xHDR"))
    report = ibwarden("qos", "predict", TRAINING, "--from", dump, "--format", "json").json
    gpu = report["classes"][1]
    assert gpu["guaranteed_share"] == pytest.approx({"min": .6, "max": .6})
    assert gpu["worst_wait_seconds"]["max"] == pytest.approx(3 * 4096 * 8 / 200e9)
    assert "assumed 8 arbitration entries" in report["not_checked"][0]["why"]


def test_opensms_own_stock_file_has_no_warning(tmp_path):
    run("opensm", "-F", "/dev/null", "-c", tmp_path / "stock.conf")
    result = ibwarden("qos", "lint", "--opensm-conf", tmp_path / "stock.conf", "--format", "json")
    assert result.status == 0 and severities(result) == {("qos.disabled", "info")}


def test_lint_on_real_sites_files(corpus):
    def lint(name):
        return ibwarden("qos", "lint", "--opensm-conf", name, "--format", "json",
                        "--partitions-file", "partitions.conf", cwd=corpus / "opensm")
    assert lint("container.conf").status == 0
    assert lint("nvidia.conf").status == 0
    assert severities(lint("small-site.conf")) == {("qos.disabled", "error"),
                                                   ("qos.starved", "warning")}


@pytest.mark.parametrize("name", ["container.conf", "nvidia.conf", "small-site.conf"])
def test_a_real_sites_file_is_imported_and_merged_with_its_other_lines_kept(name, corpus, tmp_path):
    site = corpus / "opensm" / name
    assert ibwarden("qos", "import", "--opensm-conf", site, "-o", tmp_path / "p.yaml").status < 2
    assert ibwarden("qos", "emit", tmp_path / "p.yaml", "-o", tmp_path, "--base", site).status < 2
    new = (tmp_path / "opensm.conf").read_text().splitlines()
    lost = set(site.read_text().splitlines()) - set(new)
    assert all(line.startswith("qos") for line in lost), lost
    before, after = (ibwarden("qos", "predict", "--opensm-conf", conf, "--format", "json").json
                     for conf in (site, tmp_path / "opensm.conf"))
    assert before["classes"] and after["ports"] == before["ports"]


@pytest.mark.parametrize("command", ["import", "predict"])
def test_another_kind_of_file_is_not_taken_for_opensms_defaults(command):
    result = ibwarden("qos", command, "--opensm-conf", ROOT / "policies/cloud.yaml")
    assert (result.status, result.out) == (2, "") and "no line of this file" in result.err
