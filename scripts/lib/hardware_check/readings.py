"""What a peer said of a port or node, in the terms of ibwarden's snapshot."""
from dataclasses import dataclass
from typing import Optional

from .comparison import Comparison, Json


@dataclass
class Reading:
    """A value that keeps changing or is rounded has a span. Any other value is exact."""
    peer: str
    guid: str
    port: Optional[int]  # None for the node's own
    path: tuple[str, ...]  # in its record
    exact: Json = None
    span: Optional[tuple[float, float]] = None

    def holds_for(self, ours: Json) -> bool:
        if self.span is None or ours is None:
            return bool(ours is not None and ours == self.exact)
        return bool(self.span[0] <= ours <= self.span[1])

    def said(self) -> str:
        return f"{self.span[0]:g} to {self.span[1]:g}" if self.span else str(self.exact)

    def as_json(self) -> Json:
        value = {"least": self.span[0], "most": self.span[1]} if self.span else {"is": self.exact}
        return {"peer": self.peer, "guid": self.guid, "port": self.port, "path": list(self.path),
                **value}


def value_at(record: Json, path: tuple[str, ...]) -> Json:
    for key in path:
        record = record.get(key) if isinstance(record, dict) else None
    return record


def rate_span(*rates: float) -> tuple[float, float]:
    """A device rounds a bit error rate to one or two digits, and it drifts between readings."""
    return min(rates) / 2, max(rates) * 2


def celsius_span(*degrees: float) -> tuple[float, float]:
    return min(degrees) - 3, max(degrees) + 3


def hold_to(comparison: Comparison, reading: Reading, record: Json, where: str) -> None:
    ours = value_at(record, reading.path)
    comparison.expect(reading.holds_for(ours),
                      f"{where}, {' '.join(reading.path)}: ibwarden has "
                      f"{'nothing' if ours is None else ours}; {reading.peer} has {reading.said()}")
