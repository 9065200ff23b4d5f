"""The page of `watch`, in Chromium, while faults are planted in a twin."""
import json
import re
import signal

import pytest
from selenium.webdriver.common.keys import Keys

from rig.lab import Lab
from rig.pages import cables, rectangle, search, shows
from rig.subnet import Subnet, wait_until
from rig.topology import fat_tree
from rig.watching import Watch

TREE = fat_tree(4)
LEAF = "A09-P1-IBLEAF-01-04"
GREEN = "rgb(18, 112, 74)"


def open_live(browser, watch):
    browser.open(f"http://127.0.0.1:{watch.port}/")
    browser.evaluate("window.neverReloaded = true")
    one_poll(browser)


def one_poll(browser):
    """Returns once a poll that began after this call has ended."""
    polls = int(browser.evaluate("document.body.dataset.polls ?? 0"))
    browser.wait_for(f"document.body.dataset.polls >= {polls + 2}")


def after_a_sweep_and_a_poll(browser, watch):
    watch.wait_for_sweep()
    one_poll(browser)
    assert browser.evaluate("window.neverReloaded")


def looks_green(browser):
    return GREEN in browser.evaluate("""[...document.querySelectorAll('#outcome, #standing')]
      .map(each => getComputedStyle(each).color)""") or browser.driver.title.startswith("No ")


def wait_for_trouble(browser, words):
    browser.wait_for(f"document.querySelector('#trouble').innerText.includes({json.dumps(words)})")
    assert browser.in_view("#trouble") and browser.in_view("#age")
    assert not looks_green(browser)


def wait_for_green(browser):
    browser.wait_for("document.title.startsWith('No warnings')"
                     " && !document.querySelector('#bar .notice:not([hidden])')")


@pytest.fixture(scope="module")
def sound(tmp_path_factory):
    with Subnet(TREE.write(tmp_path_factory.mktemp("live") / "net")) as subnet:
        subnet.start_manager("--priority", 9)
        subnet.start_manager("--priority", 1, host=TREE["node00008 mlx5_0"].id,
                             wait="Entering STANDBY")
        yield subnet


def test_a_lost_fabric_shows_at_the_next_poll_while_someone_scrolls(browser, sound):
    own_cable = f'"{TREE["leaf001"].id}"[1]'
    with Watch(sound) as watch:
        open_live(browser, watch)
        wait_until(lambda: looks_green(browser), "a green page", 60)
        browser.evaluate("""setInterval(() => {
          dispatchEvent(new WheelEvent('wheel'));
          scrollTo(0, document.body.scrollHeight);
        }, 20)""")
        sound.console(f"Unlink {own_cable}")
        try:
            after_a_sweep_and_a_poll(browser, watch)
            assert browser.evaluate("scrollY") > 0 and not looks_green(browser)
            assert "the last sweep failed" in browser.contents("#notice")[0]
            assert browser.in_view("#notice") and browser.in_view("#age")
            assert len(browser.all(".box[title^=leaf]")) == 4
        finally:
            sound.console(f"ReLink {own_cable}")
        browser.wait_for("!document.querySelector('#notice')")
        assert any("sweeping fails" in each for each in browser.contents(".change > p"))


def test_a_watcher_that_hangs_or_dies_raises_an_alarm_and_the_age_goes_on(browser, tmp_path):
    (tmp_path / "waivers").write_text("rule,node,port,reason,expires\nsm,,,a test,2999-01-01\n")
    with Lab(tmp_path, TREE.write(tmp_path / "net")) as lab:
        with Watch(lab, "--waivers", tmp_path / "waivers") as watch:
            open_live(browser, watch)
            wait_for_green(browser)
            browser.evaluate("scrollTo(0, document.body.scrollHeight)")
            watch.process.send_signal(signal.SIGSTOP)
            wait_for_trouble(browser, "does not answer")
            browser.wait_for("/Swept ([2-9]|\\d\\d+) s ago/.test(age.textContent)")
            watch.process.send_signal(signal.SIGCONT)
            wait_for_green(browser)
        wait_for_trouble(browser, "does not answer")
        with Watch(lab, "--waivers", tmp_path / "waivers", port=watch.port):
            wait_for_green(browser)
    assert browser.evaluate("window.neverReloaded")


