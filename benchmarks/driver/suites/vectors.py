"""eight vectors at once, against eight products in csr"""
from ..build import Program
from ..contest import Entrant
from ..tables import duration, each, speedup, table

BASELINE = "csr-singly"
ENTRANTS = [
    Entrant(f"{form}-{layout}", Program("vectors"), form, layout)
    for form in ("csr", "automatic")
    for layout in ("singly", "rows", "columns")
]
ROUNDS = 5


def report(run):
    ratios = [speedup(name, name, [BASELINE]) for name in run.own if name != BASELINE]
    yield table("Speed against eight products in csr:", run.outcomes, ratios)
    yield table("Time for eight vectors:", run.outcomes, each(run.own, "seconds", duration))
