"""qos apply and qos rollback on a twin with two real OpenSMs, and a real sshd."""
import os
import signal

import pytest

from rig.product import BUILD, IBWARDEN, run
from rig.subnet import wait_until
from rig.two_managers import MASTER, STANDBY, settings_in, two_managers

CLASSES = """classes:
  - {name: web, sl: 0, share: 25%, default: true}
  - {name: disks, sl: 5, share: 75%, match: [nvme-of]}
"""
HA = f"ha: {{managers: [{MASTER}, {STANDBY}], failover_timeout: 3s}}\n"
TWO_LANES = "qos TRUE\nmax_op_vls 2\n"
FOUR_LANES = "credits: {operational_vls: 4, leaf_head_of_queue_lifetime: 10ms}\n"


@pytest.fixture
def policy(tmp_path):
    def write(text=CLASSES + HA, name="site.yaml"):
        (tmp_path / name).write_text(text)
        return tmp_path / name
    return write


def run_with_two_lanes_and_no_key(site):
    """A running OpenSM keeps the value of a key that is gone, as NVIDIA's has it by default."""
    for host in (MASTER, STANDBY):
        site.conf(host).write_text(site.conf(host).read_text().replace("max_op_vls 2\n", ""))
        site.reload(host)
    site.reload(MASTER)


def folded(wire):
    """A port comes with a table for 15 lanes. OpenSM can write only lanes that the port runs."""
    return wire.replace("01 23 45 67 89 ab cd e7", "01 23 45 67 01 23 45 67")


def apply_and_drill(site, wanted, *drill_options):
    applied = site.qos("apply", wanted, "--yes")
    assert applied.status == 0, applied.out + applied.err
    assert site.qos_files(MASTER) == site.qos_files(STANDBY)
    assert site.managers() == {MASTER: ("master", 15), STANDBY: ("standby", 14)}
    assert applied.json["policy"]["text"] == wanted.read_text()
    assert [each["host"] for each in applied.json["commands"]][-1] == STANDBY
    drill = site.lab.json("sm", "drill", "--policy", wanted, "--budget", "30s", "--yes",
                          "--fail-with", f"{IBWARDEN} inject stop-manager {MASTER}", *drill_options)
    assert drill.json["verdict"] == "pass", drill.out
    return applied


@pytest.mark.parametrize("start, more", [("", ""), (TWO_LANES, ""), (TWO_LANES, FOUR_LANES)],
                         ids=["qos off", "two lanes kept", "two lanes raised"])
def test_apply_drill_and_rollback_leave_all_as_it_was(tmp_path, policy, start, more):
    with two_managers(tmp_path / "site", f"sm_priority 5\n{start}", start) as site:
        run_with_two_lanes_and_no_key(site)
        first, managers = site.wire(), site.managers()
        applied = apply_and_drill(site, policy(CLASSES + HA + more),
                                  "--restore-with", f"{IBWARDEN} inject start-manager {MASTER}")
        assert applied.json["links_bouncing"] == (8 if more else 0) and site.wire() != first
        done = site.qos("rollback", "--yes")
        assert done.status == 0 and done.json["rolled_back"], done.out + done.err
        assert set(site.files(MASTER)) == {"opensm.conf"}
        assert site.qos_files(MASTER) == site.qos_files(STANDBY)
        assert (site.wire(), site.managers()) == (first if start else folded(first), managers)


def test_rollback_works_from_the_standby_once_it_has_taken_over(tmp_path, policy):
    with two_managers(tmp_path / "site", "sm_priority 5\nqos TRUE\n", "qos TRUE\n") as site:
        first = site.wire()
        assert site.lab.json("qos", "check", "--opensm-conf", site.conf(MASTER)).status == 0
        apply_and_drill(site, policy())
        site.standby[1] = f"{MASTER}:{site.conf(MASTER)}"
        done = site.qos("rollback", "--yes")
        assert done.status == 0 and site.wire() == first, done.out + done.err
        assert site.qos_files(MASTER) == site.qos_files(STANDBY)
        assert settings_in(site.conf(MASTER))["sm_priority"] == "5"


