"""qos check and qos apply, with the real OpenSM on ibsim."""
import itertools
import os
import re
import signal
import subprocess
import time

import pytest

from rig.differential import sweep_again
from rig.product import BUILD, IBWARDEN, ROOT, ibwarden
from rig.subnet import Subnet, wait_until
from rig.topology import fat_tree

POLICY = ROOT / "policies/ai-training.yaml"
TREE = fat_tree(4)
OTHER_POLICY = """
classes:
  - {name: web, sl: 0, share: 25%, default: true}
  - {name: disks, sl: 5, share: 75%, match: [nvme-of]}
"""


class Site:
    """A subnet, its master and the master's files."""

    def __init__(self, subnet, folder):
        self.subnet, self.folder, self.conf = subnet, folder, folder / "opensm.conf"

    def start(self, lines="", emit=None, **options):
        self.folder.mkdir(exist_ok=True)
        self.conf.write_text(f"m_key_lookup FALSE\nsm_key 0x5ec2e7\n{lines}"
                             f"partition_config_file {self.folder}/partitions.conf\n"
                             f"qos_policy_file {self.folder}/qos-policy.conf\n")
        (self.folder / "partitions.conf").write_text("Default=0x7fff, ipoib : ALL=full;\n")
        if emit:
            assert ibwarden("qos", "emit", emit, "-o", self.folder, "--base", self.conf).status == 0
        self.manager = self.subnet.start_manager("-F", self.conf, **options)
        return self

    def start_with_standby(self):
        """On a bare ibsim, the sweep that a new standby causes now and then never ends."""
        for _ in range(8):
            self.start("sm_priority 9\n")
            standby = self.subnet.start_manager("-k", "0x5ec2e7", host=TREE["node00005 mlx5_0"].id,
                                                wait="STANDBY")
            if self.sweeps() and self.sweeps():
                return
            standby.stop()
            self.stop()
        pytest.fail("the master hung each time")

    def sweeps(self):
        before = self.manager.log.count("SUBNET UP")
        self.manager.process.send_signal(signal.SIGHUP)
        for _ in range(30):
            if self.manager.log.count("SUBNET UP") > before:
                return True
            time.sleep(0.1)
        return False

    def stop(self):
        self.manager.stop()
        self.subnet.run("saquery", "-c")  # ibsim forgets a dead client when a packet comes for it

    def check(self, *words):
        return self.subnet.ibwarden("qos", "check", *words, "--format", "json")

    def apply_words(self, policy, reload=None):
        return ["qos", "apply", policy, "--opensm-conf", self.conf, "--format", "json",
                "--reload-with", reload or f"kill -HUP {self.manager.process.pid}"]

    def apply(self, policy, *words, reload=None):
        return self.subnet.ibwarden(*self.apply_words(policy, reload), *words)

    def files(self):
        paths = self.folder.glob("[!.]*")
        return {path.name: path.read_bytes() for path in paths if path.is_file()}

    def ports(self):
        """What smpquery reads from the first host, and from the switch port that faces it."""
        asked = [("sl2vl", "0"), ("vlarb", "0"), ("sl2vl", "0,1", 1), ("vlarb", "0,1", 1),
                 ("portinfo", "0,1", 1)]
        return [self.subnet.run("smpquery", "-D", *words).out for words in asked]

    def reset_switch(self):
        own_port = self.subnet.run("smpquery", "-D", "portinfo", "0,1", 0).out
        lid = re.search(r"\nLid:\.+(\d+)", own_port)[1]
        done = self.subnet.run(BUILD / "tests/reset-sl2vl", lid)
        assert done.status == 0, done.err


@pytest.fixture
def site(tmp_path):
    with Subnet(TREE.write(tmp_path / "fabric")) as subnet:
        yield Site(subnet, tmp_path / "etc")


@pytest.fixture
def other_policy(tmp_path):
    (tmp_path / "other.yaml").write_text(OTHER_POLICY)
    return tmp_path / "other.yaml"


def nodes_of(finding):
    return {place["node"] for place in finding["where"] if "node" in place}


