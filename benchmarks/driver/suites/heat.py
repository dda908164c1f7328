"""100 steps of examples/heat on ranks, against PETSc's fastest format; a workload is an m"""
from .. import peers
from ..build import Program
from ..contest import Entrant
from ..tables import duration, each, fastest, speedup, table
from ..workloads import orders

ENTRANTS = [
    Entrant("diag", Program("heat", ranks=True), "heat", "{order}"),
    *(Entrant(f"petsc-{form}", peers.PETSC, "heat", "{order} " + form) for form in ["aij", "sell"]),
]


def workloads(names):
    return orders("m", names or [80, 160, 320, 640])


def report(run):
    columns = [*fastest("peer", run.peers), *each(["diag"], "seconds", duration), speedup("speed", "diag", run.peers)]
    yield table("Speed against PETSc's fastest format:", run.outcomes, columns)