def test_a_page_that_is_opened_before_there_are_data_comes_to_have_a_map(browser, tmp_path):
    own_cable = f'"{TREE["leaf001"].id}"[1]'
    with Subnet(TREE.write(tmp_path / "net")) as subnet:
        subnet.console(f"Unlink {own_cable}")
        with Watch(subnet) as watch:
            open_live(browser, watch)
            assert "no data yet" in browser.contents("#notice")[0] and browser.all("#map") == []
            subnet.console(f"ReLink {own_cable}")
            after_a_sweep_and_a_poll(browser, watch)
            assert search(browser, "leaf002") == ["leaf002"]


def test_with_a_history_a_restarted_watcher_knows_what_is_gone(browser, tmp_path):
    with Lab(tmp_path, TREE.write(tmp_path / "net")) as lab:
        with Watch(lab, "--history", tmp_path / "history"):
            pass
        lab.inject("power-off", "leaf003")
        with Watch(lab, "--history", tmp_path / "history") as watch:
            open_live(browser, watch)
            assert browser.contents("#fabric > .gone-nodes") == [
                "\u2205 1 switch gone: leaf003",
                "\u2205 2 adapters gone, of node00005 and node00006"]


def test_a_real_sites_dead_leaf_stays_and_the_reader_keeps_the_place(browser, corpus, tmp_path):
    with Lab(tmp_path, corpus / "topologies/ndr-gpu.txt") as lab, \
            Watch(lab, interval="1s") as watch:
        open_live(browser, watch)
        # Of the two timers that it sets, one is for the next poll, and one for the alarm.
        browser.evaluate("""(real => {
          window.delays = new Set();
          window.setTimeout = (action, delay) => delays.add(delay) && real(action, delay);
        })(setTimeout.bind(window))""")
        one_poll(browser)
        assert sorted(browser.evaluate("[...delays]")) == [500, 1000]
        browser.one("#findings summary").click()
        browser.one("#zoom-in").click()
        assert search(browser, "a08-p1-dgx-04-c01") == ["a08-p1-dgx-04-c01"]
        browser.press(Keys.ENTER)
        shows(browser, "a08-p1-dgx-04-c01")
        browser.evaluate("document.querySelector('#search').focus({preventScroll: true})")
        zoom = browser.evaluate("plane.style.transform")
        top = rectangle(browser, "#search")["top"]

        lab.inject("power-off", LEAF)
        after_a_sweep_and_a_poll(browser, watch)
        assert browser.evaluate("[document.activeElement.id, document.activeElement.value]") == [
            "search", "a08-p1-dgx-04-c01"]
        assert browser.evaluate("plane.style.transform") == zoom
        assert rectangle(browser, "#search")["top"] == pytest.approx(top, abs=2)
        assert len(browser.all("#findings details[open]")) == 1
        assert browser.contents("#matches small")[0].startswith("host, 4 adapters, 1 gone")
        [row] = [row for row in browser.contents("#inspector tr") if "missing:" in row]
        assert LEAF in row

        browser.evaluate("document.querySelector('#zoom-fit').click()")
        assert browser.contents(".box.gone span") == [f"{LEAF} gone"]
        assert browser.all(".tier:first-child .box.warning") == []
        assert len([ends for ends in cables(browser, "missing") if ends[1] == f"{LEAF} gone"]) == 9
        # The cables go one by one, so a sweep may see some of the adapters go first.
        assert any(re.search("1 switch.* removed", each) and LEAF in each
                   for each in browser.contents(".change"))
        assert browser.in_view("#age") and browser.in_view("#standing")

        lab.inject("power-on", LEAF)
        after_a_sweep_and_a_poll(browser, watch)
        assert browser.all(".box.gone") == []
        assert any(re.search("1 switch.* added", each) for each in browser.contents(".change"))
        assert browser.complaints() == []
        assert {url.split(str(watch.port))[1] for url in browser.requests()} == {
            "/", "/status.json"}
