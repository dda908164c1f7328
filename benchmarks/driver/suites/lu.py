"""dense LU as a dataflow graph, against OpenBLAS's threaded dgetrf; a workload is an order"""
from ..build import Program
from ..contest import Entrant
from ..tables import gigaflops, speedup, table
from ..workloads import orders

ENTRANTS = [Entrant(name, Program("lu"), name, "{order}") for name in ["dataflow", "lapack", "dgetrf"]]
CORES = [2]


def workloads(names):
    return orders("n", names or [256, 512, 1000, 2000, 2048, 3000, 4096])


def report(run):
    ratios = [speedup(name, name, ["dgetrf"]) for name in ["dataflow", "lapack"]]
    yield table("Speed of lu, with its plan and its check of the pivots, against dgetrf alone:", run.outcomes, ratios)
    yield table("GFLOP/s:", run.outcomes, gigaflops(run.own, 2 / 3))