def test_check_names_a_reset_switch_and_its_remedy_works(site, tmp_path):
    site.start(emit=POLICY)
    healthy = site.check(POLICY)
    assert healthy.status == 0 and 0 < healthy.json["summary"]["sl2vl_fraction_read"] < 1
    assert healthy.json["summary"]["match_rules_checked"] == healthy.json["summary"]["match_rules"]
    assert healthy.findings("qos.needs-environment")
    assert any("high limit" in entry["what"] for entry in healthy.json["not_checked"])

    site.reset_switch()
    sweep_again(site.manager)
    broken = site.check(POLICY, "-o", tmp_path / "saved.json")
    [finding] = broken.findings("qos.sl2vl-drift")
    assert broken.status == 1 and nodes_of(finding) == {"leaf001"}
    assert {place["port"] for place in finding["where"]} >= {1, 2, 3, 4}
    assert "gpu loses its guaranteed 60%" in finding["message"] and "restart" in finding["fix"]
    from_file = ["qos", "check", POLICY, "--from", tmp_path / "saved.json"]
    offline = ibwarden(*from_file, "--format", "json")
    assert (offline.status, offline.content) == (1, broken.content)
    assert ibwarden(*from_file, "--full").status == 2
    assert site.apply(POLICY).json["restart_needed"]

    site.stop()
    site.subnet.start_manager("-F", site.conf)
    repaired = site.check("--opensm-conf", site.conf, "--full-tables")
    assert repaired.status == 0 and repaired.json["summary"]["sl2vl_fraction_read"] == 1


def test_check_sees_from_the_sa_that_the_policy_file_was_discarded(site):
    rules = site.start(emit=POLICY).folder / "qos-policy.conf"
    rules.write_bytes(rules.read_bytes().replace(b"\n", b"\r\n"))
    sweep_again(site.manager)
    [finding] = site.check(POLICY).findings("qos.path-drift")
    assert "should answer with SL2 (storage)" in finding["message"]
    assert site.check("--opensm-conf", site.conf).findings("qos.policy-rejected")


def test_check_does_not_pass_without_a_master(site):
    site.start(emit=POLICY).stop()
    assert site.check(POLICY, "-t", 50).status == 3


def test_check_names_a_master_inside_a_switch(site):
    site.start(host=TREE["spine002"].id)
    [finding] = site.check(POLICY).findings("qos.switch-master")
    assert "spine002" in finding["message"] and finding["severity"] == "warning"


def test_check_refuses_a_dump_which_holds_no_tables(tmp_path):
    refused = ibwarden("qos", "check", POLICY, "--from", TREE.write(tmp_path / "fabric"))
    assert refused.status == 2 and "no QoS tables" in refused.err


def test_apply_shows_its_plan_then_installs_and_names_the_standby(site):
    site.start_with_standby()
    before = site.files()
    plan = site.apply(POLICY)
    assert plan.status == 3 and site.files() == before
    assert {"key": "qos", "old": None, "new": "TRUE"} in plan.json["changes"]
    assert not plan.json["restart_needed"] and not plan.findings("qos.links-bounce")

    done = site.apply(POLICY, "--yes")
    assert done.status == 0 and site.check(POLICY).status == 0
    assert nodes_of(done.findings("qos.standby-files")[0]) == {"node00005 mlx5_0"}
    backup = site.folder / done.json["backup"]
    assert (backup / "opensm.conf").read_bytes() == before["opensm.conf"]
    assert backup.stat().st_mode & 0o077 == 0 and "5ec2e7" not in done.out + done.err
    assert site.apply(POLICY, "--yes", reload="false").status == 0  # nothing is left to do


def test_apply_does_not_pass_while_opensm_still_serves_a_removed_rule(site, other_policy):
    site.start(emit=other_policy)
    other_policy.write_text(OTHER_POLICY.replace(", match: [nvme-of]", ""))
    result = site.apply(other_policy, "--yes", "--patience", "1s", reload="true")
    assert result.json["verdict"] == "fail" and result.findings("qos.path-drift")


def test_apply_shows_lints_warnings(site, other_policy):
    other_policy.write_text(OTHER_POLICY.replace("25%", "0.1%").replace("75%", "99.9%"))
    assert site.start().apply(other_policy).findings("qos.share-missed")


def test_apply_warns_of_bouncing_links_and_sweeps_twice(site, other_policy):
    other_policy.write_text(OTHER_POLICY + "credits: {operational_vls: 4}\n")
    site.start("max_op_vls 2\nsweep_on_trap FALSE\n")
    assert len(site.apply(other_policy).findings("qos.links-bounce")[0]["where"]) == 8
    assert site.apply(other_policy, "--yes", "--patience", "20s").status == 0
    assert site.check(other_policy, "--full-tables").status == 0


def test_apply_knows_that_sighup_skips_a_table_of_zeros(site, other_policy):
    other_policy.write_text("classes: [{name: all, sl: 0, share: 100%}]\n")
    done = site.start().apply(other_policy, "--yes", "--patience", "1s")
    assert "all zeros" in done.findings("qos.restart-needed")[0]["message"]
    assert done.findings("qos.sl2vl-drift") and done.json["rolled_back"]


