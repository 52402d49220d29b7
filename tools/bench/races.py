"""`auto` against its peers in virtual time. The peers' results are kept in build/races."""

import os
import shutil

from tools.bench.race import report
from tools.bench.race.track import KEPT


def main(repeats):
    """The plan fixes the instances. With REUSE set, our own last results are kept too."""
    for ours in () if os.environ.get("REUSE") else ("auto", "our cma"):
        shutil.rmtree(KEPT / ours, ignore_errors=True)
    report.time_to_target()
    report.by_group()
    report.small_budgets()
    report.other_races()
    report.plot("docs/targets.png")
