"""triplets to csr against Eigen; conversion and update in csr products; bytes against PETSc"""
from .. import peers
from ..build import Program
from ..contest import Entrant
from ..tables import Column, duration, each, figure, percent, quotient, speedup, table

PROGRAM = Program("assembly")
ORDERS = ["ordered", "shuffled", "elements"]
STEPS = ["from-rows", "from-csr", "update-automatic", "update-csr"]
PETSC = [entrant for entrant in peers.PETSC_PRODUCTS if entrant.name not in ("petsc-aij-noinode", "petsc-sell")]

ENTRANTS = [
    *(Entrant(order, PROGRAM, "triplets", order) for order in ORDERS),
    *(Entrant(step, PROGRAM, step) for step in STEPS),
    Entrant("csr", Program("csr"), "product"),
    *(Entrant(f"eigen-{order}", peers.EIGEN, "triplets", order) for order in ORDERS),
    Entrant("eigen-ordered-sorted", peers.EIGEN, "sorted triplets", "ordered"),
    *PETSC,
]
ROUNDS = 3


def bytes_against(title, name, rivals):
    def value(outcome):
        least = min(filter(None, (outcome.get(rival, "bytes") for rival in rivals)), default=None)
        return quotient(outcome.get(name, "bytes"), least)

    return Column(title, value, percent, summarised=True)


def report(run):
    ratios = [speedup(order, order, [f"eigen-{order}"]) for order in ORDERS]
    ratios.append(speedup("ordered / setFromSortedTriplets", "ordered", ["eigen-ordered-sorted"]))
    yield table("Triplets to csr, speed against Eigen's setFromTriplets:", run.outcomes, ratios)
    costs = [Column(s, lambda o, s=s: quotient(o.get(s), o.get("csr")), figure, summarised=True) for s in STEPS]
    yield table("Conversion to automatic and update, in csr products:", run.outcomes, costs)
    sizes = [
        bytes_against("csr / AIJ", "csr", ["petsc-aij"]),
        bytes_against("automatic / AIJ", "from-rows", ["petsc-aij"]),
        bytes_against("automatic / smallest", "from-rows", [entrant.name for entrant in PETSC]),
    ]
    yield table("Bytes against the values and indices of PETSc's matrix:", run.outcomes, sizes)
    timed = run.own + [name for name in run.peers if name.startswith("eigen")]
    yield table("Time:", run.outcomes, each(timed, "seconds", duration))
