"""Checked runs of policies.cpp."""
from dataclasses import dataclass

from cluster.output import table
from cluster.simulator import ETHERNET, FAST, Program
from driver.build import Failure
from driver.tables import duration, figure

PROGRAM = Program("policies", ["policies.cpp", "heap.cpp", "rehearsal.cpp"])

# The model repeats exactly, so it needs few iterations. Real times need a median.
MODELLED_STEPS = 3
TIMED_STEPS = 12

# From this many ranks on, the costliest share of a problem that grows with the ranks stays the same.
SAME_SHARE_FROM = {"column": 4, "cubes": 64}


class Wrong(Failure):
    """A result failed its check."""


@dataclass(frozen=True)
class Trial:
    problem: str
    ranks: int
    policy: str = "overlap"
    reduction: str = "allreduce"
    format: str = "automatic"

    def rehearsed(self):
        """The real seconds of computation in the costliest share, from the quickest of a few runs."""
        ranks = min(self.ranks, SAME_SHARE_FROM.get(self.problem, self.ranks))
        sums = "reproducible" if self.reduction == "reproducible" else "allreduce"
        runs = [PROGRAM.run(FAST, ranks, ["rehearse", self.format, self.problem, sums], attempt=attempt)[0]
                for attempt in range(3 if ranks <= 64 else 1)]
        return min(runs, key=lambda run: run["cg_hidden"] + run["cg_exposed"]).values()

    def modelled(self, network, *speeds):
        """A result for each speed of the hosts, where this machine's is 1."""
        paces = [",".join(f"{seconds / speed:.4g}" for seconds in self.rehearsed()) for speed in speeds]
        return self.run(network, MODELLED_STEPS, paces)

    def timed(self, network, speed):
        """With SMPI timing each rank's real computation."""
        return self.run(network, TIMED_STEPS, ["0,0,0,0"], speed)[0]

    def run(self, network, steps, paces, timed_at=None):
        arguments = ["time", self.format, self.problem, self.reduction, self.policy, steps, *paces]
        results = PROGRAM.run(network, self.ranks, arguments, timed_at)
        tolerance = 1e-5 if self.policy == "narrow" else 1e-9
        for result in results:
            right = not result["wrong_product"] and result["iterations"] == steps and result["energy_error"] < tolerance
            if self.ranks > 1 and self.problem in ("grid", "scattered"):
                alone = Trial(self.problem, 1).run(FAST, steps, ["0,0,0,0"])[0]
                right = right and abs(result["residual"] / alone["residual"] - 1) < tolerance
            if not right:
                raise Wrong(f"{self} gave a wrong result: {result}")
        return results


def links(_plots):
    """Shows that the simulated links are the stated ones."""
    rows = []
    for network in ETHERNET, FAST:
        found = PROGRAM.run(network, 2, ["link"])[0]
        if any(abs(found[key] / getattr(network, key) - 1) > 0.05 for key in found):
            raise Wrong(f"a ping-pong on {network.title} gave {found}")
        rows.append([network.title, duration(found["latency"]), f"{figure(found['bandwidth'] / 1e6)} Mbit/s"])
    yield table("A simulated ping-pong.", ["Network", "1 byte", "1 MiB"], rows)
