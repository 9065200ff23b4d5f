"""history on files: the sample of its format, months through the real writer, and other files."""
import shutil
import sqlite3
from contextlib import closing

import pytest

from rig.product import BUILD, ROOT, ibwarden, run

WEEK_OF_MINUTES = 7 * 24 * 60


@pytest.fixture
def sample(tmp_path):
    """It was made by: fake-history history-v1.db 4 70 1440"""
    return shutil.copy(ROOT / "tests/samples/history-v1.db", tmp_path)


def ask(file, *words, zone="UTC"):
    return ibwarden("history", *words, "--history", file, "--format", "json", env={"TZ": zone})


def sql(file, statement):
    with closing(sqlite3.connect(file, isolation_level=None)) as database:
        return database.execute(statement).fetchall()


def test_the_sample_of_format_1_answers_each_question(sample):
    until = ["--until", "2026-03-12 00:01"]
    port = ask(sample, "port", "leaf001/1", "--since", "2026-01-01", *until).json["port"]
    assert port["counters"]["SymbolErrorCounter"] == WEEK_OF_MINUTES
    assert port["seconds_watched"] == 70 * 86_400
    assert port["sent_bits_per_second"] == pytest.approx(50e9, rel=0.2)
    assert port["corrections_per_bit"] == pytest.approx(5e-9, rel=0.2)
    assert ask(sample, "flaps", "node00003", *until).json["summary"]["drops"] == 7
    assert [(link["where"][0]["node"], link["reasons"])
            for link in ask(sample, "worse", *until).json["links"]] == [
                ("leaf001", ["errors"]), ("leaf002", ["drops"])]
    assert ask(sample, "worse", "--until", "2026-02-12").status == 0


@pytest.mark.parametrize("at", ["2026-03-07 03:00", "2026-03-07T02:00Z", "2026-03-06 21:00 -05:00"])
def test_a_time_is_local_unless_it_names_its_zone(sample, at):
    answer = ask(sample, "changes", "--at", at, zone="CET-1").json
    assert answer["summary"]["since"] == "2026-03-07T01:45:00Z"
    assert [event["time"] for event in answer["events"]] == ["2026-03-08T00:00:00Z"]


@pytest.mark.parametrize("at", ["3", "25:00", "01/02/2026", "26-03-07", "2026-02-30", "03:00 EST"])
def test_an_unclear_time_is_refused(sample, at):
    assert f"--at cannot be '{at}'" in ask(sample, "changes", "--at", at).err


def test_downsampling_loses_nothing_and_what_is_past_keeping_goes(tmp_path):
    file = tmp_path / "h.db"
    assert run(BUILD / "tests/fake-history", file, 4, 420, 12 * 60).status == 0
    days_kept = sql(file, "SELECT span / 60000, (max(start) - min(start)) / 86400000 FROM usage "
                          "GROUP BY span")
    assert days_kept == [(5, 7), (60, 52), (1440, 339)]
    old = ask(file, "port", "leaf001/1", "--since", "2026-02-01", "--until", "2026-12-01").json
    assert old["port"]["seconds_watched"] == 303 * 86_400
    assert ask(file, "changes", "--since", "2026-01-01", "--until", "2026-01-15").status == 3


@pytest.mark.parametrize("statement, words", [
    ("PRAGMA user_version = 2", "in format 2, and this ibwarden knows up to format 1"),
    ("PRAGMA application_id = 0", "another program's SQLite database"),
    ("UPDATE links SET peer = peer + 999", "the history is damaged")])
def test_other_databases_are_refused_and_left_as_they_are(sample, statement, words):
    sql(sample, statement)
    before = sql(sample, "SELECT * FROM runs")
    reader = ask(sample, "worse")
    assert (reader.status, words in reader.err) == (2, True)
    assert words in run(BUILD / "tests/fake-history", sample, 4, 1, 60).err
    assert sql(sample, "SELECT * FROM runs") == before
