"""The command line of the cluster study."""
import argparse
import sys
from pathlib import Path

from cluster import policies, products, scaling, trials
from cluster.simulator import WORK
from driver.build import TOP, Failure

# A study takes the folder for its plots and yields pieces of Markdown. It runs the program beside it.
STUDIES = {
    "links": (trials.PROGRAM, trials.links),
    "speedup": (trials.PROGRAM, scaling.speedup),
    "weak": (trials.PROGRAM, scaling.weak),
    "grid": (trials.PROGRAM, policies.grid),
    "scattered": (trials.PROGRAM, policies.scattered),
    "reductions": (trials.PROGRAM, policies.reductions),
    "products": (products.PROGRAM, products.products),
}


def main():
    parser = argparse.ArgumentParser(description="Simulates lacuna on clusters with SimGrid.")
    parser.add_argument("studies", nargs="*", metavar="STUDY", help=f"{', '.join(STUDIES)}; all by default")
    parser.add_argument("--plots", type=Path, default=TOP / "docs", help="the folder for the plots; docs/ by default")
    parser.add_argument("--resume", action="store_true", help="keep the last run's programs and results")
    options = parser.parse_args()
    for name in set(options.studies) - set(STUDIES):
        parser.error(f"there is no study called {name}")
    chosen = [STUDIES[name] for name in options.studies or STUDIES]
    try:
        for program in dict.fromkeys(program for program, _ in chosen):
            program.resume() if options.resume else program.build()
        options.plots.mkdir(parents=True, exist_ok=True)
        with open(WORK / "tables.md", "w") as kept:
            for _, study in chosen:
                for text in study(options.plots):
                    for out in sys.stdout, kept:
                        print(text, end="\n\n", file=out, flush=True)
    except Failure as failure:
        print(f"benchmarks/cluster/run: {failure}", file=sys.stderr)
        return 1 if isinstance(failure, trials.Wrong) else 2
    return 0
