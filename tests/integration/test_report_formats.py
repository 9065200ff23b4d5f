"""--format junit and prometheus, and --report-file."""
import os
import re
import shlex
import urllib.request
from datetime import datetime, timezone
from xml.etree import ElementTree

import pytest

from rig.hostile import DESCRIPTIONS, hostile_snapshot
from rig.null_device import NULL_DEVICE, free_port, server
from rig.product import IBWARDEN, ROOT, command_names, ibwarden, run
from rig.topology import fat_tree

POLICY = ROOT / "policies/ai-training.yaml"
RECORD = ROOT / "tests/samples/verify-v1.json"


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    """Command lines, by name, with the exit status of each."""
    folder = tmp_path_factory.mktemp("inputs")
    sound = fat_tree(4).write(folder / "sound")
    cut = folder / "cut"
    cut.write_text(sound.read_text().rsplit("vendid", 1)[0])
    return {"sound": (0, ["audit", "--from", sound]),
            "hostile": (1, ["audit", "--from", hostile_snapshot(folder)]),
            "absent": (2, ["audit", "--from", folder / "<absent>"]),
            "cut": (3, ["discover", "--from", cut]),
            "predict": (0, ["qos", "predict", POLICY]),
            "lint": (1, ["qos", "lint", "--opensm-conf",
                         ROOT / "examples/management-on-vl15/opensm.conf"]),
            "inconclusive": (3, ["verify", "--reexamine", RECORD]),
            "plan": (3, ["verify", POLICY, "--sender", "a", "--receiver", "b"])}


def test_every_command_with_findings_has_every_format():
    commands = command_names()
    helps = {command: ibwarden(*command.split(), "--help").out for command in commands}
    # perf's single tests have no findings, and sm watch prints a stream of events.
    reporting = {command for command, text in helps.items()
                 if "--format" in text and not re.search("-(bw|lat)$|^sm watch$", command)}
    assert {"audit", "discover", "qos check", "verify", "perf all", "host check"} <= reporting
    assert not [(command, word) for command in reporting
                for word in ("html", "junit", "prometheus", "--report-file")
                if word not in helps[command]]


def test_a_report_says_when_by_which_version_and_by_which_command(runs):
    version = ibwarden("--version").out.split()[1]
    for name in ("sound", "predict", "lint", "inconclusive", "plan"):
        words = [*map(str, runs[name][1]), "--format"]
        typed = shlex.join(["ibwarden", *words])
        report = ibwarden(*words, "json").json
        assert (report["version"], report["command"]) == (version, f"{typed} json")
        made = datetime.strptime(report["generated_at"], "%Y-%m-%dT%H:%M:%S%z")
        assert 0 <= (datetime.now(timezone.utc) - made).total_seconds() < 60
        suites = ElementTree.fromstring(ibwarden(*words, "junit").out)
        said = {each.get("name"): each.get("value") for each in suites.iter("property")}
        assert (said["version"], said["command"]) == (version, f"{typed} junit")
        assert re.search(f"Made by ibwarden {version} at .*Z, with: {re.escape(typed)} html",
                         ibwarden(*words, "html").out)
        assert "made by" not in ibwarden(*words, "text").out


@pytest.mark.parametrize("key", [["-y", "0x5ec2e7"], ["-y0x5ec2e7"], ["--m_key=0x5ec2e7"],
                                 ["--m_key", "ox5ec2e7", "--m_key", "0x5ec2e7"]])
def test_no_spelling_of_a_key_reaches_a_report(runs, key):
    junit = ibwarden(*runs["sound"][1], *key, "--format", "junit").out
    command = ElementTree.fromstring(junit).find(".//property[@name='command']").get("value")
    assert "KEY" in command and "5ec2e7" not in junit


def test_junit_is_green_exactly_when_the_exit_status_is_0(runs):
    for name, (status, words) in runs.items():
        result = ibwarden(*words, "--format", "junit")
        suites = ElementTree.fromstring(result.out)
        failures, errors = (len(suites.findall(f".//testcase/{tag}"))
                            for tag in ("failure", "error"))
        assert (result.status, failures + errors > 0, errors) == (status, status > 0, status > 1)
        names = [case.get("name") for case in suites.iter("testcase")]
        for totals in (suites, suites[0]):
            assert [int(totals.get(count)) for count in ("tests", "failures", "errors")] == [
                len(set(names)), failures, errors], name


