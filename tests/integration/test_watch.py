"""watch and history against OpenSM on ibsim, and with a real Prometheus."""
import json
import random
import re
import resource
import socket
import sqlite3
import time
from contextlib import closing

import pytest
import yaml

from rig import schemas
from rig.product import IBWARDEN, ROOT, ibwarden, run
from rig.subnet import Subnet
from rig.topology import fat_tree
from rig.watching import Prometheus, Watch

POLICY = ROOT / "policies/ai-training.yaml"
TREE = fat_tree(4).slow("leaf004/3", "1xEDR")


@pytest.fixture
def subnet(tmp_path):
    with Subnet(TREE.write(tmp_path / "net")) as started:
        yield started


def at(end):
    name, port = end.split("/")
    return f'"{TREE[name].id}"[{port}]'


def set_counter(subnet, end, counter, value):
    subnet.console(f"PerformanceSet {at(end)} PortCounters.{counter}={value}")


def history(file, *words):
    return ibwarden("history", *words, "--history", file, "--format", "json")


def symbol_errors(file, end):
    return history(file, "port", end).json["port"]["counters"]["SymbolErrorCounter"]


def rules_in(report):
    return {finding["rule"] for finding in report["findings"]}


def test_the_alert_rules_fire_for_their_causes():
    cases = ROOT / "tests/integration/alerts_test.yml"
    config = ROOT / "monitoring/prometheus.yml"
    for words in (["test", "rules", cases], ["check", "config", config]):
        result = run("promtool", *words)
        assert result.status == 0, result.out + result.err
    fired = {case["alertname"] for test in yaml.safe_load(cases.read_text())["tests"]
             for case in test["alert_rule_test"] if "exp_alerts" in case}
    assert fired == set(re.findall(r"alert: (\w+)", (ROOT / "monitoring/alerts.yml").read_text()))


def dashboard_queries():
    board = json.loads((ROOT / "monitoring/dashboard.json").read_text())
    variables = [re.fullmatch(r"label_values\((.*), (\w+)\)", each["query"])
                 for each in board["templating"]["list"] if each["type"] == "query"]
    queries = [(variable[1], [variable[2]]) for variable in variables]
    for panel in board["panels"]:
        columns = [name for change in panel.get("transformations", [])
                   for name in change["options"].get("indexByName", {}) if name != "Value"]
        for target in panel["targets"]:
            legend = re.findall(r"{{(\w+)}}", target.get("legendFormat", ""))
            queries.append((target["expr"], columns + legend))
    return queries


def test_prometheus_scrapes_it_and_every_panel_and_alert_has_its_data(subnet, tmp_path):
    assert ibwarden("qos", "emit", POLICY, "-o", tmp_path).status == 0
    subnet.start_manager("-F", tmp_path / "opensm.conf")
    (tmp_path / "names").write_bytes(b'%#x "</script>\\n\'\xff{,}"\n' % TREE["spine002"].guid)
    with Watch(subnet, "--policy", POLICY, "--history", tmp_path / "h.db", "--port-metrics", "main",
               "--node-name-map", tmp_path / "names") as watch, \
            Prometheus(watch, tmp_path) as prometheus:
        assert watch.metric("ibwarden_qos_drift") == 0
        subnet.console(f"Unlink {at('leaf003/3')}")
        prometheus.wait_for(lambda: prometheus.query("ibwarden_link_up == 0"), "a scrape")
        for counter in ("SymbolErrorCounter", "LinkDownedCounter", "PortXmitWait",
                        "PortXmitDiscards"):
            set_counter(subnet, "leaf002/3", counter, 200)
        subnet.console(f"Unlink {at('leaf003/1')}")
        set_counter(subnet, "leaf004/1", "PortRcvErrors", 200)

        for query, labels in dashboard_queries():
            for variable, value in {"$instance": f"127.0.0.1:{watch.port}", "$node": ".*",
                                    "$__rate_interval": "5m"}.items():
                query = query.replace(variable, value)
            prometheus.wait_for(lambda: any(set(labels) <= set(series["metric"])
                                            for series in prometheus.query(query)), query)
        [errors] = prometheus.query("ibwarden_port_symbol_errors_total > 0")
        assert (errors["value"][1], errors["metric"]["peer"]) == ("200", "spine001")
        assert r"</script>\n'\xff{,}" in prometheus.api("label/node/values")

        alerts = (ROOT / "monitoring/alerts.yml").read_text()
        prometheus.wait_for(lambda: {
            ("InfinibandHostLinkDown", "node00005"), ("InfinibandBadLink", "node00007")} <= {
                (alert["labels"]["alertname"], alert["labels"].get("host"))
                for alert in prometheus.api("alerts")["alerts"]}, "alerts that name their hosts")
        scraped = set(prometheus.api("label/__name__/values"))
        assert set(re.findall(r"ibwarden_\w+", alerts)) <= scraped
        wanted = {"InfinibandSwitchLinkDown", "InfinibandBadLink", "InfinibandNoStandby"}
        prometheus.wait_for(lambda: wanted <= {alert["labels"]["alertname"] for alert in
                                               prometheus.api("alerts")["alerts"]}, "the alerts")
        assert b"</script>\\n" not in watch.get("/")[1]
        assert schemas.faults("report", watch.report) == []
        (tmp_path / "names").unlink()
        watch.wait_for(lambda: "watch.failing" in rules_in(watch.report), "a word on the map")
        assert watch.metric("ibwarden_link_up", node="</script>.*") == 1


