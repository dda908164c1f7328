"""The ring product against the farm product."""
import math

from cluster.output import Panel, draw, table
from cluster.simulator import ETHERNET, FAST, Program
from cluster.trials import Wrong
from driver.tables import duration, figure

# A look at a message costs 100 us in SMPI unless it is told otherwise. B is broadcast as MPICH does long messages.
PROGRAM = Program("products", ["products.cpp"], flags=["-DLACUNA_WITH_CBLAS=1", "-lopenblas"],
                  settings={"smpi/test": 1e-7, "smpi/iprobe": 1e-7, "smpi/grow-injected-times": "no",
                            "smpi/bcast": "scatter_rdb_allgather"})
ORDER = 2048
RANKS = [4, 8, 16, 32, 64]
WAYS = {
    "overlap": "ring, overlapped",
    "ring": "ring, blocking",
    "held": "farm, B held, no C",
    "none": "farm, none of C",
    "quarter": "farm, 1/4 of C",
    "all": "farm, all of C",
}
# A hundredth of today's BLAS is about what a processor did in the days of 100 Mbit Ethernet.
CLUSTERS = [(FAST, 1, "hosts at full speed"), (ETHERNET, 1e-2, "hosts 1/100 as fast")]


def rehearsed(ranks):
    rates = PROGRAM.run(FAST, ranks, ["rehearse", ORDER])[0]
    if rates["wrong"]:
        raise Wrong(f"a dense product on {ranks} ranks gave a wrong result")
    return rates


def speedups(network, speed, ranks):
    rates = rehearsed(ranks)
    lines = PROGRAM.run(network, ranks, ["model", ORDER, rates["ring"] * speed, rates["farm"] * speed])
    return {line["way"]: 2 * ORDER**3 / (rates["alone"] * speed) / line["seconds"] for line in lines}


def products(plots):
    panels = []
    for network, speed, hosts in CLUSTERS:
        found = {ranks: speedups(network, speed, ranks) for ranks in RANKS}
        lines = {title: {ranks: found[ranks][way] for ranks in RANKS} for way, title in WAYS.items()}
        top = 8 * math.ceil(max(max(line.values()) for line in lines.values()) / 8)
        panels.append(Panel(f"{network.title}, {hosts}", "{:g}".format, lines, span=(0, top)))
        yield table(f"The simulated speed-up at n = {ORDER}: {panels[-1].title}.", ["Ranks", *RANKS],
                    [[title, *map(figure, line.values())] for title, line in lines.items()])
    draw(plots / "ring-farm.svg", f"Speed-up of the ring and the farm product, n = {ORDER} (simulated)", [panels])
    rates = [[kind, *(figure(rehearsed(ranks)[kind] / 1e9) for ranks in RANKS)] for kind in ("alone", "ring", "farm")]
    yield table("GFLOP/s of one core on the whole product, and on a step of each way.", ["Ranks", *RANKS], rates)
    one, four = (min(line["seconds"] for line in PROGRAM.run(FAST, ranks, ["time", ORDER], timed_at=1)) for ranks in (1, 4))
    yield f"Timed directly, the ring takes {duration(one)} on 1 rank and {duration(four)} on 4: {one / four:.2f}."
