"""Keep studies of the current format for later versions to open: python -m tools.trust.stored

Run it once for each new format. The archives of earlier ones are never made again.
"""

import json
import multiprocessing
import os
import tempfile
import zipfile
from contextlib import chdir
from pathlib import Path

import numpy as np

import evostream as evo
from evostream.basics import checks
from evostream.core.codec import FORMAT
from evostream.fuzzy import System, Variable

FOLDER = Path(__file__).resolve().parents[2] / "tests/storage/stored"
NUMBERS = {"x": evo.Float(0.1, 9, log=True), "n": evo.Int(0, 9), "v": evo.Vector(2, -1, 1)}
MIXED = NUMBERS | {"c": evo.Categorical(["a", None])}
ORDERS = {"b": evo.Bits((2, 3)), "p": evo.Permutation(5)}
TWO = {"direction": {"a": "minimize", "b": "maximize"}}
SYSTEM = System(
    [Variable("e", -1, 1, ["low", "high"])],
    [Variable("u", -1, 1, {"down": -1, "up": 1})],
    ["if e is low then u is down", "if e is high then u is up"],
)
STUDIES = {
    **{name: (MIXED, {"strategy": name}) for name in ("es", "ep", "pso", "cma", "de", "sa")},
    **{name: (MIXED, {"strategy": name}) for name in ("clonal", "islands", "memetic", "gas-es")},
    **{name: (MIXED | ORDERS, {"strategy": name}) for name in ("ga", "aco")},
    "gp-cma": (MIXED, {"constraints": "x + n <= 15"}),
    "noisy": (MIXED, {"noisy": True}),
    "chc": (MIXED, {"strategy": {"name": "chc", "population": 8}}),
    "rbf-emoa": (MIXED, TWO),
    "nsga2": (ORDERS, TWO),
    "ils": ({"p": evo.Permutation(9, np.abs(np.arange(9)[:, None] - np.arange(9)))}, {}),
    "live": (NUMBERS, {"strategy": "live", "start": {"x": 1, "n": 5, "v": [0, 0]}}),
    "gp": (
        {"f": evo.Program(size=9, defined=1), "m": evo.Machine(states=2)},
        {"strategy": evo.strategies.GP(8)},
    ),
    "gnarl": ({"w": evo.Network(1, 1, 2, evolve="units"), "s": evo.Fuzzy(SYSTEM)}, {}),
}


def work(study, count):
    several = isinstance(study.info()["direction"], dict)
    for _ in range(count):
        trial = study.ask()
        text = json.dumps(checks.plain(trial.params))
        cost = sum(map(int, filter(str.isdigit, text))) / 7
        study.tell(trial, [cost, len(text)] if several else cost, constraints=[cost - 60])


def contents(study):
    """All that a user can read of its history."""
    names = (
        "id",
        "params",
        "state",
        "value",
        "constraints",
        "applied",
        "metrics",
        "reason",
        "worker",
    )
    trials = [[getattr(trial, name) for name in names] for trial in study.trials()]
    events = [[event.seq, event.type, event.time] for event in study.events()]
    return checks.plain(
        {"trials": trials, "events": events, "front": [t.id for t in study.pareto_front]}
    )


def _make(name):
    space, keywords = STUDIES[name]
    with evo.Study(space, path=f"{name}.evo", seed=1, **keywords) as study:
        work(study, 9)
        study.fail(study.ask(), "stuck")
        study.retract(2)
        study.edit(budget=1000, space={"n": evo.Int(0, 12)} if name == "cma" else None)
        work(study, 60)
    study = evo.Study.open(f"{name}.evo")
    work(study, 3)
    study.ask(worker="rig")
    Path(f"{name}.snapshot").write_bytes(study.snapshot())
    Path(f"{name}.json").write_text(json.dumps(contents(study)))
    os._exit(0)  # as in a crash, so that opening has a log to replay


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    target = FOLDER / f"format-{FORMAT}.zip"
    with (
        tempfile.TemporaryDirectory() as folder,
        chdir(folder),
        zipfile.ZipFile(target, "x", zipfile.ZIP_LZMA) as archive,
    ):
        for name in STUDIES:
            (process := multiprocessing.Process(target=_make, args=(name,))).start()
            process.join()
            for suffix in ("evo", "evo-wal", "snapshot", "json"):
                archive.write(f"{name}.{suffix}")