def test_rollback_spells_out_the_defaults_that_opensm_would_not_return_to(site, other_policy):
    other_policy.write_text(OTHER_POLICY + "credits: {leaf_head_of_queue_lifetime: 10ms}\n")
    site.start(emit=POLICY)
    files, ports = site.files(), site.ports()
    site.reset_switch()
    reset = site.ports()
    # The new files load, and then the command reports a failure.
    done = site.apply(other_policy, "--yes",
                      reload=f"kill -HUP {site.manager.process.pid}; sleep 1; false")
    assert done.status == 1 and done.json["rolled_back"] and done.findings("qos.rolled-back")
    assert site.ports() == ports != reset
    assert site.conf.read_bytes().startswith(files.pop("opensm.conf"))
    assert "\nleaf_head_of_queue_lifetime 16\n" in site.conf.read_text()
    assert {name: data for name, data in site.files().items() if name != "opensm.conf"} == files


def test_rollback_restores_tables_that_were_left_from_before_qos_was_off(site, other_policy):
    site.start(emit=other_policy).stop()
    # The new path of the policy file needs a restart, so SIGHUP changes only the tables.
    site.conf.write_text("# QoS is off\n")
    site.manager = site.subnet.start_manager("-F", site.conf)
    ports = site.ports()
    done = site.apply(POLICY, "--yes", "--patience", "1s")
    assert done.status == 1 and done.json["rolled_back"] and done.json["restart_needed"]
    assert done.findings("qos.path-drift") and not done.findings("qos.sl2vl-drift")
    sweep_again(site.manager)
    assert site.ports() == ports and site.conf.read_text().endswith("\nqos FALSE\n")


def test_check_full_finds_a_left_over_rule_for_any_rdma_cm_port(site):
    rules = site.start(emit=POLICY).folder / "qos-policy.conf"
    rules.write_text(rules.read_text() + "qos-ulps\nany, service-id 0x1067a69 : 3\nend-qos-ulps\n")
    sweep_again(site.manager)
    usual = site.check(POLICY)
    assert not usual.findings("qos.path-drift") and usual.json["summary"]["path_ports_checked"] == 8
    assert any("every RDMA-CM port" in entry["what"] for entry in usual.json["not_checked"])
    [finding] = site.check(POLICY, "--full").findings("qos.path-drift")
    assert "0x1067a69" in finding["message"]


def test_patience_bounds_a_reload_command_that_hangs(site, other_policy):
    before = site.start(emit=POLICY).files()
    done = site.apply(other_policy, "--yes", "--patience", "1s", reload="sleep 600; true")
    assert done.status == 1 and done.json["rolled_back"] and site.files() == before


def test_apply_killed_while_it_replaces_files_leaves_all_the_new_ones(site, other_policy):
    old = site.start(emit=POLICY).files()
    words = map(str, [IBWARDEN, *site.apply_words(other_policy, "true"), "--yes"])
    with subprocess.Popen(words, env={**os.environ, **site.subnet.env}, cwd=site.subnet.folder,
                          stderr=subprocess.DEVNULL, start_new_session=True) as process:
        while site.conf.read_bytes() == old["opensm.conf"]:
            assert process.poll() is None
        os.killpg(process.pid, signal.SIGKILL)
    wait_until(lambda: "disks.env" in site.files(), "the last file", 30)
    sweep_again(site.manager)
    assert site.check(other_policy).status == 0


def sl_of_the_odd_port(site):
    said = site.subnet.run("saquery", "PR", "--slid", 1, "--dlid", 1, "--service_id=0x1067a69")
    return int(re.search(r"\ssl\.+(\w+)", said.out)[1], 0)


@pytest.mark.parametrize("reload_fails", [False, True])
def test_apply_killed_at_any_step_is_finished_by_running_it_again(tmp_path, reload_fails):
    """The policies differ in a rule that only the SA's answer for one odd port shows."""
    old, new = tmp_path / "old.yaml", tmp_path / "new.yaml"
    old.write_text(OTHER_POLICY.replace("[nvme-of]", "[nvme-of, {port: 31337}]"))
    new.write_text(OTHER_POLICY)
    for step in itertools.count(1):
        # ibsim has room for ten clients, and a killed one keeps its place.
        with Subnet(TREE.write(tmp_path / "fabric")) as subnet:
            site = Site(subnet, tmp_path / f"etc{step}").start(emit=old)
            sweep_again(site.manager)
            assert sl_of_the_odd_port(site) == 5
            reload = f"kill -HUP {site.manager.process.pid}" + "; false" * reload_fails
            first = subnet.ibwarden(*site.apply_words(new, reload), "--yes", env={
                "LD_PRELOAD": f"{BUILD}/tests/libkill_at_step.so {subnet.env['LD_PRELOAD']}",
                "KILL_AT_STEP": str(step)})
            again = site.apply(new, "--yes")
            assert (again.status, sl_of_the_odd_port(site)) == (0, 0), f"step {step}: {again.err}"
        if first.status != -signal.SIGKILL:
            break
    assert step > 5 and first.status == int(reload_fails)
