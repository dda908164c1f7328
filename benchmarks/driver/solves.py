"""The entrants of the suites that time solvers."""
from . import peers
from .build import Program
from .contest import Entrant
from .tables import Column, times
from .workloads import blocked, symmetric

OWN = Program("solve", ranks=True)


def entrants(method, iterations=0, on_request=False):
    """`method` is a pair such as "cg-ic0". With 0 `iterations` they solve to the tolerance."""

    def entrant(name, program, variant="solve", form="", fits=lambda facts: True):
        def suits(facts):
            return fits(facts) and (symmetric(facts) if method.startswith("cg") else facts["rows"] == facts["cols"])

        return Entrant(name, program, variant, f"{method.replace('-', ' ')} {iterations} {form}", suits, on_request)

    yield entrant(method, OWN)
    if not method.endswith("jacobi"):
        yield entrant(f"{method}-f32", OWN, "float")
    if method.endswith("ilu0") and iterations == 0:
        # Where blocks are not full, ILU(0) by blocks is another preconditioner, and PETSc's BAIJ runs that.
        yield entrant(f"{method}-blocks", OWN, form="blocks", fits=blocked)
    yield entrant(f"petsc-{method}", peers.PETSC, form="aij")
    if method.startswith("cg"):
        yield entrant(f"petsc-{method}-sbaij", peers.PETSC, form="sbaij")
    else:
        yield entrant(f"petsc-{method}-baij", peers.PETSC, form="baij blocks", fits=blocked)
    if iterations == 0 and method in ("cg-jacobi", "cg-ic0", "bicgstab-jacobi"):
        yield entrant(f"eigen-{method}", peers.EIGEN)


def in_petsc(method):
    return [f"petsc-{method}{form}" for form in ("", "-sbaij", "-baij")]


def own_best(outcome, method):
    return outcome.fastest([method, f"{method}-blocks"])


def against(method, rivals, suffix=""):
    """A column of how many times as fast lacuna is as the fastest of `rivals`."""

    def value(outcome):
        return outcome.speedup(method + suffix if suffix else own_best(outcome, method), rivals)

    return Column(method, value, times, summarised=True)


def side_by_side(method, value):
    """A column of `value(result)` for lacuna, lacuna with float factors, and PETSc's fastest format."""

    def cell(outcome):
        narrow = [] if method.endswith("jacobi") else [f"{method}-f32"]
        names = [own_best(outcome, method), *narrow, outcome.fastest(in_petsc(method))]
        results = [outcome.results.get(name) for name in names]
        return " / ".join(value(result) if result else "-" for result in results) if any(results) else None

    return Column(method, cell)
