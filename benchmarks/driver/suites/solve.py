"""preconditioner set-up and solve to 1e-8 on ranks, against the same method in PETSc"""
from .. import peers
from ..build import Program
from ..contest import Entrant
from ..tables import Column, duration, speedup, table
from ..workloads import blocked, symmetric

METHODS = ["cg-jacobi", "cg-ilu0", "bicgstab-jacobi", "bicgstab-ilu0", "gmres-jacobi", "gmres-ilu0"]


def entrants(method):
    def suits(facts):
        return symmetric(facts) if method.startswith("cg") else facts["rows"] == facts["cols"]

    def entrant(name, program, form="", fits=suits):
        # Restarted GMRES with only Jacobi takes thousands of iterations.
        on_request = method == "gmres-jacobi"
        return Entrant(name, program, "solve", f"{method.replace('-', ' ')} {form}", fits, on_request)

    return [
        entrant(method, Program("solve", ranks=True)),
        entrant(f"petsc-{method}", peers.PETSC, "aij"),
        entrant(f"petsc-{method}-baij", peers.PETSC, "baij blocks", lambda a: suits(a) and blocked(a)),
    ]


ENTRANTS = [entrant for method in METHODS for entrant in entrants(method)]
SIZE = "cache"
ROUNDS = 3


def rivals(method):
    return [f"petsc-{method}", f"petsc-{method}-baij"]


def side_by_side(method, key, text):
    def value(outcome):
        pair = [outcome.get(name, key) for name in (method, outcome.fastest(rivals(method)))]
        return None if pair == [None, None] else " / ".join("-" if x is None else text(x) for x in pair)

    return Column(method, value)


def report(run):
    yield table("Speed against PETSc:", run.outcomes, [speedup(m, m, rivals(m)) for m in METHODS])
    for caption, key, text in [
        ("Time", "seconds", duration),
        ("Iterations", "iterations", str),
        ("True relative residual", "residual", "{:.1e}".format),
    ]:
        columns = [side_by_side(method, key, text) for method in METHODS]
        yield table(f"{caption}, lacuna / PETSc:", run.outcomes, columns)
