"""sm status, drill and watch, with two real OpenSMs on ibsim.

What needs no real manager is tested on the fake subnet, in tests/unit/sm.
"""
import os
import signal
import time

import pytest

from rig.failover import MASTER, OBSERVER, STANDBY, Pair, Running
from rig.null_device import NULL_DEVICE
from rig.product import IBWARDEN, ibwarden
from rig.subnet import text_of, wait_until
from rig.watching import Watch

POLICY = """classes:
  - {name: gpu,     sl: 1, share: 60%}
  - {name: storage, sl: 2, share: 30%, match: [nvme-of]}
  - {name: bulk,    sl: 0, share: 10%, default: true}
"""
# These tests are not about time, and the machine may be busy.
AMPLE = ("--budget", "60s")


@pytest.fixture
def pair(tmp_path):
    with Pair(tmp_path) as subnet:
        yield subnet


def emit(pair, name, policy):
    assert ibwarden("qos", "emit", pair.conf(f"{name}.yaml", policy),
                    "-o", pair.folder / name).status == 0
    return pair.folder / name


def outcome(result):
    errors = {each["rule"] for each in result.json["findings"] if each["severity"] == "error"}
    return result.status, result.json["verdict"], errors


def test_status_follows_the_managers_as_sminfo_sees_them(pair):
    def status():
        return pair.ibwarden("sm", "status", "--format", "json")
    nothing = status()
    assert (nothing.status, nothing.json["managers"]) == (1, []) and nothing.findings("sm.none")

    pair.start_quick()
    both = status()
    assert (both.status, both.json["findings"]) == (0, [])
    assert [(each["node"], each["state"], each["priority"], each["activity_rising"])
            for each in both.json["managers"]] == [(MASTER, "master", 10, True),
                                                   (STANDBY, "standby", 5, True)]
    assert both.json["successor"]["node"] == STANDBY
    for each in both.json["managers"]:
        said = pair.run("sminfo", each["lid"]).out
        assert f"{int(each['guid'], 16):#x}" in said and each["state"].upper() in said

    # ibsim keeps a killed manager's IsSM until it fails to deliver to it.
    pair.standby.stop()
    alone = status()
    assert alone.status == 1 and alone.json["complete"] and alone.findings("sm.no-standby")


def test_the_death_of_the_only_master_does_not_clear_no_standby(pair):
    pair.start_master(pair.conf("master.conf", ""))
    with Watch(pair) as watch:
        watch.wait_for(lambda: "warning sm.no-standby" in watch.log, "sm.no-standby")
        pair.master.stop()
        watch.wait_for(lambda: "error sm.none" in watch.log, "sm.none")
        watch.wait_for_sweep()
        assert "sm.no-standby is no longer found" not in watch.log


def test_different_keys_make_two_masters_and_are_not_shown(pair):
    files = [pair.conf("a.conf", "sm_priority 10\nsm_key 0x5ec2e7\n"),
             pair.conf("b.conf", "sm_priority 5\nsm_key 0x5ec2e8\n")]
    pair.start_master(files[0])
    pair.start_manager("-F", files[1], host=pair.tree[STANDBY].id)
    status = pair.ibwarden("sm", "status", "--format", "json", "--opensm-conf", files[0],
                           "--opensm-conf", files[1])
    assert status.status == 1 and status.findings("sm.split")
    assert "sm_key is not the same" in status.findings("sm.config-drift")[0]["message"]
    assert "5ec2e" not in status.out and str(0x5ec2e7) not in status.out


def test_the_defaults_that_files_are_compared_by_are_opensms_own(pair):
    pair.run("opensm", "-F", "/dev/null", "-c", "stock.conf")
    pair.start_quick()
    status = pair.ibwarden("sm", "status", "--format", "json", "--opensm-conf", "stock.conf",
                           "--opensm-conf", pair.conf("empty.conf", ""))
    assert "sm_key" in text_of(pair.folder / "stock.conf")
    assert (status.status, status.json["findings"]) == (0, [])
    assert status.json["manager_files"][0]["most_takeover_seconds"] == 60


