"""The comparisons with NVIDIA's own tools, which a site may lack, and the replay."""
from pathlib import Path
from typing import Callable, Iterator

from .comparison import CannotRun, Comparison, Json
from .fabric import FabricCheck
from .ibdiagnet import IbdiagnetCheck
from .mlxlink import LinkHealthCheck
from .programs import Programs
from .replay import replay_of


class VendorCheck:
    def __init__(self, programs: Programs, scratch: Path, fabric: FabricCheck) -> None:
        self.options, self.check = programs.options, fabric
        self.health = LinkHealthCheck(programs)
        self.ibdiagnet = IbdiagnetCheck(programs, scratch)
        fabric.before_health = self.health.read_before

    def comparisons(self) -> Iterator[Comparison]:
        check = self.check
        for subject, peer, work in [
                ("link health", self.health.tool or "mlxlink", self.link_health),
                ("the topology and settings", "ibdiagnet", self.if_installed(
                    lambda one: self.ibdiagnet.topology(one, check.fabric))),
                ("the further sections", "ibdiagnet", self.if_installed(
                    lambda one: self.ibdiagnet.further(one, check.audited, check.audited_again,
                                                       check.said)))]:
            comparison = Comparison(subject, peer)
            comparison.attempt(work, comparison)
            yield comparison

    def link_health(self, comparison: Comparison) -> None:
        if not self.options.link_health:
            comparison.absent = "it is read only with --link-health"
        elif self.check.fabric.simulated:
            comparison.absent = "it is never read from a simulated fabric"
        else:
            self.health.compare(comparison, self.check.audited, self.check.said)

    def if_installed(self, work: Callable[[Comparison], None]) -> Callable[[Comparison], None]:
        def attempt(comparison: Comparison) -> None:
            comparison.absent = self.ibdiagnet.why_absent(self.check.fabric)
            if not comparison.absent:
                work(comparison)
        return attempt

    def replay(self) -> Json:
        """Returns the replay, or a sentence that says why none could be made."""
        try:
            audited = self.check.audited
            sample = self.health.ports or audited.sample(self.options.sample,
                                                         lambda port: port.number)
            sample = [audited.ports[port.key] for port in sample if port.key in audited.ports]
            outputs = self.health.outputs + self.ibdiagnet.outputs({one.key[0] for one in sample})
            return replay_of(audited, self.check.answers, sample, self.check.said, outputs)
        except (CannotRun, OSError, LookupError, ValueError) as cause:
            return f"no replay could be made: {cause}"
