"""Matrix Market files and products in plain Python, to check the command against."""

import gzip
import math
from collections import defaultdict, namedtuple

Matrix = namedtuple("Matrix", "rows cols entries")  # entries maps (row, column), from 0, to a value

MIRRORS = {"symmetric": lambda v: v, "skew-symmetric": lambda v: -v, "hermitian": lambda v: v.conjugate()}


def parse(text):
    """The layout of a Matrix Market text, and its matrix."""
    banner, *lines = text.splitlines()
    layout, field, symmetry = banner.lower().split()[2:]
    size, *records = [line.split() for line in lines if line.strip() and not line.startswith("%")]
    rows, cols = int(size[0]), int(size[1])
    assert len(records) == (rows * cols if layout == "array" else int(size[2]))
    entries = defaultdict(int)
    for k, words in enumerate(records):
        if layout == "array":
            j, i = divmod(k, rows)
        else:
            i, j, words = int(words[0]) - 1, int(words[1]) - 1, words[2:]
        value = 1 if field == "pattern" else (complex if field == "complex" else float)(*map(float, words))
        entries[i, j] += value
        if i != j and symmetry != "general":
            entries[j, i] += MIRRORS[symmetry](value)
    return layout, Matrix(rows, cols, dict(entries))


def read(path):
    with (gzip.open if str(path).endswith(".gz") else open)(path, "rt", encoding="utf-8") as file:
        return parse(file.read())[1]


def text_of(a, layout):
    is_complex = any(isinstance(v, complex) for v in a.entries.values())
    number = (lambda v: f"{v.real!r} {v.imag!r}") if is_complex else repr
    lines = [f"%%MatrixMarket matrix {layout} {'complex' if is_complex else 'real'} general"]
    if layout == "array":
        lines.append(f"{a.rows} {a.cols}")
        lines += [number(a.entries.get((i, j), 0)) for j in range(a.cols) for i in range(a.rows)]
    else:
        lines.append(f"{a.rows} {a.cols} {len(a.entries)}")
        lines += [f"{i + 1} {j + 1} {number(v)}" for (i, j), v in a.entries.items()]
    return "\n".join(lines) + "\n"


def dense(rows):
    entries = {(i, j): v for i, row in enumerate(rows) for j, v in enumerate(row)}
    return Matrix(len(rows), len(rows[0]), entries)


def column(values):
    return dense([[v] for v in values])


def product(a, b):
    by_row = defaultdict(list)
    for (k, j), value in b.entries.items():
        by_row[k].append((j, value))
    sums = defaultdict(int)
    for (i, k), factor in a.entries.items():
        for j, value in by_row[k]:
            sums[i, j] += factor * value
    return Matrix(a.rows, b.cols, dict(sums))


def default_rhs(a):
    return product(a, column([1 + math.sin(i) / 2 for i in range(a.cols)]))


def relative_residual(a, x, b):
    image = product(a, x).entries
    residual = [abs(b.entries.get((i, 0), 0) - image.get((i, 0), 0)) for i in range(a.rows)]
    return math.hypot(*residual) / math.hypot(*map(abs, b.entries.values()))


def grid(side, diagonal=4, lower=-1, upper=-1):
    """A 5-point stencil on a square."""
    entries = {}
    for i in range(side * side):
        entries[i, i] = diagonal
        for j in [i - 1] * (i % side > 0) + [i - side] * (i >= side):
            entries[i, j], entries[j, i] = lower, upper
    return Matrix(side * side, side * side, entries)
