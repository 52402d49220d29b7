"""The tables and the plot of the races."""

import numpy as np

from tools.bench import table
from tools.bench.race import plan
from tools.bench.race.problems import GROUPS, TUNED_ON
from tools.bench.race.track import Race, kept, log_ratios, times


def _estimate(logs):
    """The geometric mean over all targets, with a 90% interval from resampling the problems."""
    sums, counts = np.array([(np.sum(row), len(row)) for row in logs]).T
    if not counts.sum():
        return 1.0, "no target reached"
    picks = np.random.default_rng(0).integers(len(logs), size=(2000, len(logs)))
    low, high = np.exp(np.percentile(sums[picks].sum(1) / counts[picks].sum(1).clip(1), [5, 95]))
    mean = np.exp(sums.sum() / counts.sum())
    return mean, f"{mean:.2f} ({low:.1f}–{high:.1f})"


def sooner(peer, races):
    return _estimate([log_ratios(kept(peer, race), kept("auto", race), race) for race in races])


def reached(name, races):
    return np.mean([np.isfinite(times(kept(name, race), race)) for race in races])


def time_to_target():
    columns = "Workers", "Peer", "All", "Goal", "Held-out functions"
    table.header("Times sooner to a target", *columns, *(f"d = {d}" for d in plan.INSTANCES))
    for workers, peers in plan.PEERS.items():
        races = plan.main_races(workers)
        for peer in (*peers, "our cma"):
            ratio, shown = sooner(peer, races)
            table.row(
                workers,
                peer,
                shown,
                table.verdict(ratio, 2 if workers == 1 else 5) if peer in peers else "",
                sooner(peer, [race for race in races if race.function not in TUNED_ON])[1],
                *(f"{sooner(peer, plan.main_races(workers, [d]))[0]:.1f}" for d in plan.INSTANCES),
            )


def by_group():
    table.header("By function group: targets reached, and times sooner", "Workers", "Who", *GROUPS)
    for workers, peers in plan.PEERS.items():
        groups = [[r for r in plan.main_races(workers) if r.function in g] for g in GROUPS.values()]
        table.row(workers, "`auto`", *(f"{reached('auto', races):.0%}" for races in groups))
        for peer in (*peers, "our cma"):
            cells = []
            for races in groups:
                share = reached(peer, races)
                mark = "**" * bool(share > reached("auto", races))
                cells.append(f"{mark}{share:.0%}{mark}, {sooner(peer, races)[0]:.1f}")
            table.row(workers, peer, *cells)


def small_budgets():
    """Where we never get there, that counts as 600 trials."""
    title = "Small budgets: times fewer trials to what the peer reaches in 100"
    table.header(
        title,
        "Peer",
        "Against its 100",
        "Goal",
        "Against when it got there",
        "Ours better at 30",
        "at 100",
    )

    def best(result, trials):
        return [(count, gap) for _, count, gap in result["trace"] if count <= trials][-1]

    for peer, goal in (("TPE", 2), ("GPSampler", 1)):
        rows = []
        for race in plan.short_races(1, 100, (2, 5, 10)):
            theirs, ours = kept(peer, race), kept("auto", race._replace(trials=300 * race.d))
            when, gap = best(theirs, 100)
            needed = min(next((n for _, n, g in ours["trace"] if g <= max(gap, 1e-6)), 600), 600)
            wins = [best(ours, n)[1] <= max(best(theirs, n)[1], 1e-6) for n in (30, 100)]
            rows.append([np.log(100 / needed), np.log(when / needed), *wins])
        rows = np.array(rows)
        ratio, shown = _estimate(rows[:, :1])
        shares = (f"{share:.0%}" for share in rows[:, 2:].mean(axis=0))
        table.row(peer, shown, table.verdict(ratio, goal), _estimate(rows[:, 1:2])[1], *shares)


def other_races():
    table.header(
        "Other races", "Race", "Peer", "Times sooner", "Goal", "Targets: ours", "the peer's"
    )

    def row(title, peer, races, goal=None):
        ratio, shown = sooner(peer, races)
        shares = (f"{reached(name, races):.0%}" for name in ("auto", peer))
        table.row(title, peer, shown, table.verdict(ratio, goal), *shares)

    for workers in (8, 32):
        for peer in (*plan.PEERS[workers], "Optuna's CMA-ES, through Optuna", "TPE"):
            row(
                f"200 trials, {workers} workers",
                peer,
                plan.short_races(workers, 200, (2, 5, 10)),
                2,
            )
        row(
            f"200 trials, {workers} workers, d = 5",
            "GPSampler",
            plan.short_races(workers, 200, (5,)),
            2,
        )
    for suite, title in (
        ("mixed", "Integers and categories"),
        ("flaky", "The same, noisy and crashing"),
    ):
        for peer in plan.MIXED_PEERS:
            row(title, peer, plan.mixed_races(suite), 2)
    for workers in (8, 32):
        row(f"{workers} workers", "Optuna's CMA-ES, no restarts", plan.main_races(workers))
    row("1 worker, d = 2 and 5", "COBYQA", plan.main_races(1, (2, 5)))
    row("1 worker, d = 5", "NGOpt", [Race("bbob", f, 5, 11, 1, 1500) for f in plan.FUNCTIONS])


def plot(file):
    import matplotlib

    matplotlib.use("Agg")
    from matplotlib import pyplot

    colours = {
        "auto": "#000000",
        "our cma": "#999999",
        "pycma": "#009e73",
        "Optuna's CMA-ES": "#0072b2",
    }
    figure, panels = pyplot.subplots(1, 3, figsize=(12, 3.8), sharey=True, layout="constrained")
    for panel, (workers, peers) in zip(panels, plan.PEERS.items()):
        races, mean_run = plan.main_races(workers), Race("", 0, 0, 0, 1, 1).horizon
        for name in ("auto", *peers, "our cma"):
            hits = np.concatenate(
                [times(kept(name, race), race) / mean_run / race.d for race in races]
            )
            grid = np.geomspace(1 / workers, plan.PER_DIMENSION[workers] / workers, 200)
            style = {
                "color": colours.get(name, "#d55e00"),
                "linewidth": 2.4 if name == "auto" else 1.4,
            }
            panel.semilogx(grid, 100 * (hits[:, None] <= grid).mean(axis=0), label=name, **style)
        panel.set(
            title=f"{workers} worker{'s' * (workers > 1)}",
            xlabel="time, in mean trial times per dimension",
        )
        panel.grid(alpha=0.25)
        panel.legend(frameon=False, loc="upper left")
    panels[0].set(ylabel="targets reached, %", ylim=(0, None))
    figure.savefig(file, dpi=110)
