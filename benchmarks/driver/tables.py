"""Markdown tables with a row for each workload."""
import statistics
from dataclasses import dataclass
from typing import Callable


def figure(value):
    """Three significant digits, without an exponent."""
    exponent = int(f"{value:.2e}".partition("e")[2])
    return f"{value:.{max(0, 2 - exponent)}f}"


def times(value):
    return f"{value:.2f}x"


def percent(value):
    return f"{value:.0%}"


def duration(seconds):
    unit, scale = next((pair for pair in [("s", 1), ("ms", 1e-3)] if seconds >= pair[1]), ("us", 1e-6))
    return f"{figure(seconds / scale)} {unit}"


def size(count):
    return f"{figure(count / 1e6)} MB" if count >= 1e6 else f"{figure(count / 1e3)} kB"


def quotient(a, b):
    return a / b if a and b else None


@dataclass
class Column:
    """`value(outcome)` is None where there is none. Ratios are `summarised` below the rows."""

    title: str
    value: Callable
    text: Callable = str
    summarised: bool = False

    def cells(self, outcomes):
        values = [self.value(outcome) for outcome in outcomes]
        known = [value for value in values if value is not None]
        if not known:
            return None
        summary = ["", ""]
        if self.summarised:
            # A mean over fewer workloads is not comparable with the others.
            part = f" (of {len(known)})" if len(known) < len(values) else ""
            ends = f"{self.text(min(known))} to {self.text(max(known))}"
            summary = [self.text(statistics.geometric_mean(known)) + part, ends]
        return [self.title, *("" if value is None else self.text(value) for value in values), *summary]


def each(names, key, text):
    """A column of one recorded figure for each entrant."""
    return [Column(name, lambda outcome, name=name: outcome.get(name, key) or None, text) for name in names]


def gigaflops(names, factor):
    """A column for each entrant that does `factor` times the cube of the order in operations."""
    def rate(outcome, name):
        return quotient(factor * 1e-9 * outcome.facts["order"] ** 3, outcome.get(name))

    return [Column(name, lambda outcome, name=name: rate(outcome, name), figure) for name in names]


def speedup(title, name, rivals):
    return Column(title, lambda outcome: outcome.speedup(name, rivals), times, summarised=True)


def fastest(title, rivals):
    """The name and the time of the fastest of `rivals`."""
    return [
        Column(title, lambda outcome: outcome.fastest(rivals)),
        Column("its time", lambda outcome: outcome.get(outcome.fastest(rivals)), duration),
    ]


def table(caption, outcomes, columns):
    """Leaves out the empty columns, and is itself empty if all are."""
    filled = [cells for cells in (column.cells(outcomes) for column in columns) if cells]
    if not filled:
        return ""
    names = ["workload", *(outcome.workload for outcome in outcomes), "geometric mean", "range"]
    rows = list(zip(names, *filled))
    if len(outcomes) == 1 or not any(rows[-1][1:]):
        rows = rows[:-2]
    widths = [max(3, *map(len, cells)) for cells in zip(*rows)]
    rows.insert(1, ["-" * widths[0], *("-" * (width - 1) + ":" for width in widths[1:])])
    lines = (" | ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows)
    return f"{caption}\n\n" + "\n".join(f"| {line} |" for line in lines)
