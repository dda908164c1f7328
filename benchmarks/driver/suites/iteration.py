"""a fixed number of a solver's iterations on ranks, against the same method in PETSc"""
from ..solves import against, entrants, in_petsc, side_by_side
from ..tables import duration, table

ITERATIONS = {"cg-jacobi": 40, "cg-ic0": 30, "bicgstab-ilu0": 15, "gmres-ilu0": 30}
ENTRANTS = [entrant for method, count in ITERATIONS.items() for entrant in entrants(method, count)]
CORES = [2]
ROUNDS = 3


def report(run):
    for caption, suffix in ("Speed against PETSc:", ""), ("With float factors:", "-f32"):
        yield table(caption, run.outcomes, [against(m, in_petsc(m), suffix) for m in ITERATIONS])
    for caption, value in [
        ("Time per iteration", lambda result: duration(result["seconds"] / result["iterations"])),
        ("True relative residual after them", lambda result: f"{result['residual']:.3g}"),
    ]:
        columns = [side_by_side(method, value) for method in ITERATIONS]
        yield table(f"{caption}, lacuna / with float factors / PETSc:", run.outcomes, columns)