def test_it_outlives_bad_clients_and_the_loss_of_its_port(subnet):
    subnet.start_manager(host=TREE["node00008 mlx5_0"].id)
    with Watch(subnet, "--timeout", 200) as watch:
        watch.wait_for_sweep()
        lint = run("promtool", "check", "metrics", stdin=watch.get("/metrics")[1])
        assert (lint.status, lint.out + lint.err) == (0, "")
        clients = [socket.create_connection(("127.0.0.1", watch.port)) for _ in range(200)]
        for client, words in zip(clients[-3:], [b"GET /met", b"\0\xff", b"GET /" + b"a" * 50_000]):
            client.sendall(words)
        assert "link.degraded" in rules_in(watch.report)
        for client in clients:
            client.close()

        subnet.console(f"Unlink {at('leaf001/1')}")
        watch.wait_for(lambda: b"sweep failed" in watch.get("/healthz")[1], "a failed sweep")
        assert watch.get("/healthz")[0] == 503
        assert (watch.report["stale"], watch.report["complete"]) == (True, False)
        assert watch.metric("ibwarden_sweep_stale") == 1
        assert watch.metric("ibwarden_link_up") is None
        subnet.console(f"ReLink {at('leaf001/1')}")
        watch.wait_for_metric("ibwarden_sweep_complete", 1)
        assert not rules_in(watch.report) & {"watch.stale", "watch.link-down"}
        watch.process.terminate()
        assert watch.process.wait() == 0


def test_it_follows_a_failover_and_sees_drift(subnet, tmp_path):
    assert ibwarden("qos", "emit", POLICY, "-o", tmp_path).status == 0
    master = subnet.start_manager("-F", tmp_path / "opensm.conf", "--priority", 9)
    (tmp_path / "other.conf").write_text(
        "qos TRUE\nsminfo_polling_timeout 300\npolling_retry_number 3\n")
    subnet.start_manager("-F", tmp_path / "other.conf", "--priority", 1, "--reassign_lids",
                         host=TREE["node00008 mlx5_0"].id, wait="Entering STANDBY")
    file = tmp_path / "h.db"
    with Watch(subnet, "--policy", POLICY, "--qos-every", 100_000, "--history", file,
               "--timeout", 200) as watch:
        watch.wait_for_metric("ibwarden_manager_state", 1, node="node00008 mlx5_0", state="standby")
        assert not watch.metric("ibwarden_qos_drift")
        master.stop()
        watch.wait_for_metric("ibwarden_master_changes_total", 1)
        watch.wait_for(lambda: watch.metric("ibwarden_qos_drift"), "the new master's tables")
        watch.wait_for_sweep()
    events = history(file, "changes", "--at", "now").json["events"]
    assert "manager-changed" in {event["kind"] for event in events}


def test_history_answers_while_watch_runs_and_after_a_restart(subnet, tmp_path):
    subnet.start_manager()
    file, waivers = tmp_path / "h.db", tmp_path / "waivers.csv"
    waivers.write_text("rule,node,port,reason,expires\n"
                       "link.degraded,leaf004,3,ordered,2099-01-01\n")
    with Watch(subnet, "--history", file, "--waivers", waivers) as watch:
        assert "link.degraded" not in rules_in(watch.report)
        second = subnet.ibwarden("watch", "--history", file, "--listen", "off")
        assert (second.status, "already writing" in second.err) == (2, True)
        waivers.write_text("rubbish\n")
        set_counter(subnet, "leaf002/3", "SymbolErrorCounter", 500)
        subnet.console(f"Unlink {at('leaf003/2')}")
        watch.wait_for_sweep()
        assert rules_in(watch.report) & {"watch.failing", "link.degraded"} == {"watch.failing"}
        worse = history(file, "worse")
        assert worse.status == 1
        assert {link["where"][1]["node"]: link["reasons"] for link in worse.json["links"]} == {
            "leaf002": ["errors"], "node00006 mlx5_0": ["down"]}
    set_counter(subnet, "leaf002/3", "SymbolErrorCounter", 530)
    with Watch(subnet, "--history", file) as watch:
        assert watch.metric("ibwarden_link_up", peer="node00006 mlx5_0") == 0
    assert symbol_errors(file, "leaf002/3") == 530
    assert history(file, "flaps", "node00006").json["summary"]["drops"] == 1
    assert history(file, "changes", "--at", "2d").status == 3
    for words in (["port", "nobody/1"], ["changes", "--at", "3 pm"],
                  ["flaps", "--until", "8d", "--since", "1d"]):
        assert history(file, *words).status == 2