def test_files_emitted_for_ten_seconds_pass_and_the_time_is_the_logs(pair):
    files = emit(pair, "site", POLICY + "ha: {managers: [sm1, sm2], failover_timeout: 10s}\n")
    pair.start(files / "opensm-sm1.conf", files / "opensm-sm2.conf")
    drill = pair.drill("--fail-with", "sleep 0.5; " + pair.kill_master(), "--policy", "site.yaml",
                       "--opensm-conf", files / "opensm-sm1.conf",
                       "--opensm-conf", files / "opensm-sm2.conf").finish()
    assert outcome(drill) == (0, "pass", set())
    assert drill.json["budget_seconds"] == 10 and drill.json["new_master"] == STANDBY
    assert drill.json["takeover_seconds"] == pytest.approx(pair.takeover_by_the_log(), abs=0.3)
    times = [moment["seconds"] for moment in drill.json["timeline"]["moments"]]
    assert len(times) == 5 and times[0] == 0 and 5.9 < times[1] <= times[2] <= min(times[3:])
    assert drill.findings("sm.no-standby")[0]["severity"] == "info"


def test_a_drills_report_holds_the_policy_and_the_commands(pair):
    conf = text_of(emit(pair, "site", POLICY) / "opensm.conf")
    pair.start_quick(conf, conf)
    stop = pair.kill_master() + " # sminfo -y "
    drill = pair.drill("--fail-with", stop + "0x5ec2e7", "--restore-with", "exit 4",
                       "--policy", "site.yaml", *AMPLE).finish()
    assert drill.json["policy"] == {"file": "site.yaml", "text": POLICY}
    assert [(each["command"], each["status"]) for each in drill.json["commands"]] == [
        (stop + "KEY", 0), ("exit 4", 4)]
    assert "5ec2e7" not in drill.out
    page = pair.ibwarden("sm", "drill", "--fail-with", "true", "--policy", "site.yaml",
                         "--format", "html").out
    assert POLICY in page and "Commands that were run" not in page


def start_with_partitions(pair, policy=POLICY):
    """Tenants that share no partition, and a site's own settings."""
    guid = {number: hex(pair.tree[f"node0000{number} mlx5_0"].guid + 1) for number in range(1, 9)}
    partitions = pair.conf("partitions.conf", (
        f"Default=0x7fff, ipoib : ALL=limited, SELF=full, {guid[1]}=full, {guid[7]}=full;\n"
        f"blue=0x10, ipoib, sl=1, mtu=5 : {guid[2]}=full, {guid[3]}=full;\n"
        f"red=0x20 : {guid[5]}=full, {guid[6]}=limited, {guid[8]}=limited;\n"))
    base = pair.conf("base.conf", f"partition_config_file {partitions}\nmax_op_vls 3\n")
    assert ibwarden("qos", "emit", pair.conf("site.yaml", policy), "--base", base,
                    "-o", pair.folder / "site").status in (0, 1)
    conf = text_of(pair.folder / "site/opensm.conf")
    pair.start_quick(conf, conf)
    return ("--opensm-conf", "master.conf", "--opensm-conf", "standby.conf", *AMPLE)


@pytest.mark.parametrize("policy", [
    POLICY, POLICY.replace("[nvme-of]", "[nvme-of, {pkey: 0x20}]"),
    POLICY.replace("[nvme-of]", "[{pkey: 0x10-0x2f}]"), POLICY.replace("[nvme-of]", "[ipoib]"),
    POLICY.replace("[nvme-of]", "[{source: red}]") + "port_groups: {red: {partitions: [red]}}\n"
], ids=["service", "pkey", "range", "ipoib", "group"])
def test_a_healthy_site_with_partitions_passes_with_its_policy_and_files(pair, policy):
    files = start_with_partitions(pair, policy)
    drill = pair.drill("--fail-with", pair.kill_master(), "--policy", "site.yaml", *files).finish()
    assert outcome(drill) == (0, "pass", set()), drill.out


