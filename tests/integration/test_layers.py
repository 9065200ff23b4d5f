"""Holds the #includes to the table in docs/architecture.md."""
import re

from rig.product import ROOT

# A library's headers, and the only folders or files that may include them.
CONFINED = {
    r"infiniband/umad": ("src/mad/",),
    r"infiniband/mad": ("src/mad/", "src/lab/port_file.cpp"),
    r"infiniband/verbs|rdma/rdma_": ("src/traffic/", "src/host/"),
    r"boost/(asio|beast)": ("src/monitor/server.cpp", "src/monitor/http_connection."),
    r"netlink/": ("src/host/dcb.cpp",),
    r"date/": ("src/text/dates.cpp",),
    r"zlib|utf8\.h": ("src/os/", "src/text/"),
    r"sqlite3": ("src/monitor/history/database.cpp",),
    r"SQLiteCpp/": ("src/monitor/history/database.hpp",),
    r"CLI/": ("src/cli/parser.cpp",),
    r"boost/": ("src/", "include/ibwarden/fabric/graph.hpp"),
    r"rapidjson/": ("src/text/json_",),
    r"yaml-cpp/": ("src/",),
}


def layers():
    rows = re.findall(r"^\| `(\w+)` \|[^|]*\|([^|]*)\|$",
                      (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)
    return {part: set(re.findall(r"\w+", uses)) for part, uses in rows}


def reachable(table, part):
    if "all" in table[part]:
        return set(table)
    return {part}.union(*(reachable(table, used) for used in table[part]))


def includes():
    for folder in ("include/ibwarden", "src"):
        for path in (ROOT / folder).rglob("*.[ch]pp"):
            part = path.relative_to(ROOT / folder).parts[0]
            for header in re.findall(r'^#include [<"](.*)[>"]', path.read_text(), re.MULTILINE):
                yield part, str(path.relative_to(ROOT)), header


def test_a_part_includes_only_the_parts_that_it_may_use():
    table = layers()
    uses = [(part, path, header.split("/")[1]) for part, path, header in includes()
            if header.startswith("ibwarden/")]
    assert uses
    assert not [(path, used) for part, path, used in uses
                if used not in reachable(table, part)]


def test_only_sweep_asks_the_fabric():
    assert {path.relative_to(ROOT / "src").parts[0] for path in (ROOT / "src").rglob("*.[ch]pp")
            if re.search(r"\bScheduler\b", path.read_text())} == {"mad", "sweep"}


def test_libraries_stay_where_they_belong():
    assert not [(path, header) for _, path, header in includes()
                for pattern, homes in CONFINED.items()
                if re.match(pattern, header) and not path.startswith(homes)]
