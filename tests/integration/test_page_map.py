"""The page's map, in Chromium: zoom, what is chosen, the keys, and what is missing."""
import pytest
from selenium.webdriver.common.keys import Keys

from rig.pages import cables, page_of, rectangle, search, shows
from rig.topology import fat_tree

CONTROL = 2
LEAF = "MF0;LG13-07:MQM8700/U1"


@pytest.fixture(scope="module")
def selene(corpus, tmp_path_factory):
    return page_of(tmp_path_factory.mktemp("selene"), "audit", "--from",
                   corpus / "topologies/selene-compute.txt")


def middle(browser, selector):
    at = rectangle(browser, selector)
    return at["x"] + at["width"] / 2, at["y"] + at["height"] / 2


def test_a_large_map_zooms_to_its_names_and_pans_with_its_cables(browser, selene):
    box = f'.box[title^="{LEAF}"]'
    browser.open(selene)
    browser.evaluate("document.querySelector('#map').scrollIntoView()")
    missing = cables(browser, "missing")
    assert len(missing) == 13 + 16 and ["CSPINE2-66", "LG13-07"] in missing
    assert browser.one(f"{box} span").text == ""

    x, y = middle(browser, box)
    browser.mouse("mouseWheel", x, y, deltaX=0, deltaY=-1300, modifiers=CONTROL)
    browser.wait_for("document.querySelector('#map.near')")
    assert browser.one(f"{box} span").text == "LG13-07"
    assert rectangle(browser, f"{box} span")["height"] >= 12
    assert middle(browser, box) == pytest.approx((x, y), abs=8)

    x, y = middle(browser, box)
    browser.mouse("mousePressed", x, y, button="left", clickCount=1)
    browser.mouse("mouseMoved", x - 200, y - 100, button="left", buttons=1)
    browser.mouse("mouseReleased", x - 200, y - 100, button="left", clickCount=1)
    assert middle(browser, box) == pytest.approx((x - 200, y - 100), abs=2)
    assert cables(browser, "missing") == missing
    assert browser.evaluate("location.hash") == ""

    browser.press(Keys.ESCAPE)
    assert rectangle(browser, box)["width"] == 12
    scrolled = browser.evaluate("scrollY")
    browser.mouse("mouseWheel", x, y, deltaX=0, deltaY=-100)
    browser.wait_for(f"scrollY < {scrolled}")
    assert rectangle(browser, box)["width"] == 12 and browser.complaints() == []


@pytest.mark.parametrize("width, zooms", [(1280, 0), (1280, 3), (360, 0)])
def test_what_is_chosen_is_named_and_in_view_with_its_panel(browser, selene, width, zooms):
    browser.open(selene, width=width)
    for _ in range(zooms):
        browser.one("#zoom-in").click()
    for words, name, label in [("CCORE1-001", "MF0;CCORE1-001:MQM8700/U1", ""), (LEAF, LEAF, ""),
                               ("luna-0241:mlx5_8", "luna-0241 mlx5_8", ", on LG13-07")]:
        browser.evaluate(f"""(input => {{ input.value = '{words}'; input.focus();
          input.dispatchEvent(new Event('input')); }})(document.querySelector('#search'))""")
        browser.press(Keys.ENTER)
        shows(browser, name)
        box, frame, panel, callout = (
            rectangle(browser, each) for each in (".box.chosen", "#map", "#inspector", "#callout"))
        for each in (box, callout):
            assert max(0, frame["top"]) <= each["top"] and each["bottom"] <= panel["top"]
            assert frame["left"] <= each["left"] and each["right"] <= frame["right"]
        assert browser.in_view("#inspector h3")
        assert browser.one("#callout").text == name + label
    other = browser.one("#front > g:not(.cabled)")
    assert float(other.value_of_css_property("opacity")) < 0.5


def test_the_arrow_keys_move_on_and_escape_closes(browser, tmp_path):
    browser.open(page_of(tmp_path, "audit", "--from", fat_tree(8).write(tmp_path / "net")))
    browser.one(".box[title^=leaf001]").click()
    shows(browser, "leaf001")
    for key, name in [(Keys.RIGHT, "leaf002"), (Keys.LEFT, "leaf001"), (Keys.LEFT, "leaf001"),
                      (Keys.UP, "spine001"), (Keys.RIGHT, "spine002"), (Keys.ESCAPE, None),
                      (Keys.RIGHT, "spine003")]:
        browser.press(key)
        shows(browser, name)

    search(browser, "leaf00/5")
    browser.press(Keys.DOWN, Keys.DOWN, Keys.DOWN, Keys.UP, Keys.ENTER)
    shows(browser, "leaf002 port 5")
    for key, name in [(Keys.DOWN, "leaf002 port 6"), (Keys.RIGHT, "spine002 port 2"),
                      (Keys.LEFT, "spine002"), (Keys.ESCAPE, None)]:
        browser.press(key)
        shows(browser, name)
    assert browser.all("#matches a")
    browser.press(Keys.ESCAPE)
    assert browser.all("#matches a") == [] and browser.complaints() == []


@pytest.mark.parametrize("command", [["audit", "--from", "NOW", "--plan", "BEFORE"],
                                     ["diff", "BEFORE", "NOW"],
                                     ["audit", "--from", "NOW", "--baseline", "BEFORE"]])
def test_what_a_plan_or_an_older_scan_has_is_drawn_as_gone(browser, tmp_path, command):
    tree = fat_tree(8)
    files = {"BEFORE": tree.write(tmp_path / "before")}
    for port in range(1, 9):
        tree.cut("leaf003", port)
    tree.cut("leaf006", 5)
    files["NOW"] = tree.write(tmp_path / "now")
    browser.open(page_of(tmp_path, *(files.get(word, word) for word in command)))
    assert browser.contents(".box.gone span") == ["leaf003 gone"]
    assert cables(browser, "missing") == sorted(
        [["spine001", "leaf006"], *([f"spine00{i}", "leaf003 gone"] for i in range(1, 5))])
    assert browser.contents(".tier:first-child :is(.error, .warning) span") == ["spine001"]
    assert search(browser, "node00009") == ["node00009 mlx5_0"]
    browser.press(Keys.ENTER)
    shows(browser, "node00009 mlx5_0")
    assert "It is gone" in browser.one("#inspector").text
    assert browser.contents(".box.chosen span") == ["leaf003 gone"]
