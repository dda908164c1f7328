"""The command line."""
import argparse
import dataclasses
import importlib
import json
import os
import pkgutil
import re
import statistics
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from . import bandwidth, build, suites, workloads
from .build import Failure
from .contest import contest

SUITES = {
    module.name: importlib.import_module(f"{suites.__name__}.{module.name}")
    for module in pkgutil.iter_modules(suites.__path__)
}
CORES = [1, 2]
SIZE = "large"
ROUNDS = 7


@dataclasses.dataclass
class Run:
    """A suite on one number of cores. `own` and `peers` are the names of its entrants."""

    suite: str
    cores: int
    rounds: int
    own: list
    peers: list
    outcomes: list
    versions: list


def count(text):
    if int(text) < 1:
        raise ValueError
    return int(text)


def counts(text):
    return [count(word) for word in text.split(",")]


def words(text):
    return text.split(",")


def parse():
    parser = argparse.ArgumentParser(
        usage="%(prog)s [SUITE] [WORKLOAD ...] [options]",
        description="Runs lacuna and its peers in turn, checks every result and prints tables.",
        epilog="suites:\n" + "\n".join(f"  {name:10}{suite.__doc__}" for name, suite in SUITES.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    add = parser.add_argument
    add("names", nargs="*", metavar="WORKLOAD", help="mesh, poisson7:64, a file, 'standard', 'untuned' or 'real'")
    add("--size", choices=workloads.SIZES, help="of the model problems that are given without one")
    add("--cores", type=counts, metavar="N,...", help="the numbers of cores to run on")
    add("--rounds", type=count, metavar="N", help="the timings that each median is taken from")
    add("--only", type=words, metavar="NAME,...", help="run these entrants alone; * matches any text")
    add("--also", type=words, metavar="NAME,...", default=[], help="run these too")
    add("--list", action="store_true", help="name the suite's entrants")
    add("--json", action="store_true", help="print every timing as JSON, in place of the tables")
    add("--install-peers", action="store_true", help="install PETSc, MKL and Eigen from conda-forge first")
    stage = parser.add_mutually_exclusive_group().add_argument
    stage("--build-only", action="store_true", help="build the programs and the workloads, and time nothing")
    stage("--no-build", action="store_true", help="time the programs as they were last built")
    options = parser.parse_intermixed_args()
    options.suite = options.names.pop(0) if options.names and options.names[0] in SUITES else "product"
    return options


def choose_entrants(entrants, options):
    def matching(pattern):
        found = [entrant for entrant in entrants if fnmatchcase(entrant.name, pattern)]
        if not found:
            raise Failure(f"no entrant of {options.suite} matches '{pattern}'; see --list")
        return found

    chosen = [] if options.only else [entrant for entrant in entrants if not entrant.on_request]
    chosen += [entrant for pattern in (options.only or []) + options.also for entrant in matching(pattern)]
    with_peers = build.has_peers()
    return [entrant for entrant in entrants if entrant in chosen and (with_peers or not entrant.program.peer)]


def processor():
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else os.uname().machine


def preamble(run):
    lines = [f"{processor()}; {'; '.join(run.versions)}."]
    if not build.has_peers():
        lines.append("No peers are installed, so lacuna runs alone; --install-peers adds them.")
    timings = [result["samples"] for outcome in run.outcomes for result in outcome.results.values()]
    if run.rounds > 1 and timings:
        spread = statistics.median((high - low) / mid for low, mid, high in map(statistics.quantiles, timings))
        lines.append(f"Medians of {run.rounds} rounds, whose quartiles are typically {spread:.0%} apart.")
    return "\n".join(lines)


def remarks(run):
    return "\n".join(
        f"- {outcome.workload}: {name} {verb}: {reason}"
        for outcome in run.outcomes
        for verb, reasons in (("refused", outcome.refused), ("**FAILED**", outcome.failed))
        for name, reason in reasons.items()
    )


def markdown(run):
    title = f"## {run.suite}, {run.cores} core{'s' if run.cores > 1 else ''}"
    return "\n\n".join(filter(None, [title, preamble(run), *SUITES[run.suite].report(run), remarks(run)]))


def execute(options):
    suite = SUITES[options.suite]
    if options.list:
        print("\n".join(entrant.name + " (on request)" * entrant.on_request for entrant in suite.ENTRANTS))
        return 0
    if options.install_peers:
        build.install_peers()
    entrants = choose_entrants(suite.ENTRANTS, options)
    if hasattr(suite, "workloads"):
        cases = suite.workloads(options.names)
    else:
        cases = workloads.select(options.names, options.size or getattr(suite, "SIZE", SIZE))
    probes = getattr(suite, "BANDWIDTH", False)

    programs = {entrant.program for entrant in entrants}
    if probes:
        programs.add(bandwidth.PROGRAM)
    if not all(case.locate() for case in cases):
        programs.add(workloads.PREPARE)
    if not options.no_build:
        build.build(programs)
    for program in programs:
        if not program.path.exists():
            raise Failure(f"{program.path} is not built; run without --no-build")
    for case in cases:
        case.prepare()
    if options.build_only:
        return 0

    runs = []
    rounds = options.rounds or getattr(suite, "ROUNDS", ROUNDS)
    own, peers = ([each.name for each in entrants if each.program.peer == peer] for peer in (False, True))
    usual_cores = sorted({min(n, len(os.sched_getaffinity(0))) for n in getattr(suite, "CORES", CORES)})
    for cores in options.cores or usual_cores:
        everyone = [*entrants, bandwidth.probe(cores)] if probes else entrants
        runs.append(Run(options.suite, cores, rounds, own, peers, *contest(cases, everyone, cores, rounds)))
        if not options.json:
            print(markdown(runs[-1]), end="\n\n", flush=True)
    if options.json:
        print(json.dumps({"processor": processor(), "runs": [dataclasses.asdict(run) for run in runs]}))
    return int(any(outcome.failed for run in runs for outcome in run.outcomes))


def main():
    """Returns 0, or 1 if an entrant failed or gave a wrong result, or 2 if the benchmark could not run."""
    try:
        return execute(parse())
    except Failure as failure:
        print(f"benchmarks/run: {failure}", file=sys.stderr)
        return 2
