"""--format html, in Chromium."""
import json

import pytest
from selenium.webdriver.common.keys import Keys

from rig.hostile import DESCRIPTIONS, hostile_snapshot
from rig.pages import cables, page_of, search, shows
from rig.product import ROOT, ibwarden
from rig.subnet import wait_until
from rig.topology import fat_tree
from test_simulate import lab_under

TREE = fat_tree(8).slow("leaf003/6", "1xEDR").slow("leaf007/2", "4xSDR")
# Of the text's colour to the first colour behind it, as WCAG 2 defines it.
LEAST_CONTRAST = """Math.min(...[...document.querySelectorAll('body *:not(script, svg, svg *)')]
  .filter(e => [...e.childNodes].some(n => n.nodeType == 3 && n.data.trim())).map(e => {
    const light = colour => colour.match(/[\\d.]+/g).slice(0, 3).map(c => c / 255)
      .map(c => c <= 0.04045 ? c / 12.92 : ((c + 0.055) / 1.055) ** 2.4)
      .reduce((sum, c, i) => sum + c * [0.2126, 0.7152, 0.0722][i], 0.05);
    let behind = e;
    while (getComputedStyle(behind).backgroundColor == 'rgba(0, 0, 0, 0)')
      behind = behind.parentNode;
    const ratio = light(getComputedStyle(e).color) /
                  light(getComputedStyle(behind).backgroundColor);
    return Math.max(ratio, 1 / ratio);
  }))"""


