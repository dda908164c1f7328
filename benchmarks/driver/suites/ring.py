"""the ring product, against the same BLAS products without messages; a workload is an order"""
from ..build import Program
from ..contest import Entrant
from ..tables import Column, figure, quotient, speedup, table
from ..workloads import orders

POLICIES = ["overlap", "ring"]
ENTRANTS = [Entrant(name, Program("ring", ranks=True), name, "{order}") for name in [*POLICIES, "blas"]]
CORES = [2]


def workloads(names):
    return orders("n", names or [256, 512, 1024, 2048])


def gigaflops(outcome, name):
    return quotient(2e-9 * outcome.facts["order"] ** 3, outcome.get(name))


def report(run):
    ratios = [speedup(name, name, ["blas"]) for name in POLICIES]
    yield table("Speed against the products without messages:", run.outcomes, ratios)
    rates = [Column(name, lambda outcome, name=name: gigaflops(outcome, name), figure) for name in run.own]
    yield table("GFLOP/s:", run.outcomes, rates)
