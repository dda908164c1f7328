"""SuperLU against CG with multigrid, for a first right-hand side and for another"""
from ..build import Program
from ..contest import Entrant
from ..tables import duration, each, table
from ..workloads import select, symmetric

ENTRANTS = [
    Entrant(variant + suffix, Program("direct"), variant, suffix[1:], symmetric)
    for suffix in ["", "-again"]
    for variant in ["superlu", "cg"]
]
CORES = [1]
ROUNDS = 3


def workloads(names):
    return select(names or ["poisson5:30", "poisson5:300", "diffusion7:10", "diffusion7:24"], "cache")


def report(run):
    yield table("Time to 1e-8, with the set-up and again without:", run.outcomes, each(run.own, "seconds", duration))
