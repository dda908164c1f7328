"""y = A x on ranks, against PETSc's fastest format"""
from .. import peers
from ..build import Program
from ..contest import Entrant
from ..tables import fastest, speedup, table
from .product import details

ENTRANTS = [Entrant("automatic", Program("ranks", ranks=True), "product"), *peers.PETSC_PRODUCTS]
CORES = [2]
BANDWIDTH = True


def report(run):
    columns = [*fastest("peer", run.peers), speedup("automatic", "automatic", run.peers)]
    yield table("Speed against PETSc's fastest format:", run.outcomes, columns)
    yield from details(run)
