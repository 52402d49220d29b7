"""Reruns the comparison, and writes its tables and plot into docs/. Use an idle machine."""

import argparse
import os
import time
from importlib import import_module

SUITES = (
    *("races", "realtime", "objectives", "constraints", "tours", "formulas", "structures", "live"),
    *("cost", "served", "fuzzy", "footprint", "reach", "watching", "sweep", "search", "choosing"),
)

parser = argparse.ArgumentParser(prog="python3 tools/dev.py bench", description=__doc__)
parser.add_argument(
    "suites", nargs="*", metavar="SUITE", help=f"of {', '.join(SUITES)}; default all"
)
parser.add_argument(
    "--quick", action="store_true", help="a few problems and seeds of each, printed but not written"
)

if __name__ == "__main__":
    args = parser.parse_args()
    if unknown := set(args.suites) - set(SUITES):
        parser.error(f"unknown suite {unknown.pop()}")
    # Before numpy is imported, and for child processes too. An installed package has its bytecode.
    os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1", MKL_NUM_THREADS="1")
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    from tools.bench import pages, table

    for suite in args.suites or SUITES:
        began = time.monotonic()
        import_module(f"tools.bench.{suite}").main(args.quick)
        print(f"\n{suite} took {time.monotonic() - began:.0f} s")
        if not args.quick:
            pages.publish(table.MADE)
        table.MADE.clear()
