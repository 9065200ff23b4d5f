"""What the tests of the report page do with it."""
import json
from pathlib import Path

from .browser import Browser
from .product import Word, ibwarden

# Of each line, the labels of the boxes that its two ends touch, the upper first.
ENDS = """[...document.querySelectorAll(%s)].map(path => [0, path.getTotalLength()].map(length => {
  const at = path.getPointAtLength(length).matrixTransform(path.getScreenCTM());
  return [...document.querySelectorAll('.box')].find(box => {
    const { left, right, top, bottom } = box.getBoundingClientRect();
    return at.x > left && at.x < right && at.y > top - 1 && at.y < bottom + 1;
  })?.querySelector('span').textContent;
}))"""


def page_of(folder: Path, *words: Word, name: str = "page.html") -> Path:
    result = ibwarden(*words, "--report-file", folder / name)
    assert result.status != 2, result.err
    return folder / name


def shows(browser: Browser, name: str | None) -> None:
    """Waits for the panel of that name, or for none."""
    heading = "document.querySelector('#inspector:not([hidden]) h3')?.textContent"
    browser.wait_for(f"({heading} ?? null) === {json.dumps(name)}")


def search(browser: Browser, words: str) -> list[str]:
    browser.one("#search").clear()
    browser.one("#search").send_keys(words)
    return browser.contents("#matches a")


def cables(browser: Browser, kind: str) -> list[list[str]]:
    """The ends of the marked cables of a class."""
    return sorted(browser.evaluate(ENDS % json.dumps(f"#map g.{kind} path:last-of-type")))


def rectangle(browser: Browser, selector: str) -> dict[str, float]:
    return dict(browser.evaluate(
        f"document.querySelector({json.dumps(selector)}).getBoundingClientRect().toJSON()"))
