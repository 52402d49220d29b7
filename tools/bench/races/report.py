"""The tables and the plot of the races."""

import numpy as np

from tools.bench import table
from tools.bench.races.plan import MIXED_PEERS, PEERS, PER_DIMENSION
from tools.bench.races.problems import GROUPS, TUNED_ON
from tools.bench.races.track import Race, log_ratios, results, times


def _estimate(logs):
    """The geometric mean over all targets, with its interval from resampling the problems."""
    sums = np.array([(np.sum(row), len(row)) for row in logs])
    return table.interval(lambda rows: np.exp(rows[:, 0].sum() / max(rows[:, 1].sum(), 1)), sums)


def sooner(peer, races):
    return _estimate(list(map(log_ratios, results(peer, races), results("auto", races), races)))


def reached(name, races):
    """For each race, the share of its targets."""
    return np.isfinite(list(map(times, results(name, races), races))).mean(axis=1)


def time_to_target(plan):
    sizes = [f"d = {d}" for d in plan.instances]
    table.header("Time to a target", "Workers", "Peer", "All", "Held out", *sizes, "Goal")
    for workers, peers in PEERS.items():
        races = plan.main(workers)
        for peer in (*peers, "our cma"):
            ratio, shown = sooner(peer, races)
            table.row(
                workers,
                peer,
                shown,
                sooner(peer, [race for race in races if race.function not in TUNED_ON])[1],
                *(f"{sooner(peer, plan.main(workers, [d]))[0]:.1f}" for d in plan.instances),
                table.verdict(ratio, 2 if workers == 1 else 5) if peer in peers else "",
            )


def by_group(plan):
    table.header("By function group", "Workers", "Who", *GROUPS, "Ours over theirs", "Goal")
    for workers, peers in PEERS.items():
        races = plan.main(workers)
        groups = [[race for race in races if race.function in each] for each in GROUPS.values()]
        ours = np.array([reached("auto", group).mean() for group in groups])
        table.row(workers, "`auto`", *(f"{share:.0%}" for share in ours), "", "")
        for peer in (*peers, "our cma"):
            theirs = np.array([reached(peer, group).mean() for group in groups])
            cells = [f"{s:.0%}, {sooner(peer, group)[0]:.1f}" for s, group in zip(theirs, groups)]
            both = np.column_stack((reached("auto", races), reached(peer, races)))
            more = table.interval(lambda rows: rows[:, 0].sum() / max(rows[:, 1].sum(), 0.1), both)
            met = table.outcome((ours >= theirs - 1e-9).all()) if peer in peers else ""
            table.row(workers, peer, *cells, more[1], met)


def small_budgets(plan):
    """Where we never get there, that counts as 600 trials."""
    columns = "Against its 100", "Against when it got there", "Ours better at 30", "at 100"
    table.header("Small budgets", "Peer", *columns, "Goal")

    def best(result, trials):
        return [(count, gap) for _, count, gap in result["trace"] if count <= trials][-1]

    races = plan.short(1, 100, (2, 5, 10))
    longer = results("auto", [race._replace(trials=300 * race.d) for race in races])
    for peer, goal in (("TPE", 2), ("GPSampler", 1)):
        if peer in plan.left_out:
            continue
        rows = []
        for theirs, ours in zip(results(peer, races), longer):
            when, gap = best(theirs, 100)
            needed = min(next((n for _, n, g in ours["trace"] if g <= max(gap, 1e-6)), 600), 600)
            wins = [best(ours, n)[1] <= max(best(theirs, n)[1], 1e-6) for n in (30, 100)]
            rows.append([np.log(100 / needed), np.log(when / needed), *wins])
        rows = np.array(rows)
        ratio, shown = _estimate(rows[:, :1])
        shares = (f"{share:.0%}" for share in rows[:, 2:].mean(axis=0))
        table.row(peer, shown, _estimate(rows[:, 1:2])[1], *shares, table.verdict(ratio, goal))


def other_races(plan):
    columns = "Race", "Peer", "Times sooner", "Targets: ours", "the peer's", "Goal"
    table.header("Other races", *columns)

    def row(title, peer, races, goal=None):
        if peer not in plan.left_out:
            ratio, shown = sooner(peer, races)
            shares = (f"{reached(name, races).mean():.0%}" for name in ("auto", peer))
            table.row(title, peer, shown, *shares, table.verdict(ratio, goal))

    for workers in (8, 32):
        title = f"200 trials, {workers} workers"
        for peer in (*PEERS[workers], "Optuna's CMA-ES, through Optuna", "TPE"):
            row(title, peer, plan.short(workers, 200, (2, 5, 10)), 2)
        row(f"{title}, d = 5", "GPSampler", plan.short(workers, 200, (5,)), 2)
    titles = {"mixed": "Integers and categories", "flaky": "The same, noisy and crashing"}
    for suite, title in titles.items():
        for peer in MIXED_PEERS:
            row(title, peer, plan.short(1, 600, (6,), suite), 2)
    for workers in (8, 32):
        row(f"{workers} workers", "Optuna's CMA-ES, no restarts", plan.main(workers))
    row("1 worker, d = 2 and 5", "COBYQA", plan.main(1, (2, 5)))
    row("1 worker, d = 5", "NGOpt", plan.short(1, 1500, (5,)))


def plot(plan, file):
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
    for panel, (workers, peers) in zip(panels, PEERS.items()):
        races, mean_run = plan.main(workers), Race("", 0, 0, 0, 1, 1).horizon
        for name in ("auto", *peers, "our cma"):
            hits = np.concatenate(
                [
                    times(run, race) / mean_run / race.d
                    for run, race in zip(results(name, races), races)
                ]
            )
            grid = np.geomspace(1 / workers, PER_DIMENSION[workers] / workers, 200)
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
