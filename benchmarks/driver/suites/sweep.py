"""the exact triangular solve across ranks, under the even partition"""
from ..build import Program
from ..contest import Entrant
from ..tables import duration, each, table

ENTRANTS = [Entrant("lower", Program("sweep", ranks=True), "sweep")]


def report(run):
    columns = each(run.own, "seconds", duration) + each(run.own, "setup_seconds", duration) + each(run.own, "description", str)
    for column, title in zip(columns, ["solve", "set-up", "stages in which rank 0 works"]):
        column.title = title
    yield table("L x = b:", run.outcomes, columns)
