"""Link health as a user meets it: on the fake subnet, and never on ibsim."""
import csv
import io
import json
import shutil

import pytest

from rig import schemas
from rig.fake import on_fake, port_of, run_links
from rig.product import IBWARDEN, ROOT, ibwarden
from rig.topology import fat_tree

CABLE = ("leaf002", 3)


@pytest.fixture
def sound(tmp_path):
    path = tmp_path / "sound.json"
    audit = on_fake([4], "audit", "--link-health", "-o", path, "--format", "json")
    assert audit.status == 0 and audit.json["findings"] == []
    assert audit.json["summary"]["link_health"]["ports"] == 32
    return path


def named(report):
    return [(finding["rule"], finding["where"][0]["node"], finding["where"][0]["port"])
            for finding in report.json["findings"]]


def test_a_climbing_cable_is_named_while_its_counters_are_zero(sound, tmp_path):
    later = run_links(sound, tmp_path / "later.json", 10, {CABLE: 4e-6})
    blind = on_fake([sound, later], "audit", "--sample", "100ms")
    assert blind.status == 0 and "--link-health" in blind.out
    saved = tmp_path / "saved.json"
    audit = on_fake([sound, later], "audit", "--sample", "100ms", "--link-health", "-o", saved,
                    "--format", "json")
    assert audit.status == 1 and named(audit) == [("link.ber-rising", *CABLE)]
    assert set(port_of(json.loads(saved.read_text()), *CABLE)["counters"].values()) == {0}
    sheet = ibwarden("audit", "--from", saved, "--baseline", sound, "--format", "csv")
    [row] = csv.DictReader(io.StringIO(sheet.out))
    assert (row["status"], row["device_a"], row["rules"]) == ("new", "leaf002", "link.ber-rising")
    assert "4.0e-06" in row["fault"] and float(row["celsius_a"]) > 40


def test_watch_judges_and_records_it(sound, tmp_path):
    later = run_links(sound, tmp_path / "later.json", 60, {CABLE: 2e-5})
    history = tmp_path / "history.db"
    words = ["watch", "--interval", "100ms", "--cycles", "2", "--listen", "off"]
    assert on_fake([sound, later], *words).status == 0
    watch = on_fake([sound, later], *words, "--link-health", "--register-rate", "10000",
                    "--history", history)
    assert watch.status == 1 and "link.ber" in watch.err
    worse = ibwarden("history", "worse", "--history", history, "--format", "json")
    assert named(worse) == [("history.worse", "spine001", 2)]
    assert worse.json["links"][0]["now"]["raw_ber"] == pytest.approx(2e-5)
    assert "2e-05" in ibwarden("history", "port", "leaf002/3", "--history", history).out


def test_ibsim_is_not_asked(tmp_path):
    audit = ibwarden("lab", fat_tree(4).write(tmp_path / "net"), "--", IBWARDEN, "audit",
                     "--link-health", cwd=tmp_path)
    assert "link health: it is never read from a simulated fabric" in audit.out


def test_the_stored_samples_keep_their_link_health(tmp_path):
    sample = ROOT / "tests/samples/snapshot-v1-ndr.json"
    assert schemas.faults("snapshot", json.loads(sample.read_text())) == []
    audit = ibwarden("audit", "--from", sample)
    for words in ("raw bit error rate 2.0e-05", "78 C", "because of too many bit errors"):
        assert words in audit.out
    history = shutil.copy(ROOT / "tests/samples/history-v1-health.db", tmp_path)
    course = ibwarden("history", "port", "leaf002/3", "--history", history,
                      "--since", "2026-12-30", "--until", "2027-01-02")
    assert "2e-05" in course.out
