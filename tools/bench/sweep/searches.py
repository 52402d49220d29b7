"""Every strategy at every size, and every kind of parameter, in memory."""

import zlib

import numpy as np

import evostream as evo
from evostream.strategies import registry
from tools.bench import table
from tools.bench.fuzzy import seven_by_seven
from tools.bench.stopwatch import ripples, singly

SIZES, OUT = (2, 10, 100, 1000, 10_000), (1, 256)
COLUMNS = [f"{d:,}" + f", {out} out" * (out > 1) for out in OUT for d in SIZES]
NETWORK = ("gnarl", "epnet", "g-prop")


def named(parameter):
    return lambda d: {f"x{k}": parameter for k in range(d)}


def _tour(d):
    cities = np.random.default_rng(d).random((d, 2))
    return {"x": evo.Permutation(d, np.linalg.norm(cities[:, None] - cities, axis=2))}


def _network(d, evolve=()):
    inputs = max(int(d**0.5), 1)
    return {"x": evo.Network(inputs, 1, max(d // (inputs + 2), 1), evolve=evolve)}


KINDS = {  # a space of about so many values, and the sizes that it can have
    "Float": (named(evo.Float(1e-3, 5, log=True)), SIZES),
    "Int": (named(evo.Int(-500, 500)), SIZES),
    "Categorical": (named(evo.Categorical(range(6))), SIZES[1:]),
    "Vector": (lambda d: {"x": evo.Vector(d, -5, 5)}, SIZES),
    "Bits": (lambda d: {"x": evo.Bits(d + 10)}, SIZES[1:]),
    "Permutation": (lambda d: {"x": evo.Permutation(d)}, SIZES[1:]),
    "Permutation, as a tour": (_tour, SIZES[1:-1]),
    "Network": (_network, SIZES[1:]),
    "Network, with its shape": (lambda d: _network(d, ["links", "units"]), SIZES[1:]),
    "Program": (lambda d: {"x": evo.Program(3, size=d)}, SIZES[1:-1]),
    "Machine": (lambda d: {"x": evo.Machine(5, 2, max(d // 10, 2))}, SIZES[1:-1]),
    "Fuzzy": (lambda d: {"x": evo.Fuzzy(seven_by_seven(True))}, (100,)),
}


def cost(params):
    first = next(iter(params.values()))
    if hasattr(first, "as_plain"):
        return zlib.crc32(repr(first.as_plain()).encode()) / 2**32
    return ripples(list(params.values()))


def _cell(space, strategy, out, seconds):
    several = strategy not in ("auto", "ga", "random", "islands")
    several = several and registry.kind(strategy).several_objectives
    keywords = {"direction": ["minimize"] * (1 + several)}
    if strategy == "live":
        keywords["start"] = {"x": np.zeros(space["x"].size)}
    try:
        study = evo.Study(space, strategy=strategy, seed=1, **keywords)
    except evo.Invalid:
        return ""
    if strategy == "live" and out > 1:
        return ""
    return singly(study, (lambda p: [p["x"][0], cost(p)]) if several else cost, out, seconds)


def _row(label, strategy, make, sizes, quick):
    _cell(make(sizes[0]), strategy, 1, 0.002)  # so that no import is timed
    sizes = [d for d in sizes if d == 100 or not quick]
    spaces = {d: make(d) for d in sizes}
    cells = [
        _cell(spaces[d], strategy, out, 0.02 if quick else 0.1) if d in sizes else ""
        for out in OUT
        for d in SIZES
    ]
    table.row(*label, *cells)


def strategies(quick):
    table.header("Each strategy", "Strategy", *COLUMNS)
    for name in evo.strategies.names()[: 11 if quick else None]:
        kind = {"gp": "Program"} | dict.fromkeys(NETWORK, "Network, with its shape")
        _row([f"`{name}`"], name, *KINDS[kind.get(name, "Vector")], quick)


def kinds(quick):
    table.header("Each kind of parameter", "Kind", "Strategy", *COLUMNS)
    for kind, (make, sizes) in KINDS.items():
        for strategy in ("ga",) if quick else ("auto", "ga"):
            _row([kind, f"`{strategy}`"], strategy, make, sizes, quick)
