"""What each call costs: for every strategy, kind of parameter and interface, small and large."""

import tempfile
from contextlib import chdir
from pathlib import Path

from tools.bench.sweep import interfaces, searches


def main(quick):
    searches.strategies(quick)
    searches.kinds(quick)
    # In the working folder, since the temporary one may be in memory, where a sync is free.
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder, chdir(folder):
        interfaces.loops(quick)
        interfaces.whole_studies(quick)
