"""The matrices: which there are, and their copies as plain arrays under the build folder."""
import gzip
import hashlib
import json
import os
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from .build import BUILD, TOP, Failure, Program

PREPARE = Program("prepare")
CACHE = BUILD / "benchmarks/workloads"

SIZES = ["tiny", "small", "cache", "large", "huge"]
# About 100 rows, 1,000 and 30,000; far more than the cache holds; and ten times that.
SIDES = {
    "poisson7": (5, 10, 31, 128, 276),
    "diffusion7": (5, 10, 31, 128, 276),
    "convection7": (5, 10, 31, 128, 276),
    "stencil27": (5, 10, 31, 80, 172),
    "reservoir4": (3, 6, 20, 48, 103),
    "mesh": (100, 1000, 30000, 600000, 6000000),
    "reservoir4_thin": (3, 6, 20, 48, 103),
    "poisson5": (10, 32, 173, 1448, 4579),
}
STANDARD = list(SIDES)[:6]
# The rows of the large ones of harness/untuned.hpp, which have about ten million entries.
UNTUNED = {
    "rotated": 1100000,
    "layered": 1400000,
    "blocks3": 200000,
    "blocks6": 240000,
    "elasticity": 130000,
    "power_law": 900000,
    "shuffled": 600000,
    "inactive": 1500000,
}
SIDES.update({name: (100, 1000, 30000, rows, 10 * rows) for name, rows in UNTUNED.items()})
GROUPS = {"standard": STANDARD, "untuned": list(UNTUNED)}


@dataclass
class Workload:
    """A matrix, or without a `source` a case that the contestants make up themselves."""

    name: str
    source: str = ""
    facts: dict = field(default_factory=dict)
    path: Path = None

    def locate(self):
        """Names its copy after all that the copy depends on, and says whether that exists."""
        if not self.source:
            return True
        inputs = [TOP / "benchmarks/harness" / name for name in ("prepare.cpp", "untuned.hpp", "workload.hpp")]
        is_file = os.path.exists(self.source)
        inputs += [Path(self.source)] if is_file else sorted((TOP / "include/lacuna/gallery").iterdir())
        digest = hashlib.sha256(b"".join(path.read_bytes() for path in inputs)).hexdigest()[:12]
        self.path = CACHE / hashlib.sha256(self.source.encode()).hexdigest()[:12] / digest
        return self.path.with_suffix(".json").exists()

    def prepare(self):
        if not self.source:
            return
        if not self.locate():
            self.path.parent.mkdir(parents=True, exist_ok=True)
            for stale in self.path.parent.iterdir():
                stale.unlink()
            done = subprocess.run([PREPARE.path, self.source, self.path], capture_output=True, text=True)
            if done.returncode != 0:
                raise Failure(f"cannot prepare {self.name}: {done.stderr.strip()}")
            self.path.with_suffix(".json").write_text(done.stdout)
        self.facts = json.loads(self.path.with_suffix(".json").read_text())


def is_real_and_sparse(path):
    with (gzip.open if path.suffix == ".gz" else open)(path, "rb") as file:
        banner = file.readline().lower()
    return b"coordinate" in banner and b"complex" not in banner


def from_file(path):
    return Workload(path.name.removesuffix(".gz").removesuffix(".mtx"), str(path.resolve()))


def real_matrices():
    folder = os.environ.get("LACUNA_MATRICES")
    if not folder:
        raise Failure("set LACUNA_MATRICES to a folder of Matrix Market files")
    files = sorted(path for pattern in ("*.mtx", "*.mtx.gz") for path in Path(folder).glob(pattern))
    return [from_file(path) for path in files if is_real_and_sparse(path)]


def named(name, size):
    """The workloads that a word on the command line stands for."""
    if name in GROUPS:
        return [each for problem in GROUPS[name] for each in named(problem, size)]
    if name == "real":
        return real_matrices()
    if os.path.isfile(name):
        return [from_file(Path(name))]
    problem = name.removeprefix("gallery:")
    if problem in SIDES:
        problem += f":{SIDES[problem][SIZES.index(size)]}"
    if ":" in problem:
        return [Workload(problem, problem)]
    found = [each for each in real_matrices() if each.name == name] if "LACUNA_MATRICES" in os.environ else []
    if not found:
        raise Failure(f"'{name}' is not a file, a matrix in LACUNA_MATRICES or one of {', '.join(SIDES)}")
    return found


def select(names, size):
    return [each for name in names or ["standard"] for each in named(name, size)]


def orders(letter, names):
    """Cases that the contestants make up themselves from one number, the fact "order"."""
    for name in map(str, names):
        if not name.isdecimal() or int(name) < 2:
            raise Failure(f"'{name}' is not a value of {letter}, such as 512")
    return [Workload(f"{letter} = {name}", facts={"order": int(name)}) for name in names]


def symmetric(facts):
    return facts["symmetric"]


def blocked(facts):
    return facts["block"] > 1