def test_junit_keeps_descriptions_and_errors_as_text(runs):
    suites = ElementTree.fromstring(ibwarden(*runs["hostile"][1], "--format", "junit").out)
    bodies = "".join(failure.text for failure in suites.iter("failure"))
    assert all(shown in bodies for _, _, shown in DESCRIPTIONS)
    absent = ibwarden(*runs["absent"][1], "--format", "junit")
    assert ElementTree.fromstring(absent.out).find(".//error").get("message") in absent.err
    assert "<absent>" in absent.err


def test_metrics_of_many_runs_pass_promtool_and_the_textfile_collector(runs, tmp_path):
    for name, (status, words) in runs.items():
        result = ibwarden(*words, "--report-file", tmp_path / f"{name}.prom")
        assert (result.status, result.out) == (status, "")
        lint = run("promtool", "check", "metrics", stdin=(tmp_path / f"{name}.prom").read_bytes())
        assert (lint.status, lint.out + lint.err) == (0, ""), name
    assert len(os.listdir(tmp_path)) == len(runs)

    port = free_port()
    with server(port, "prometheus-node-exporter", f"--web.listen-address=127.0.0.1:{port}",
                "--collector.disable-defaults", "--collector.textfile",
                f"--collector.textfile.directory={tmp_path}", env={}):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        scraped = direct.open(f"http://127.0.0.1:{port}/metrics", timeout=60).read().decode()
    assert "node_textfile_scrape_error 0\n" in scraped
    written = sum(path.read_text().count("\nibwarden_") for path in tmp_path.iterdir())
    assert scraped.count("\nibwarden_") == written
    statuses = re.findall(r'^ibwarden_report_exit_status{.*report="(\w+)"} (\d)', scraped, re.M)
    assert dict(statuses) == {name: str(status) for name, (status, _) in runs.items()}
    assert r'node="two\nlines\\x0d\\x00\\x1b[2J\\"' in scraped
    assert re.search(r'^ibwarden_class_measured_share_ratio{class="gpu".*} 0\.599', scraped, re.M)


def test_a_failed_run_replaces_green_metrics_but_keeps_a_page(runs, tmp_path):
    for name in ("audit.prom", "audit.html"):
        ibwarden(*runs["sound"][1], "--report-file", tmp_path / name)
        before = (tmp_path / name).read_text()
        ibwarden(*runs["absent"][1], "--report-file", tmp_path / name)
        assert ((tmp_path / name).read_text() == before) == (name == "audit.html")
    metrics = (tmp_path / "audit.prom").read_text()
    assert 'ibwarden_report_exit_status{command="audit",report="audit"} 2\n' in metrics
    assert "ibwarden_report_findings" not in metrics


@pytest.mark.parametrize("words, message", [
    (["--report-file", "report"], "--report-file needs a format"),
    (["--report-file", "no/such/report.xml"], "no/such/report.xml"),
    (["--format", "html", "-o", "report.html"], "give --report-file instead")])
def test_a_report_that_would_go_astray_is_refused_before_the_work(words, message, tmp_path):
    result = ibwarden("audit", "--from", "absent", *words, cwd=tmp_path)
    assert (result.status, result.out, os.listdir(tmp_path)) == (2, "", [])
    assert message in result.err and "absent" not in result.err


def test_a_size_sweep_is_drawn():
    port = free_port()
    with server(port, IBWARDEN, "perf", "write-bw", "-p", port, "--bind", "127.0.0.1"):
        page = ibwarden("perf", "write-bw", "-a", "-n", 20, "-p", port, "127.0.0.1",
                        "--format", "html", env=NULL_DEVICE)
    assert (page.status, page.out.count("<title>this run: ")) == (0, 23)
    assert "whether these figures are good" in page.out