def test_the_managers_files_do_not_stand_in_for_the_policy(pair):
    files = start_with_partitions(pair)
    for other in (POLICY.replace("60%", "20%").replace("30%", "70%"),
                  POLICY.replace(", match: [nvme-of]", "")):
        drill = pair.drill("--fail-with", "touch ran", "--policy", pair.conf("other.yaml", other),
                           *files).finish()
        assert drill.findings("sm.drill-refused") and not (pair.folder / "ran").exists()


def test_a_missed_budget_fails_and_a_silent_master_does_not_skew_the_time(tmp_path):
    with Pair(tmp_path, simulator_env={"SILENT_TO_CLIENT": "2"}) as pair:
        pair.start_quick()
        drill = pair.drill("--fail-with", pair.kill_master(), "--budget", "300ms").finish()
        assert outcome(drill) == (1, "fail", {"sm.slow-takeover"})
        assert drill.json["takeover_seconds"] == pytest.approx(pair.takeover_by_the_log(), abs=0.3)


def flow_options(pair):
    agent = pair.conf("agent", f'#!/bin/sh\necho $$ >>{pair.folder}/agents\n'
                               f'LD_PRELOAD={NULL_DEVICE["LD_PRELOAD"]} exec {IBWARDEN} "$@"\n')
    agent.chmod(0o755)
    return ("--launcher", "local", "--agent", agent, "--sender", "localhost:null0",
            "--receiver", "localhost:null1", *AMPLE)


def test_a_flow_runs_throughout_and_its_stall_is_reported(pair):
    pair.start_quick()
    stall = "kill -STOP $(cat agents); sleep 0.3; kill -CONT $(cat agents); "
    drill = pair.drill("--fail-with", stall + pair.kill_master(), *flow_options(pair)).finish()
    assert outcome(drill) == (0, "pass", set())
    assert drill.json["longest_stall_seconds"] >= 0.3 and drill.json["flow_messages"] > 10
    assert "traffic on this subnet" in [each["what"] for each in drill.json["not_checked"]]


def start_with_other_qos(pair):
    other = POLICY.replace("60%", "20%").replace("30%", "70%").replace(", match: [nvme-of]", "")
    pair.start_quick(text_of(emit(pair, "site", POLICY) / "opensm.conf"),
                     text_of(emit(pair, "old", other) / "opensm.conf"))


def test_a_standby_with_other_qos_fails_and_the_drift_is_named(pair):
    start_with_other_qos(pair)
    drill = pair.drill("--fail-with", pair.kill_master(), "--policy", "site.yaml", *AMPLE).finish()
    assert outcome(drill)[:2] == (1, "fail")
    assert "gpu" in drill.findings("qos.vlarb-drift")[0]["message"]
    assert "got SL2 before, and now gets SL0" in drill.findings("sm.paths-changed")[0]["message"]


def test_a_standby_with_qos_off_fails_though_the_tables_stay(pair):
    files = emit(pair, "site", POLICY.replace(", match: [nvme-of]", ""))
    pair.start_quick(master=text_of(files / "opensm.conf"))
    drill = pair.drill("--fail-with", pair.kill_master(), "--policy", "site.yaml", *AMPLE).finish()
    assert outcome(drill) == (1, "fail", {"qos.disabled"})
    assert drill.findings("qos.disabled")[0]["where"][0]["node"] == STANDBY


def test_a_policy_adds_to_the_usual_queries_and_the_rest_is_not_checked(pair):
    files = emit(pair, "site", POLICY.replace(", match: [nvme-of]", ""))
    rules = pair.conf("rules", "qos-ulps\ndefault : 0\nany, service-id 0x1061144 : 1\n"
                               "end-qos-ulps\n")
    conf = text_of(files / "opensm.conf")
    pair.start_quick(conf, f"{conf}qos_policy_file {rules}\n")
    drill = pair.drill("--fail-with", pair.kill_master(), "--policy", "site.yaml", *AMPLE).finish()
    assert "0x1061144" in drill.findings("sm.paths-changed")[0]["message"]
    assert any(each["what"].startswith("QoS match rules other than these")
               for each in drill.json["not_checked"])


