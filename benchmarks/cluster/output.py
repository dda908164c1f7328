"""Markdown tables, and SVG plots against the number of ranks."""
import math
from dataclasses import dataclass, field
from html import escape
from typing import Callable, Optional

COLOURS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c564b"]
# Lines often coincide, so each also has dashes of its own.
DASHES = ["none", "7 3", "2 3", "9 3 2 3"]
LEVEL_STYLE = 'stroke="#bbb" stroke-width="4"'
WIDTH, PANEL_HEIGHT = 780, 230


def table(caption, titles, rows):
    lines = [titles, ["---", *["--:"] * (len(titles) - 1)], *rows]
    return f"{caption}\n\n" + "\n".join(f"| {' | '.join(map(str, cells))} |" for cells in lines)


@dataclass
class Panel:
    """`lines` maps a name to its values by ranks. The axis is linear over `span`, or else logarithmic."""

    title: str
    text: Callable
    lines: dict = field(default_factory=dict)
    span: Optional[tuple] = None
    level: Optional[float] = None  # the value on one rank

    def ticks(self):
        if self.span:
            return [self.span[0] + (self.span[1] - self.span[0]) * k / 4 for k in range(5)]
        values = [value for line in self.lines.values() for value in line.values()] + [self.level] * bool(self.level)
        return [10.0**k for k in range(math.floor(math.log10(min(values))), math.ceil(math.log10(max(values))) + 1)]


def label(x, y, text, anchor="middle", more=""):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}"{more}>{escape(str(text))}</text>'


def stroke(points, style):
    return f'<polyline points="{" ".join(f"{x:.0f},{y:.1f}" for x, y in points)}" fill="none" {style}/>'


def style_of(k):
    return f'stroke="{COLOURS[k % len(COLOURS)]}" stroke-width="2" stroke-dasharray="{DASHES[k % len(DASHES)]}"'


def between(value, ends, places, scale):
    share = (scale(value) - scale(ends[0])) / (scale(ends[-1]) - scale(ends[0]))
    return places[0] + share * (places[1] - places[0])


def panel_parts(panel, left, top, width):
    across, up = (left + 56, left + width - 16), (top + PANEL_HEIGHT - 42, top + 24)
    ranks, ticks = sorted(set().union(*panel.lines.values())), panel.ticks()

    def x(count):
        return between(count, ranks, across, math.log)

    def y(value):
        return between(value, ticks, up, float if panel.span else math.log)

    yield label(sum(across) / 2, top + 12, panel.title, more=' font-weight="bold"')
    yield label(sum(across) / 2, up[0] + 31, "ranks")
    for tick in ticks:
        yield stroke([(end, y(tick)) for end in across], 'stroke="#ddd"')
        yield label(across[0] - 6, y(tick) + 4, panel.text(tick), "end")
    for count in ranks:
        yield label(x(count), up[0] + 16, count)
    if panel.level:
        yield stroke([(end, y(panel.level)) for end in across], LEVEL_STYLE)
    for k, line in enumerate(panel.lines.values()):
        yield stroke([(x(count), y(value)) for count, value in line.items()], style_of(k))


def draw(path, title, rows):
    """Rows of panels, which have the same lines and share a legend."""
    first = rows[0][0]
    legend = [(name, style_of(k)) for k, name in enumerate(first.lines)] + [("one rank", LEVEL_STYLE)] * bool(first.level)
    head = 40 + 18 * math.ceil(len(legend) / 5)
    height = head + PANEL_HEIGHT * len(rows)
    parts = [f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{height}" font-family="sans-serif" '
             f'font-size="12">', f'<rect width="{WIDTH}" height="{height}" fill="white"/>',
             label(WIDTH / 2, 20, title, more=' font-size="14" font-weight="bold"')]
    for k, (name, style) in enumerate(legend):
        x, y = 16 + 153 * (k % 5), 40 + 18 * (k // 5)
        parts += [stroke([(x, y), (x + 26, y)], style), label(x + 31, y + 4, name, "start")]
    for i, row in enumerate(rows):
        for j, panel in enumerate(row):
            parts += panel_parts(panel, WIDTH / len(row) * j, head + PANEL_HEIGHT * i, WIDTH / len(row))
    path.write_text("\n".join([*parts, "</svg>\n"]))