@pytest.fixture(scope="module")
def audit_page(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    return page_of(folder, "audit", "--from", TREE.write(folder / "fabric"))


def test_the_outcome_and_findings_come_first_and_need_no_script(browser, audit_page):
    browser.open(audit_page, scripts=False)
    shown = browser.one("body").text
    assert shown.index("2 warnings") < shown.index("leaf003 port 6") < shown.index("Fabric\n")
    assert "reseat or replace the cable" in shown
    assert {text.split()[0] for text in browser.texts(".box.warning b + span")} == {
        "spine002", "leaf003", "leaf007", "node00026"}
    assert not browser.one("#search").is_displayed()


def test_bad_cables_join_their_own_boxes_and_differ_by_more_than_colour(browser, audit_page):
    browser.open(audit_page)
    assert (browser.requests(), browser.complaints()) == ([audit_page.as_uri()], [])
    assert len(browser.all("#map .behind path")) == 32 + 1
    assert browser.texts("#map g.warning text") == ["\u25b2"] * 2
    assert browser.evaluate("""[...document.querySelectorAll('#map g path:last-of-type')].map(
      path => getComputedStyle(path).strokeDasharray != 'none')""") == [True, True]
    assert cables(browser, "warning") == [["leaf007", "node00026 mlx5_0"], ["spine002", "leaf003"]]


def test_clicks_lead_from_a_finding_or_the_map_to_a_port_and_back(browser, audit_page):
    browser.open(audit_page)
    browser.driver.find_element("link text", "leaf003 port 6").click()
    shows(browser, "leaf003 port 6")
    assert "runs at 1xEDR (25 Gb/s) 1xEDR (25 Gb/s)" in browser.texts("#inspector tr")
    assert "error counters not read not read" in browser.texts("#inspector tr")
    browser.one("#inspector th a").click()
    shows(browser, "spine002 port 3")
    browser.driver.back()
    shows(browser, "leaf003 port 6")

    browser.one(".box[title^=leaf007]").click()
    shows(browser, "leaf007")
    assert browser.texts("#inspector tr.warning") == [
        "port 2 node00026 mlx5_0 port 1 4xSDR (8 Gb/s) \u25b2 link.degraded"]
    browser.one("#inspector .close").click()
    shows(browser, None)
    assert browser.complaints() == []


def test_search_takes_names_guids_and_ports(browser, audit_page):
    browser.open(audit_page)
    assert search(browser, "NODE00017") == ["node00017 mlx5_0"]
    assert browser.texts(".box.match span") == ["leaf005"]
    assert search(browser, f"{TREE['node00002 mlx5_0'].guid + 1:#x}") == ["node00002 mlx5_0"]
    assert (search(browser, "(["), browser.texts("#matches p")) == ([], ["0 matches"])
    assert search(browser, "leaf002/7") == ["leaf002 port 7"]
    browser.one("#search").send_keys(Keys.ENTER)
    shows(browser, "leaf002 port 7")


def test_a_link_opens_a_port_with_its_counters_exact(browser, tmp_path):
    snapshot = json.loads((ROOT / "tests/samples/snapshot-v1.json").read_text())
    snapshot["nodes"][3]["ports"][0]["counters"]["PortXmitWait"] = 2 ** 63 + 1
    (tmp_path / "snapshot").write_text(json.dumps(snapshot))
    page = page_of(tmp_path, "audit", "--from", tmp_path / "snapshot")
    browser.open(page, "#0x0002c90000000040/1")
    shows(browser, "it's a host port 1")
    rows = browser.texts("#inspector tr")
    assert "state Active/LinkUp Active/LinkUp" in rows
    assert any(row.startswith("PortXmitWait 9,223,372,036,854,775,809 ") for row in rows)
    assert search(browser, "lid 4") == ["it's a host"]


def test_descriptions_stay_text(browser, tmp_path):
    page = page_of(tmp_path, "audit", "--from", hostile_snapshot(tmp_path))
    page.read_bytes().decode()
    browser.open(page)
    for _, _, shown in DESCRIPTIONS:
        link = next(a for a in browser.all(".places a") if a.text.startswith(shown + " port "))
        link.click()
        wait_until(lambda: browser.evaluate(
            "document.querySelector('#inspector h3')?.textContent ?? ''")[:9] == shown[:9], shown)
    assert search(browser, "<img") == [DESCRIPTIONS[1][2]]
    assert (len(browser.all("script")), browser.all("img")) == (3, [])
    assert "run" not in browser.driver.title
    assert (browser.requests(), browser.complaints()) == ([page.as_uri()], [])


@pytest.mark.parametrize("dark", [False, True])
def test_it_can_be_read_on_a_phone_in_light_and_dark(browser, audit_page, tmp_path, dark):
    verify = page_of(tmp_path, "verify", "--reexamine", ROOT / "tests/samples/verify-v1.json")
    for page, address in ((audit_page, f"#{TREE['leaf003'].guid:#018x}/6"), (verify, "")):
        browser.open(page, address, width=360, dark=dark)
        assert browser.evaluate("document.documentElement.scrollWidth") <= 360
        assert browser.evaluate(LEAST_CONTRAST) >= 4.5
        paper = browser.evaluate("getComputedStyle(document.body).backgroundColor")
        assert (paper == "rgb(255, 255, 255)") != dark


def test_share_bars_are_as_long_as_their_shares(browser, tmp_path):
    browser.open(page_of(tmp_path, "qos", "predict", ROOT / "policies/ai-training.yaml"))
    drawn = browser.evaluate("""[...document.querySelectorAll('figure:first-child rect.bar')].map(
      bar => bar.getBoundingClientRect().width / bar.parentNode.getBoundingClientRect().width)""")
    assert drawn == pytest.approx([0.6, 0.3, 0.1], abs=0.005)


def test_real_sites_fabrics_show_every_switch(browser, corpus, tmp_path):
    for dump in sorted((corpus / "topologies").iterdir()):
        page = page_of(tmp_path, "discover", "--from", dump)
        summary = ibwarden("discover", "--from", dump, "--format", "json").json["summary"]
        assert page.stat().st_size < 3_000_000
        browser.open(page)
        assert browser.complaints() == [] and browser.evaluate("document.body.dataset.ready")
        switches = browser.evaluate("""[...document.querySelectorAll('.tier')]
          .filter(tier => tier.querySelector('b').textContent != 'host')
          .flatMap(tier => [...tier.querySelectorAll('.box')]).length""")
        assert switches == summary["switches"], dump


def test_a_scans_verdicts_are_on_the_map(browser, tmp_path):
    net = fat_tree(8).write(tmp_path / "net")
    with lab_under(ROOT / "policies/cloud.yaml", net, tmp_path) as lab:
        scan = lab.ibwarden("perf", "scan", "--hosts", "all", "--simulate",
                            "--slow", "leaf003/6=50%", "--report-file", "page.html")
    assert scan.status == 1
    browser.open(tmp_path / "page.html")
    assert browser.complaints() == []
    assert {text.split()[0] for text in browser.texts(".box[data-verdict=fail] span")} >= {
        "leaf003", "spine002"}
    assert len(browser.all(".box[data-verdict=fail]")) == 2
    assert browser.all("#map path[data-verdict=fail]")
    assert browser.all("#map path[data-verdict=pass]")
    assert browser.evaluate(LEAST_CONTRAST) >= 4.5
