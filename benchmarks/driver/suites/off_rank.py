"""assembly on ranks with a tenth of the entries off their rank, against PETSc's fastest way"""
from ..build import Program
from ..contest import Entrant
from ..tables import duration, each, speedup, table

OWN = Program("off_rank", ranks=True)
PETSC = Program("petsc_off_rank", peer=True, ranks=True)
PICKS = ["rows", "entries"]
UPDATES = ["planned", "planned-automatic", "update"]
WAYS = ["coo", "preallocated", "hashed"]

ENTRANTS = [
    *(Entrant(f"{variant}-{pick}", OWN, variant, pick) for pick in PICKS for variant in ["csr", "automatic"]),
    *(Entrant(variant, OWN, variant, "entries") for variant in UPDATES),
    # Without preallocation PETSc is several times slower than with it.
    *(Entrant(f"petsc-{way}-{pick}", PETSC, way, pick, on_request=way == "hashed") for pick in PICKS for way in WAYS),
    Entrant("petsc-update", PETSC, "update", "entries"),
    Entrant("petsc-refill", PETSC, "refill", "entries"),
]
CORES = [2]
ROUNDS = 5


def report(run):
    ratios = [
        speedup(f"{variant}-{pick}", f"{variant}-{pick}", [f"petsc-{way}-{pick}" for way in WAYS])
        for variant in ["csr", "automatic"]
        for pick in PICKS
    ]
    ratios += [speedup(name, name, ["petsc-refill" if name == "update" else "petsc-update"]) for name in UPDATES]
    yield table("Speed against PETSc's fastest way:", run.outcomes, ratios)
    yield table("Time:", run.outcomes, each(run.own + run.peers, "seconds", duration))
