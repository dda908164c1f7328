"""the ring product, against its BLAS products without messages and ScaLAPACK; a workload is an order"""
from ..build import Program
from ..contest import Entrant
from ..tables import fastest, gigaflops, speedup, table
from ..workloads import orders

POLICIES = ["overlap", "ring", "window_get", "window_put", "shared"]
OWN = [*POLICIES, "float", "mixed", "blas", "blas-float"]
SCALAPACK = Program("scalapack", peer=True, ranks=True)
STOCK_PANEL = 32


def pdgemm(grid, block, panel):
    """As it is shipped, or with panels as wide as its blocks. Square grids start at 4 ranks."""
    name = f"pdgemm-{'stock' if panel == STOCK_PANEL else 'tuned'}-{grid}-{block}"
    return Entrant(name, SCALAPACK, "pdgemm", f"{{order}} {block} {panel} {grid}",
                   suits=lambda facts: 2 * block <= facts["order"], on_request=grid == "square")


ENTRANTS = [
    # One-sided and shared windows would push each other out of the pool in every round.
    *(Entrant(name, Program("ring", ranks=True), name, "{order}", on_request="window" in name) for name in OWN),
    *(pdgemm(grid, block, panel) for grid in ["wide", "tall", "square"] for block in [32, 64, 128, 256, 512]
      for panel in sorted({STOCK_PANEL, block})),
]
CORES = [2]


def workloads(names):
    return orders("n", names or [256, 512, 1024, 2048, 4096])


def report(run):
    ratios = [speedup(name, name, ["blas"]) for name in [*POLICIES, "mixed"]]
    yield table("Speed against the products without messages:", run.outcomes, ratios)
    columns = []
    for way in "stock", "tuned":
        rivals = [name for name in run.peers if way in name]
        columns += [*fastest(way, rivals), speedup(f"overlap / {way}", "overlap", rivals)]
    yield table("Speed against pdgemm at its best block size and grid:", run.outcomes, columns)
    pairs = [speedup("ring", "float", ["overlap"]), speedup("without messages", "blas-float", ["blas"])]
    yield table("Speed of float against double:", run.outcomes, pairs)
    yield table("GFLOP/s:", run.outcomes, gigaflops(run.own, 2))
