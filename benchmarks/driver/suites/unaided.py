"""solve without options, set-up included, on threads and on ranks, against PETSc's best tuned choice"""
from ..build import Program
from ..contest import Entrant
from ..tables import Column, duration, each, fastest, percent, size, speedup, table
from ..workloads import blocked, symmetric

PETSC = Program("petsc_tuned", peer=True, ranks=True)
CG, BICGSTAB = "-ksp_type cg", "-ksp_type bcgs -ksp_pc_side right"
BOOMER = "-pc_type hypre " + " ".join(
    f"-pc_hypre_boomeramg_{option}"
    for option in ["coarsen_type PMIS", "interp_type ext+i", "P_max 4", "agg_nl 1", "strong_threshold 0.5"]
)
HMIS = BOOMER.replace("PMIS", "HMIS").replace("0.5", "0.25")


def scalar(facts):
    return not symmetric(facts) and not blocked(facts)


def petsc(name, parameter, suits, on_request=False):
    return Entrant(f"petsc-{name}", PETSC, "tuned", parameter, suits, on_request)


ENTRANTS = [
    Entrant("threads", Program("unaided"), "solve"),
    Entrant("ranks", Program("unaided_ranks", ranks=True), "solve"),
    petsc("cg-hypre", f"aij {CG} {BOOMER}", symmetric),
    petsc("cg-hypre-hmis", f"aij {CG} {HMIS}", symmetric),
    petsc("bicgstab-hypre", f"aij {BICGSTAB} {BOOMER}", scalar),
    petsc("bicgstab-ilu0", f"aij {BICGSTAB} -pc_type bjacobi", scalar),
    petsc("bicgstab-block-ilu0", f"baij blocks {BICGSTAB} -pc_type bjacobi", blocked),
    # These are slower on the large workloads.
    petsc("cg-gamg", f"aij {CG} -pc_type gamg", symmetric, on_request=True),
    petsc("cg-ic0", f"aij {CG} -pc_type bjacobi -sub_pc_type icc", symmetric, on_request=True),
    petsc("cg-jacobi", f"aij {CG} -pc_type jacobi", symmetric, on_request=True),
    petsc("cg-block-ilu0", f"baij blocks {CG} -pc_type bjacobi", lambda a: symmetric(a) and blocked(a), on_request=True),
]
CORES = [2]
ROUNDS = 3


def report(run):
    ratios = [speedup(name, name, run.peers) for name in run.own]
    yield table("Speed against PETSc's best:", run.outcomes, fastest("peer", run.peers) + ratios)
    yield table("Time:", run.outcomes, each(run.own + run.peers, "seconds", duration))
    yield table("Iterations:", run.outcomes, each(run.own + run.peers, "iterations", str))
    yield table("The choice, and its set-up's share of the time:", run.outcomes,
                each(run.own[:1], "description", str) + each(run.own, "setup_share", percent))
    peer = Column("PETSc's best", lambda o: o.get(o.fastest(run.peers), "bytes"), size)
    yield table("Peak memory, with the matrix:", run.outcomes, [*each(run.own, "bytes", size), peer])
