"""Holds the README, the tutorial and the guides to the output and exit status that they show."""
import os
import re

import pytest

from rig.manual import Step, differences, steps_in
from rig.product import BUILD, PATH, ROOT, rule_names

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
GUIDES = sorted(ROOT.glob("docs/guides/*.md"))


def name_of(page):
    return str(page.relative_to(ROOT))


@pytest.fixture
def environment(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    return {**os.environ, "HOME": str(home), "TZ": "UTC", "PATH": f"{BUILD}:{PATH}"}


@pytest.mark.parametrize("page", [page for page in PAGES if steps_in(page.read_text())],
                         ids=name_of)
def test_a_page_shows_what_happens(page, environment, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    steps = steps_in(page.read_text())
    if page in GUIDES:
        steps.insert(0, Step("examples/site/start", 0, ""))
    found = differences(steps, tmp_path, environment)
    assert not found, "\n".join(found)


@pytest.mark.parametrize("block, count", [
    ("$ echo took 3 s; echo a b; false  # exit status 1\ntook 12.5 s\n... b\n", 0),
    ("$ false\n", 1),
    ("$ true  # exit status 1\n", 1),
    ("$ echo 31 links\n32 links\n", 1),
    ("$ echo a; echo b\na\n", 1),
    ("$ echo a b\nb ... a\n", 1)])
def test_a_wrong_page_would_be_noticed(block, count, environment, tmp_path):
    assert len(differences(steps_in(f"```console\n{block}```\n"), tmp_path, environment)) == count


@pytest.mark.parametrize("page", GUIDES, ids=name_of)
def test_a_guide_starts_with_a_command_and_is_in_the_readme(page):
    assert re.match(r"# .*\n\n(.+\n){0,3}\n?```(console|sh)\n", page.read_text())
    assert f"({name_of(page)})" in (ROOT / "README.md").read_text()


def anchors_of(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", [*PAGES, *sorted(ROOT.glob("examples/*/README.md"))], ids=name_of)
def test_links_lead_somewhere_and_rules_exist(page):
    text = page.read_text()
    for path, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors_of(target), f"{path}#{anchor}"
    rules = set(rule_names())
    families = "|".join({rule.split(".")[0] for rule in rules})
    named = set(re.findall(rf"`((?:{families})\.(?!json|yaml|conf|csv|txt|html)[a-z0-9-]+)`", text))
    assert named <= rules