def test_a_standby_with_other_partitions_fails_the_drill(pair):
    partitions = pair.conf("partitions.conf", "Default=0x7fff : ALL=full;\nOwn=0x12 : ALL=full;\n")
    pair.start_quick(standby=f"partition_config_file {partitions}\n")
    drill = pair.drill("--fail-with", pair.kill_master(), *AMPLE).finish()
    status, verdict, errors = outcome(drill)
    assert (status, verdict) == (1, "fail")
    assert errors >= {"diff.partitions-changed", "sm.multicast-lost"}


@pytest.mark.parametrize("rejoins", [True, False])
def test_hosts_must_rejoin_the_broadcast_group(pair, rejoins):
    hosts = ["node00002 mlx5_0", "node00003 mlx5_0", "node00008 mlx5_0"]
    pair.start_quick()
    pair.join_broadcast_group(*hosts)
    running = pair.drill("--fail-with", pair.kill_master(), "--budget", "60s" if rejoins else "2s")
    running.wait_for("reading the fabric again")
    pair.join_broadcast_group(*(hosts if rejoins else hosts[:2]))
    drill = running.finish()
    if rejoins:
        assert outcome(drill) == (0, "pass", set())
        assert drill.json["timeline"]["moments"][-1]["name"] == "multicast members have rejoined"
    else:
        assert outcome(drill)[:2] == (1, "fail")
        assert hosts[2] in [at["node"] for at in drill.findings("sm.multicast-lost")[0]["where"]]


def test_without_yes_the_plan_shows_the_commands_and_runs_none(pair):
    pair.start_quick()
    plan = pair.ibwarden("sm", "drill", "--fail-with", "touch ran", "--restore-with", "touch ran")
    assert plan.status == 3 and "touch ran" in plan.out and not (pair.folder / "ran").exists()


def test_ctrl_c_however_often_ends_the_command_and_still_restores(pair):
    pair.start_quick()
    running = pair.drill("--fail-with", "touch began; sleep 600; touch struck", "--restore-with",
                         "touch restoring; until [ -e go ]; do sleep 0.02; done; touch restored")
    for sign in ("began", "restoring"):
        wait_until((pair.folder / sign).exists, sign)
        os.killpg(running.process.pid, signal.SIGINT)
    (pair.folder / "go").touch()
    drill = running.finish()
    assert outcome(drill) == (3, "inconclusive", {"sm.drill-inconclusive"})
    assert (pair.folder / "restored").exists() and not (pair.folder / "struck").exists()


def test_watch_logs_a_takeover_and_acts_once_on_an_outage_but_not_on_its_own_port(pair):
    pair.start_quick(standby="polling_retry_number 4\n")
    watch = Running(pair, "sm", "watch", "--interval", "50ms", "--grace", "200ms", "--recovery",
                    "100ms", "--on-failure", 'echo "$IBWARDEN_MASTER" >>outages')
    watch.wait_for("standing by: " + STANDBY)
    assert "outage" not in watch.out
    pair.master.stop()
    watch.wait_for("is master; it was " + MASTER)
    watch.wait_for("the outage is over")

    # Each sleep is several graces, in which the command must not run.
    own = f'"{pair.tree[OBSERVER].id}"'
    pair.console(f"Unlink {own}")
    watch.wait_for("own port is down")
    pair.standby.stop()
    time.sleep(0.6)
    assert watch.out.count(" outage: ") == 1
    pair.console(f"ReLink {own}")
    watch.wait_for("exited with status 0", 2)
    time.sleep(0.6)
    pair.start_manager(host=pair.tree["node00002 mlx5_0"].id)
    watch.wait_for("the outage is over", 2)
    watch.process.terminate()
    assert watch.finish().status == 0 and "master: node00002 mlx5_0" in watch.out
    assert text_of(pair.folder / "outages").splitlines() == [MASTER, STANDBY]
