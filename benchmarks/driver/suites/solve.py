"""preconditioner set-up and solve to 1e-8 on ranks, against the same method in PETSc and Eigen"""
from ..solves import against, entrants, in_petsc, side_by_side
from ..tables import duration, table

METHODS = ["cg-jacobi", "cg-ic0", "bicgstab-jacobi", "bicgstab-ilu0", "gmres-ilu0", "gmres-jacobi"]
# Restarted GMRES with only Jacobi takes thousands of iterations.
ENTRANTS = [entrant for method in METHODS for entrant in entrants(method, on_request=method == "gmres-jacobi")]
SIZE = "cache"
ROUNDS = 3


def report(run):
    for caption, suffix, rivals in [
        ("Speed against PETSc:", "", in_petsc),
        ("With float factors, against PETSc:", "-f32", in_petsc),
        ("Speed against Eigen:", "", lambda method: [f"eigen-{method}"]),
    ]:
        yield table(caption, run.outcomes, [against(m, rivals(m), suffix) for m in METHODS])
    for caption, value in [
        ("Time", lambda result: duration(result["seconds"])),
        ("Iterations", lambda result: str(result["iterations"])),
        ("True relative residual", lambda result: f"{result['residual']:.1e}"),
    ]:
        columns = [side_by_side(method, value) for method in METHODS]
        yield table(f"{caption}, lacuna / with float factors / PETSc:", run.outcomes, columns)
