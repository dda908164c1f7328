"""products, sweeps, transposes and sums in double, float and complex, against the fastest peer"""
from ..build import Program
from ..contest import Entrant
from ..tables import Column, duration, each, speedup, table

OWN = Program("operations")
RANKS = Program("operations_ranks", ranks=True)
EIGEN, MKL = (Program(f"{name}_operations", peer=True) for name in ("eigen", "mkl"))
PETSC = Program("petsc_operations", peer=True, ranks=True)
OPERATIONS = {
    "product": "y = A x",
    "transposed": "y = A^T x",
    "sweep": "A solve with the lower triangle",
    "transpose": "A^T as a matrix",
    "sum": "A + A",
    "square": "A A",
}
TYPES = ["f64", "f32", "c128"]


def entrants(operation, kind):
    def entrant(name, program, option=""):
        def suits(facts):
            return facts["rows"] == facts["cols"] and (operation != "square" or facts["entries"] < 6e5)

        return Entrant(f"{operation}-{kind}-{name}", program, kind, f"{operation} {option}".strip(), suits)

    yield from (entrant("threads", OWN), entrant("eigen", EIGEN), entrant("mkl", MKL))
    if operation in ("product", "transposed"):
        yield entrant("csr", OWN, "csr")
    # For the transpose, MKL would store one, as `transpose` does; that is then a plain product.
    if operation in ("product", "sweep"):
        yield entrant("mkl-opt", MKL, "optimized")
    if kind == "f64" and operation not in ("product", "sweep"):
        yield from (entrant("ranks", RANKS), entrant("petsc", PETSC))


ENTRANTS = [entrant for operation in OPERATIONS for kind in TYPES for entrant in entrants(operation, kind)]
SIZE = "cache"
ROUNDS = 5


def report(run):
    for operation, caption in OPERATIONS.items():
        ratios = []
        for kind in TYPES:
            start = f"{operation}-{kind}-"
            rivals = [name for name in run.peers if name.startswith(start)]
            best = Column(f"{kind} peer", lambda o, r=rivals, s=start: (o.fastest(r) or "").removeprefix(s) or None)
            ratios += [best, speedup(kind, start + "threads", rivals)]
            ratios.append(speedup("csr", start + "csr", [name for name in rivals if not name.endswith("opt")]))
            ratios.append(speedup("ranks", start + "ranks", [start + "petsc"]))
        ratios += each([f"{operation}-f64-threads"], "seconds", duration)
        yield table(f"{caption}, against the fastest peer (csr against their CSR, ranks against PETSc):",
                    run.outcomes, ratios)
