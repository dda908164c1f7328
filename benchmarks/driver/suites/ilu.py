"""ILU(0) on threads: apply, analysis plus factorisation, and update, against PETSc and MKL"""
from .. import peers
from ..build import Program
from ..contest import Entrant
from ..tables import duration, each, fastest, size, speedup, table
from ..workloads import blocked

OWN = Program("ilu")
PETSC = Program("petsc_ilu", peer=True)
STAGES = {"apply": "Applying", "factor": "Analysis plus factorisation", "update": "Update"}


def entrants(stage):
    # PETSc has no threads, so it runs on one core whatever the others are given.
    yield Entrant(stage, OWN, "double", stage)
    yield Entrant(f"{stage}-f32", OWN, "float", stage)
    yield Entrant(f"petsc-{stage}-aij", PETSC, "ilu", f"{stage} aij")
    yield Entrant(f"petsc-{stage}-noinode", PETSC, "ilu", f"{stage} aij no-inodes")
    yield Entrant(f"petsc-{stage}-baij", PETSC, "ilu", f"{stage} baij blocks", blocked)
    if stage == "apply":
        yield Entrant("mkl-apply", peers.MKL, "ilu", stage)
        yield Entrant("mkl-apply-opt", peers.MKL, "ilu", f"{stage} optimized")
    else:
        yield Entrant(f"{stage}-automatic", OWN, "automatic", stage, on_request=True)
        yield Entrant(f"mkl-{stage}", peers.MKL, "ilu", stage, on_request=True)


ENTRANTS = [entrant for stage in STAGES for entrant in entrants(stage)]
ENTRANTS.append(Entrant("apply-counted", OWN, "double", "apply count", on_request=True))
ROUNDS = 5


def report(run):
    for stage, caption in STAGES.items():
        own, rivals = ([name for name in names if stage in name] for names in (run.own, run.peers))
        ratios = [speedup(name, name, rivals) for name in own]
        yield table(f"{caption}, against the fastest peer:", run.outcomes, fastest("peer", rivals) + ratios)
        yield table(f"{caption}, time:", run.outcomes, each(own + rivals, "seconds", duration))
    yield table("Iterations of BiCGStab:", run.outcomes, each(run.own, "iterations", str))
    applying = [name for name in run.own if "apply" in name]
    columns = each(applying, "bytes", size) + each(applying[:1], "description", str)
    yield table("The bytes of the factors, and the layout of U:", run.outcomes, columns)
