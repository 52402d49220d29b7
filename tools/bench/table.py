"""Markdown tables, printed a row at a time and kept for the docs."""

import numpy as np

MADE = {}
"""The lines of each table so far, by its title."""


def header(title, *columns):
    print(f"\n### {title}\n")
    MADE[title] = []
    row(*columns)
    row(*["---"] * len(columns))


def line(*cells):
    return f"| {' | '.join(map(str, cells))} |"


def row(*cells):
    MADE[next(reversed(MADE))].append(line(*cells))
    print(line(*cells), flush=True)


def figure(value):
    if value >= 100:
        return f"{value:,.0f}"
    return f"{value:.{2 if value < 1 else 1}f}" if value >= 0.01 else f"{value:.2g}"


def ratio(value):
    return f"{value:.2f}" if value < 3 else figure(value)


def median(values):
    return figure(np.median(values))


def spread(values, show=figure):
    """The median, and the quartiles."""
    low, middle, high = map(show, np.percentile(values, [25, 50, 75]))
    return f"{middle} ({low}–{high})"


def ratios(above, below):
    """Round by round, so that a change in the machine's speed cancels."""
    return spread(np.divide(above, below), ratio)


def interval(statistic, samples):
    """Its value, and that as text with a 90% interval from resampling the rows of `samples`."""
    samples = np.asarray(samples)
    picks = np.random.default_rng(0).integers(len(samples), size=(1000, len(samples)))
    low, high = np.percentile([statistic(samples[rows]) for rows in picks], [5, 95])
    value = statistic(samples)
    return value, f"{ratio(value)} ({ratio(low)}–{ratio(high)})"


def outcome(met):
    return "met" if met else "**missed**"


def verdict(value, goal):
    return f"{goal}, {outcome(value >= goal)}" if goal else ""


def ceiling(values, most):
    return f"{most} at most, {outcome(np.median(values) <= most)}"
