"""The rate at which the cores can read memory."""
from .build import Failure, Program
from .contest import Entrant, contest
from .tables import quotient
from .workloads import Workload

PROGRAM = Program("bandwidth")
PATTERNS = ["1 stream", "1 stream, prefetched", "4 streams", "4 streams, prefetched", "8 streams, prefetched"]


def rate(outcome, name="memory"):
    """In bytes a second."""
    return quotient(outcome.get(name, "bytes"), outcome.get(name))


def probe(core_count):
    """The fastest pattern, as an entrant: on a shared machine the rate changes from one minute to the next."""
    entrants = [Entrant(pattern, PROGRAM, pattern) for pattern in PATTERNS]
    (outcome,), _ = contest([Workload("memory")], entrants, core_count, rounds=3)
    if outcome.failed:
        raise Failure(f"the bandwidth probe failed: {outcome.failed}")
    return Entrant("memory", PROGRAM, max(PATTERNS, key=lambda pattern: rate(outcome, pattern)))


def share(outcome, name):
    """The share of it that a product reaches. Writing y moves it twice, since each line is first read."""
    if not outcome.get(name, "bytes"):
        return None
    moved = outcome.get(name, "bytes") + 8 * outcome.facts["cols"] + 16 * outcome.facts["rows"]
    return quotient(moved / outcome.get(name), rate(outcome))