def test_a_drop_counts_once_and_a_reboot_is_no_flap(subnet, tmp_path):
    subnet.start_manager()
    file = tmp_path / "h.db"

    def sweep():
        subnet.ibwarden("watch", "--history", file, "--listen", "off", "--cycles", 1)

    set_counter(subnet, "node00005 mlx5_0/1", "PortRcvErrors", 1)
    sweep()
    for end in ("leaf002/3", "spine001/2"):
        set_counter(subnet, end, "LinkDownedCounter", 2)
    set_counter(subnet, "leaf003/1", "LinkDownedCounter", 1)
    set_counter(subnet, "leaf003/1", "SymbolErrorCounter", 300)
    set_counter(subnet, "node00005 mlx5_0/1", "PortRcvErrors", 0)
    sweep()
    subnet.console(f"Unlink {at('leaf002/3')}")
    for end in ("leaf002/3", "spine001/2"):
        set_counter(subnet, end, "LinkDownedCounter", 3)
    sweep()
    subnet.console(f"ReLink {at('leaf002/3')}")
    sweep()
    assert {link["where"][1]["node"]: (link["drops"], link["restarts"])
            for link in history(file, "flaps").json["links"]} == {
                "leaf002": (3, 0), "node00005 mlx5_0": (1, 1)}
    assert [link["reasons"] for link in history(file, "worse").json["links"]] == [["drops"]]


def test_a_link_keeps_its_record_when_lids_change(subnet, tmp_path):
    manager, file = subnet.start_manager(), tmp_path / "h.db"
    with Watch(subnet, "--history", file, "--timeout", 200) as watch:
        set_counter(subnet, "leaf002/3", "SymbolErrorCounter", 5)
        watch.wait_for_sweep()
    manager.stop()
    subnet.start_manager("--reassign_lids", "--lmc", 1)
    set_counter(subnet, "leaf002/3", "SymbolErrorCounter", 12)
    subnet.ibwarden("watch", "--history", file, "--listen", "off", "--cycles", 1)
    assert symbol_errors(file, "leaf002/3") == 12
    kinds = {event["kind"] for event in history(file, "changes").json["events"]}
    assert {kind for kind in kinds if kind.startswith("li")} == {"lid-changed"}


def test_neither_sigkill_nor_a_full_disk_loses_what_was_committed(subnet, tmp_path):
    subnet.start_manager()
    file, chance = tmp_path / "h.db", random.Random(1)
    for errors in range(1, 7):
        with Watch(subnet, "--history", file, interval="1ms") as watch:
            set_counter(subnet, "leaf002/3", "SymbolErrorCounter", errors)
            watch.wait_for_sweep()
            time.sleep(chance.uniform(0, 0.05))
        assert symbol_errors(file, "leaf002/3") == errors

    with Watch(subnet, "--history", file) as watch:
        usual = resource.getrlimit(resource.RLIMIT_FSIZE)
        resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, (4096, usual[1]))
        watch.wait_for_metric("ibwarden_history_failing", 1)
        set_counter(subnet, "leaf002/3", "SymbolErrorCounter", 50)
        watch.wait_for_metric("ibwarden_port_symbol_errors_total", 50, node="leaf002", port=3)
        assert "watch.failing" in rules_in(watch.report)
        assert symbol_errors(file, "leaf002/3") == 6
        resource.prlimit(watch.process.pid, resource.RLIMIT_FSIZE, usual)
        watch.wait_for_metric("ibwarden_history_failing", 0)
    assert symbol_errors(file, "leaf002/3") == 50
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_the_unit_is_valid_and_its_command_runs(subnet, tmp_path):
    unit = (ROOT / "systemd/ibwarden-watch.service").read_text()
    unit = unit.replace("/usr/bin/ibwarden", str(IBWARDEN))
    (tmp_path / "ibwarden-watch.service").write_text(unit)
    verdict = run("systemd-analyze", "verify", "--man=no", tmp_path / "ibwarden-watch.service")
    assert (verdict.status, "ibwarden" in verdict.err) == (0, False), verdict.err
    subnet.start_manager()
    ran = subnet.run("sh", "-c", re.search("^ExecStart=(.*)", unit, re.MULTILINE)[1],
                     env={"STATE_DIRECTORY": str(tmp_path), "OPTIONS": "--listen off --cycles 1"})
    assert ran.status == 1, ran.err
    assert history(tmp_path / "history.db", "changes").status == 0
