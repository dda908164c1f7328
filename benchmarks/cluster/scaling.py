"""How CG scales under the default policies."""
from cluster.output import Panel, draw, table
from cluster.simulator import ETHERNET, FAST
from cluster.trials import Trial
from driver.tables import duration, percent, size

FORMATS = ["csr", "automatic"]
WEAK_RANKS = [1, 4, 16, 64, 256]

WAYS = {
    "strips (the defaults)": {},
    "strips, `allgather`": {"policy": "allgather"},
    "strips, `broadcast`": {"policy": "broadcast"},
    "strips, ghosts in `float`": {"policy": "narrow"},
    "strips, direct sums": {"reduction": "direct"},
    "tiles": {"problem": "tiles"},
    "tiles, ghosts in `float`, direct sums": {"problem": "tiles", "policy": "narrow", "reduction": "direct"},
}


def speedup(_plots):
    def seconds(trial):
        return [trial.modelled(ETHERNET, 0.1)[0]["cg"], trial.timed(ETHERNET, 0.1)["cg"]]

    alone = {name: seconds(Trial("grid", 1, format=name)) for name in FORMATS}
    rows = [["an iteration on 1 rank", *(duration(each) for name in FORMATS for each in alone[name])]]
    for way, choices in WAYS.items():
        rows.append([way])
        for name in FORMATS:
            eight = seconds(Trial(**{"problem": "grid", "ranks": 8, "format": name, **choices}))
            rows[-1] += [f"{one / many:.2f}" for one, many in zip(alone[name], eight)]
    yield table(f"The simulated speed-up of CG on 8 ranks: grid, {ETHERNET.title}, hosts a tenth as fast.",
                ["", *(title for name in FORMATS for title in (f"`{name}`", "timed directly"))], rows)


def weak(plots):
    speeds = {"Hosts a tenth as fast": 0.1, "Hosts at full speed": 1}
    panels = [Panel(title, percent, span=(0.6, 1)) for title in speeds]
    memory = Panel("Heap of a rank during CG", "{:g} MB".format, span=(0, 40))
    times, heaps = [], []
    for problem in "column", "cubes":
        for name in FORMATS:
            trials = [Trial(problem, ranks, format=name) for ranks in WEAK_RANKS]
            results = {trial.ranks: trial.modelled(FAST, *speeds.values()) for trial in trials}
            label = f"{problem}, {name}"
            for k, panel in enumerate(panels):
                panel.lines[label] = {ranks: results[1][k]["cg"] / each[k]["cg"] for ranks, each in results.items()}
            memory.lines[label] = {ranks: each[0]["solve_heap"] / 1e6 for ranks, each in results.items()}
            one, many = (trial.timed(FAST, 0.1)["cg"] for trial in (trials[0], trials[-1]))
            times.append([f"{problem}, `{name}`", duration(results[1][1]["cg"]),
                          *(f"{panel.lines[label][WEAK_RANKS[-1]]:.1%}" for panel in panels), percent(one / many)])
            for stage, key in ("set-up, peak", "setup_heap"), ("matrix", "matrix_heap"), ("CG, peak", "solve_heap"):
                heaps.append([f"{problem}, `{name}`: {stage}", *(size(each[0][key]) for each in results.values())])
    draw(plots / "cluster-weak.svg", f"Efficiency of CG, 64³ rows per rank, {FAST.title} (simulated)",
         [[*panels, memory]])
    yield table(f"The simulated efficiency of CG on {WEAK_RANKS[-1]} ranks: 64³ rows per rank, {FAST.title}.",
                ["", "Iteration on 1 rank, full speed", *speeds, "A tenth, timed directly"], times)
    yield table("The largest heap of any rank, without its input.", ["Ranks", *WEAK_RANKS], heaps)