def test_rollback_lists_the_states_keeps_later_edits_and_never_changes_the_master(tmp_path, policy):
    with two_managers(tmp_path / "site", "sm_priority 5\nqos TRUE\n", "qos TRUE\n") as site:
        first = site.wire()
        assert site.qos("apply", policy(), "--yes").status == 0
        second, files = site.wire(), site.files(STANDBY)
        other = policy(CLASSES.replace("disks", "tapes").replace("sl: 5", "sl: 2") + HA, "2.yaml")
        assert site.qos("apply", other, "--yes").status == 0

        plan = site.qos("rollback")
        assert plan.status == 3 and "tapes.env" in site.files(STANDBY)
        assert [os.path.basename(state["policy"]) for state in plan.json["states"]] == [
            "2.yaml", "site.yaml"]
        assert site.qos("rollback", "--yes").status == 0
        assert (site.wire(), site.files(STANDBY)) == (second, files)
        assert "commands" not in site.qos("rollback", "--yes").json

        with site.conf(MASTER).open("a") as conf:
            conf.write("sweep_interval 20\n")
        done = site.qos("rollback", "--to", plan.json["states"][1]["backup"], "--yes")
        assert done.status == 0 and site.wire() == first, done.out
        assert settings_in(site.conf(MASTER))["sweep_interval"] == "20"
        assert site.managers() == {MASTER: ("master", 5), STANDBY: ("standby", 0)}
        lab = site.lab.env["IBWARDEN_LAB"]
        assert "Entering MASTER" not in open(f"{lab}/manager2/opensm.log").read()


def test_a_change_of_master_is_in_the_plan_and_comes_last(tmp_path, policy):
    with two_managers(tmp_path / "site") as site:
        wanted = policy(CLASSES + HA.replace(f"{MASTER}, {STANDBY}", f"{STANDBY}, {MASTER}"))
        [warning] = site.qos("apply", wanted).findings("qos.master-changes")
        assert warning["where"][0]["node"].startswith(STANDBY)
        done = site.qos("apply", wanted, "--yes")
        assert done.status == 0, done.out + done.err
        assert [each["host"] for each in done.json["commands"]] == [None, STANDBY, STANDBY]
        assert site.managers() == {MASTER: ("standby", 14), STANDBY: ("master", 15)}


def test_an_unreachable_standby_stops_it_before_anything_changes(tmp_path, policy):
    with two_managers(tmp_path / "site") as site:
        before = sorted(site.folder.glob("node*/*")), site.files(MASTER)
        site.standby.insert(2, "--launcher-option=-oProxyCommand=false")
        refused = site.qos("apply", policy(), "--yes")
        assert refused.status == 2 and f"no contact with {STANDBY}" in refused.err
        assert (sorted(site.folder.glob("node*/*")), site.files(MASTER)) == before


def test_lost_contact_says_who_holds_what_and_a_second_run_converges(tmp_path, policy):
    with two_managers(tmp_path / "site") as site:
        agent = tmp_path / "agent"
        agent.write_text(f"#!/bin/sh\necho $$ >{tmp_path}/pid\nexec {IBWARDEN} \"$@\"\n")
        agent.chmod(0o755)
        lost = site.qos("apply", policy(), "--agent", agent, "--yes", "--reload-with",
                        f"kill -HUP $IBWARDEN_SM_PID; kill -KILL $(cat {tmp_path}/pid)")
        assert lost.status == 3 and lost.json["holdings"] == {MASTER: "new", STANDBY: "old"}
        assert site.qos_files(MASTER) != site.qos_files(STANDBY)
        assert site.qos("apply", policy(), "--yes").status == 0
        assert site.qos_files(MASTER) == site.qos_files(STANDBY)
        assert len(site.qos("rollback").json["states"]) == 1


