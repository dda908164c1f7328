"""CG with Jacobi on four ranks a core, against one rank a core"""
from ..build import Program
from ..contest import Entrant
from ..tables import Column, duration, each, quotient, table, times
from ..workloads import select, symmetric

ENTRANTS = [
    Entrant(name, Program("solve", ranks=True, ranks_per_core=count), "solve", "cg jacobi", symmetric)
    for name, count in [("one-a-core", 1), ("four-a-core", 4)]
]
CORES = [2]
ROUNDS = 3


def workloads(names):
    return select(names or ["poisson7", "mesh"], "large")


def report(run):
    ratio = Column("times as long", lambda o: quotient(o.get("four-a-core"), o.get("one-a-core")), times)
    yield table("Time to 1e-8:", run.outcomes, [*each(run.own, "seconds", duration), ratio])
