"""The page on paper: what Chromium's PDF holds, as poppler reads it."""
import re

import pytest

from rig.pages import cables, page_of
from rig.product import ROOT, run
from rig.topology import fat_tree

WORD = re.compile(r'xMin="(.*?)" yMin="(.*?)" xMax="(.*?)" yMax="(.*?)">(.*?)</word>')


def words_on_map(pdf):
    """Each word under the heading, with its middle."""
    [sheet] = [sheet for sheet in run("pdftotext", "-bbox", pdf, "-").out.split("<page")
               if ">Fabric<" in sheet]
    words = [(word, (float(left) + float(right)) / 2, (float(top) + float(bottom)) / 2)
             for left, top, right, bottom, word in WORD.findall(sheet)]
    [heading] = [y for word, _, y in words if word == "Fabric"]
    return [each for each in words if each[2] > heading]


@pytest.mark.parametrize("width, zooms", [(1280, 0), (360, 0), (1280, 2)])
def test_a_printed_cable_joins_its_own_switches(browser, tmp_path, width, zooms):
    tree = fat_tree(12).slow("leaf011/7", "1xEDR").slow("leaf002/12", "1xEDR")
    browser.open(page_of(tmp_path, "audit", "--from", tree.write(tmp_path / "net")), width=width)
    for _ in range(zooms):
        browser.one("#zoom-in").click()
    joined = [["spine001", "leaf011"], ["spine006", "leaf002"]]
    words = words_on_map(browser.print_to(tmp_path / "page.pdf"))
    at = {word: (x, y) for word, x, y in words}
    assert len([word for word in at if re.fullmatch(r"(leaf|spine)\d+", word)]) == 12 + 6
    # A cable's sign is halfway along it.
    signs = [(x, y) for word, x, y in words if word == "\u25b2"]
    for upper, lower in joined:
        halfway = [(a + b) / 2 for a, b in zip(at[upper], at[lower])]
        assert pytest.approx(halfway, abs=3) in [list(sign) for sign in signs]
    browser.wait_for("!document.querySelector('.printing')")
    assert cables(browser, "warning") == joined


@pytest.mark.parametrize("scripts", [True, False])
def test_folded_findings_and_places_are_printed(browser, tmp_path, scripts):
    tree = fat_tree(16)
    rates = ["1xEDR", "2xEDR", "4xSDR", "4xDDR", "4xQDR", "4xFDR", "1xSDR", "1xDDR", "1xQDR"]
    slow = {f"leaf{leaf:03}/9": rate for leaf, rate in enumerate(rates, 1)}
    slow |= {f"leaf{leaf:03}/10": "1xEDR" for leaf in range(7, 17)}
    for end, rate in slow.items():
        tree.slow(end, rate)
    page = page_of(tmp_path, "audit", "--from", tree.write(tmp_path / "net"))
    browser.open(page, scripts=scripts)
    assert browser.all("#findings > details") and browser.all(".finding > details .places")
    text = " ".join(run("pdftotext", browser.print_to(tmp_path / "page.pdf"), "-").out.split())
    assert [end for end in slow if end.replace("/", " port ") + " " not in text] == []
    assert browser.all("details[open]") == []


def test_a_wide_table_is_printed_whole(browser, tmp_path):
    record = ROOT / "tests/samples/verify-v2.json"
    browser.open(page_of(tmp_path, "verify", "--reexamine", record))
    browser.evaluate("document.querySelector('.figures td').append(' wide'.repeat(40))")
    browser.evaluate("document.querySelector('.figures td').parentNode.insertCell().append('EDGE')")
    assert "EDGE" in run("pdftotext", browser.print_to(tmp_path / "page.pdf"), "-").out
