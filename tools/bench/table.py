"""Markdown tables, printed a row at a time."""

import numpy as np


def header(title, *columns):
    print(f"\n### {title}\n")
    row(*columns)
    row(*["---"] * len(columns))


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def figure(value):
    return (
        f"{value:,.0f}"
        if value >= 100
        else f"{value:.{2 if value < 1 else 1}f}"
        if value >= 0.01
        else f"{value:.2g}"
    )


def median(values):
    return figure(np.median(values))


def spread(values, show=figure):
    """The median, and the quartiles."""
    low, middle, high = map(show, np.percentile(values, [25, 50, 75]))
    return f"{middle} ({low}–{high})"


def verdict(ratio, goal):
    return f"{goal}, {'met' if ratio >= goal else '**missed**'}" if goal else ""


def ratios(above, below):
    """Round by round, so that a change in the machine's speed cancels."""
    return spread(np.divide(above, below), lambda x: f"{x:.2f}" if x < 3 else figure(x))