@pytest.mark.parametrize("step", [2, 5])
def test_a_standbys_agent_that_is_killed_is_made_up_for(tmp_path, policy, step):
    """The unit tests try every step, on both managers."""
    with two_managers(tmp_path / "site") as site:
        agent = tmp_path / "agent"
        agent.write_text(f"#!/bin/sh\nKILL_AT_STEP={step} "
                         f"LD_PRELOAD={BUILD}/tests/libkill_at_step.so exec {IBWARDEN} \"$@\"\n")
        agent.chmod(0o755)
        assert site.qos("apply", policy(), "--agent", agent, "--yes").status in (2, 3)
        assert site.qos("apply", policy(), "--yes").status == 0
        assert site.qos_files(MASTER) == site.qos_files(STANDBY)
        assert site.managers() == {MASTER: ("master", 15), STANDBY: ("standby", 14)}


def test_a_restart_is_never_guessed_and_the_advice_works(tmp_path, policy):
    with two_managers(tmp_path / "site") as site:
        site.lab.inject("stop-manager", STANDBY)
        site.standby.clear()
        wanted = policy("classes: [{name: all, sl: 0, share: 100%}]\n")
        before = site.files(MASTER)
        refused = site.qos("apply", wanted, "--yes")
        assert refused.status == 2 and site.files(MASTER) == before
        advice = site.qos("apply", wanted).findings("qos.restart-needed")[0]["fix"]
        assert advice in refused.err
        done = run("sh", "-c", f"ibwarden qos apply {wanted} --yes {advice.removeprefix('give ')}",
                   env={**site.lab.env, "PATH": f"{BUILD}:{os.environ['PATH']}"}, cwd=site.folder)
        assert done.status == 0, done.out + done.err


def test_a_master_that_dies_of_its_reload_is_named_without_waiting(tmp_path, policy):
    with two_managers(tmp_path / "site") as site:
        before = site.files(STANDBY)
        done = site.qos("apply", policy(), "--yes", "--patience", "1h", "-t", 20,
                        "--reload-with", "test -z $IBWARDEN_SM_PID || kill -TERM $IBWARDEN_SM_PID")
        [finding] = done.findings("qos.manager-vanished")
        assert done.status == 1 and "start-manager" in finding["fix"]
        assert site.files(STANDBY) == before and "qos_sl2vl" not in site.conf(MASTER).read_text()
        assert not done.json["rolled_back"]


def test_check_on_the_masters_host_compares_the_policy_file(tmp_path, policy):
    with two_managers(tmp_path / "site") as site:
        assert site.qos("apply", policy(), "--yes").status == 0
        assert site.lab.json("qos", "check").status == 0
        assert site.lab.json("qos", "check", policy()).status == 0
        with (site.folder / MASTER / "qos-policy.conf").open("a") as rules:
            rules.write("qos-ulps\nany, service-id 0x123456789 : 5\nend-qos-ulps\n")
        site.reload(MASTER)
        found = site.lab.json("qos", "check", policy())
        assert found.status == 1 and not found.findings("qos.path-drift")
        assert "0x123456789" in found.findings("qos.policy-file-differs")[0]["message"]


def test_a_lab_finds_only_its_own_manager(tmp_path, policy):
    """The other twin has the same GUIDs and names, and stands for the real fabric."""
    with two_managers(tmp_path / "outside") as outside, two_managers(tmp_path / "in") as inside:
        before = outside.wire(), outside.files(MASTER), outside.files(STANDBY)
        done = inside.qos("apply", policy(), "--yes")
        found = [each["pid"] for each in done.json["opensms"]]
        assert found == [inside.pid(MASTER), inside.pid(STANDBY)]
        inside.standby[1] = f"{STANDBY}:{outside.conf(STANDBY)}"
        assert inside.qos("apply", policy(), "--yes").status == 2
        os.kill(inside.pid(STANDBY), signal.SIGTERM)
        wait_until(lambda: STANDBY not in inside.managers(), "the standby to stop", 60)
        for words in ([], ["--opensm-conf", outside.conf(MASTER), "--reload-with", "true"]):
            refused = inside.qos("apply", policy(), "--yes", *words)
            assert refused.status == 2 and "outside this lab" in refused.err
            inside.standby.clear()
        assert (outside.wire(), outside.files(MASTER), outside.files(STANDBY)) == before
