"""y = A x as a fork-join in a dataflow graph, against the plain threaded product"""
from ..build import Program
from ..contest import Entrant
from ..tables import duration, each, speedup, table

FORMATS = ["csr", "automatic"]
WAYS = ["plain", "graph", "waiting"]
ENTRANTS = [Entrant(f"{form}-{way}", Program("dataflow"), form, way) for form in FORMATS for way in WAYS]
CORES = [2]
ROUNDS = 21


def report(run):
    ratios = [speedup(f"{form}-{way}", f"{form}-{way}", [f"{form}-plain"]) for way in WAYS[1:] for form in FORMATS]
    yield table("Speed of the graph against multiply:", run.outcomes, ratios)
    yield table("Time for a product:", run.outcomes, each(run.own, "seconds", duration))
