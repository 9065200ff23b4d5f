"""Reads the places of a report's findings."""
from typing import Any

from .product import Result

End = tuple[str, int]


def ends(finding: Any) -> list[End]:
    return [(place["node"], place.get("port", 0)) for place in finding["where"] if "node" in place]


def ports(findings: list[Any]) -> set[End]:
    return {end for finding in findings for end in ends(finding)}


def nodes(findings: list[Any]) -> set[str]:
    return {node for node, _ in ports(findings)}


def cables(findings: list[Any]) -> set[frozenset[End]]:
    pairs = (zip(ends(finding)[::2], ends(finding)[1::2]) for finding in findings)
    return {frozenset(pair) for each in pairs for pair in each}


def lines(finding: Any) -> list[int]:
    return [place["line"] for place in finding["where"] if "line" in place]


def alarms(result: Result) -> list[str]:
    """The rules of the warnings and errors, in alphabetical order."""
    return sorted(each["rule"] for each in result.json["findings"] if each["severity"] != "info")
