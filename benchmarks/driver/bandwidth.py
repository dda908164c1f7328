"""The rate at which the cores can read memory."""
from .build import Failure, Program
from .contest import Entrant, contest
from .workloads import Workload

PROGRAM = Program("bandwidth")
PATTERNS = ["1 stream", "1 stream, prefetched", "4 streams", "4 streams, prefetched", "8 streams, prefetched"]


def measure(core_count):
    """The best median of the patterns in bytes a second, and that pattern."""
    entrants = [Entrant(pattern, PROGRAM, pattern) for pattern in PATTERNS]
    (outcome,), _ = contest([Workload("memory")], entrants, core_count, rounds=5)
    if outcome.failed:
        raise Failure(f"the bandwidth probe failed: {outcome.failed}")
    return max((result["bytes"] / result["seconds"], name) for name, result in outcome.results.items())


def share(outcome, name, bandwidth):
    """The share of it that a product reaches. Writing y moves it twice, since each line is first read."""
    if not outcome.get(name, "bytes"):
        return None
    moved = outcome.get(name, "bytes") + 8 * outcome.facts["cols"] + 16 * outcome.facts["rows"]
    return moved / outcome.get(name) / bandwidth
