"""The result of comparing ibwarden with one peer. What was not compared never agrees."""
from dataclasses import dataclass, field
from typing import Any, Callable

Json = Any
Facts = dict[str, Any]


class CannotRun(Exception):
    """Says why a comparison, or one item of it, could not be made."""


@dataclass
class Comparison:
    subject: str
    peer: str
    compared: int = 0
    differences: list[str] = field(default_factory=list)
    missed: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    absent: str = ""  # why this fabric has nothing of the kind

    @property
    def result(self) -> str:
        if self.differences:
            return "DIFFERS"
        if self.missed:
            return "INCOMPLETE" if self.compared else "NOT RUN"
        return "agrees" if self.compared else "none here" if self.absent else "NOT RUN"

    def expect(self, holds: bool, difference: str) -> None:
        self.compared += 1
        if not holds:
            self.differences.append(difference)

    def match(self, ours: Facts, theirs: Facts, where: str = "") -> None:
        """A fact that only one side has counts as a difference too."""
        for key in sorted(ours.keys() | theirs.keys()):
            self.expect(ours.get(key) == theirs.get(key),
                        f"{where}{key}: ibwarden has {ours.get(key, 'nothing')}; "
                        f"{self.peer} has {theirs.get(key, 'nothing')}")

    def attempt(self, work: Callable[..., None], *arguments: Any) -> None:
        try:
            work(*arguments)
        except CannotRun as cause:
            self.missed.append(str(cause))
        except (LookupError, ValueError, TypeError, StopIteration) as error:
            self.missed.append(f"an output was not in the form expected ({error!r})")
