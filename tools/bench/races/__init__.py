"""Races in virtual time: how soon each optimizer reaches a target with uneven workers."""

import os
import shutil

from tools.bench import pages
from tools.bench.races import plan, report, track


def main(quick):
    """Peers' results are kept in build/races. With REUSE set, so are our own last ones."""
    for ours in () if os.environ.get("REUSE") else ("auto", "our cma"):
        shutil.rmtree(track.KEPT / ours, ignore_errors=True)
    races = plan.QUICK if quick else plan.FULL
    report.time_to_target(races)
    report.by_group(races)
    report.small_budgets(races)
    report.other_races(races)
    report.plot(races, (track.KEPT if quick else pages.DOCS) / "targets.png")
