"""Exit status 0 from discover means that one whole fabric was seen, or the whole file was read."""
import json

import pytest

from rig.fake import on_fake
from rig.product import ROOT, ibwarden

DUMPS = ROOT / "tests/samples/dumps"
DUMP = DUMPS / "ibnetdiscover.txt"


def test_a_local_port_with_no_link_is_not_a_whole_fabric(tmp_path):
    truth = on_fake([4], "discover", "--format", "json").json
    local = truth["origin"]["local_port"]
    [link] = [link for link in truth["links"] if local in (link["a"], link["b"])]
    truth["links"].remove(link)
    truth["summary"]["links"] -= 1
    for end in link["a"], link["b"]:
        [port] = [port for port in truth["nodes"][end["node"]]["ports"]
                  if port["port"] == end["port"]]
        port.update(state="Down", physical_state="Polling")
    (tmp_path / "truth").write_text(json.dumps(truth))
    result = on_fake([tmp_path / "truth"], "discover", "--format", "json")
    assert (result.status, result.json["complete"], len(result.json["nodes"])) == (3, False, 1)
    assert "the local port has no link" in result.err


def test_a_dump_that_ends_before_its_first_cable_is_incomplete():
    dump = ibwarden("discover", "--from", DUMP, "--format", "ibnetdiscover").out
    result = ibwarden("discover", "--from", "-", stdin=dump[:dump.index("\n[")].encode())
    assert result.status == 3 and "lists no cable" in result.out


@pytest.mark.parametrize("name", ["ibnetdiscover-p.txt", "iblinkinfo-l.txt", "opensm-subnet.lst"])
def test_the_dumps_of_two_subnets_are_not_one_fabric(name):
    one = (DUMPS / name).read_bytes().replace(b"2C9000000", b"2c9000000")
    other = one.replace(b"2c9000000", b"2c9000001")
    assert ibwarden("discover", "--from", "-", stdin=other).status == 0
    result = ibwarden("discover", "--from", "-", stdin=one + other)
    assert result.status == 3 and "two subnets" in result.out


def test_what_was_asked_for_but_is_not_in_the_file_is_named():
    listed = ibwarden("discover", "--from", DUMP, "--routes", "--name", "left,gone7").out
    assert "not checked: forwarding tables" in listed and "not checked: gone7" in listed
    assert "port counters" in ibwarden("discover", "--from", DUMP, "--counters", "--format",
                                       "json").err


def test_a_second_file_does_not_silently_replace_the_first():
    result = ibwarden("discover", "--from", "/dev/null", "--from", DUMP)
    assert result.status == 0 and "'/dev/null' is not checked" in result.err


def test_a_failed_run_says_that_the_page_is_an_older_one(tmp_path):
    words = ["discover", "--report-file", tmp_path / "page.html", "--from"]
    assert [ibwarden(*words, DUMP).err for _ in range(2)] == ["", ""]
    assert "page.html was not updated" in ibwarden(*words, tmp_path / "absent").err
