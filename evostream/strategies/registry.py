"""Strategies by name."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from importlib import import_module
from typing import Any, TypeVar

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.strategies.base import Problem, Strategy

S = TypeVar("S", bound=type[Strategy])

BUILT_IN = {
    "auto": "auto.Auto",
    "ga": "ga.GA",
    "es": "es.ES",
    "ep": "ep.EP",
    "pso": "pso.PSO",
    "aco": "aco.ACO",
    "cma": "cma.CMA",
    "de": "de.DE",
    "random": "random.Random",
    "live": "live.Live",
    "nsga2": "pareto.elitist.NSGA2",
    "spea2": "pareto.elitist.SPEA2",
    "pesa": "pareto.elitist.PESA",
    "paes": "pareto.elitist.PAES",
    "npga": "pareto.early.NPGA",
    "vega": "pareto.early.VEGA",
    "elsa": "pareto.early.ELSA",
    "mopso": "pareto.mopso.MOPSO",
    "weighted": "pareto.scalar.Weighted",
    "lexicographic": "pareto.scalar.Lexicographic",
    "penalty": "constraints.penalties.Penalty",
    "rejection": "constraints.penalties.Rejection",
    "crowding": "niches.spread.Crowding",
    "sharing": "niches.spread.Sharing",
    "clonal": "niches.spread.Clonal",
    "forking": "niches.spread.Forking",
    "sequential-niching": "niches.sequential.SequentialNiching",
    "islands": "niches.demes.Islands",
    "cellular": "niches.demes.Cellular",
    "genitor": "variants.adaptive.Genitor",
    "gavaps": "variants.adaptive.GAVaPS",
    "adaptive-ga": "variants.adaptive.AdaptiveGA",
    "fuzzy-ga": "variants.adaptive.FuzzyGA",
    "chc": "variants.coded.CHC",
    "messy": "variants.coded.Messy",
    "delta-coding": "variants.coded.DeltaCoding",
    "som-es": "variants.maps.SomES",
    "gas-es": "variants.maps.GasES",
    "sa": "local.annealing.SA",
    "gesa": "local.annealing.GESA",
    "bit-climber": "local.climbing.BitClimber",
    "memetic": "local.climbing.Memetic",
    "gp": "structured.gp.GP",
    "gnarl": "structured.neuro.GNARL",
    "epnet": "structured.neuro.EPNet",
    "g-prop": "structured.neuro.GProp",
}
"""Each is imported on first use, to keep `import evostream` quick."""

OWN = (
    "one of your own has to be registered first: by `@register`, and for a command `--load FILE.py`"
)

_registered: dict[str, type[Strategy]] = {}


def kind(name: str) -> type[Strategy]:
    if name not in BUILT_IN:
        return _registered[name]
    module, _, attribute = BUILT_IN[name].rpartition(".")
    found: type[Strategy] = getattr(import_module(f"evostream.strategies.{module}"), attribute)
    return found


def register(strategy: S) -> S:
    """Make a `Strategy` subclass known by its name. Works as a decorator."""
    if not (isinstance(strategy, type) and issubclass(strategy, Strategy)):
        raise Invalid(f"register takes a subclass of Strategy, got {checks.show(strategy)}")
    name = checks.text(getattr(strategy, "name", None), f"{strategy.__name__}.name", 100)
    known = kind(name) if name in names() else strategy
    # The same class may be defined again, as when a notebook's cell is rerun.
    if (known.__module__, known.__qualname__) != (strategy.__module__, strategy.__qualname__):
        raise Invalid(f"the name {name!r} already belongs to {known.__qualname__}")
    _registered[name] = strategy
    return strategy


def names() -> list[str]:
    """The names that `strategy=` accepts."""
    return list(BUILT_IN | _registered)


def build(given: Any) -> Strategy:
    """A strategy from its name, or from a table of its name and settings."""
    if isinstance(given, Strategy):
        return given
    settings = dict(given) if isinstance(given, Mapping) else {"name": given}
    name = settings.pop("name", None)
    if not isinstance(name, str):
        raise Invalid(
            "strategy must be a name, a table with a name, or an object such as "
            f"evo.strategies.GA(); got {checks.show(given)}"
        )
    try:
        chosen = kind(checks.one_of(name if name in names() else name.lower(), names(), "strategy"))
    except Invalid as error:
        raise Invalid(f"{error} ({OWN})") from None
    with checks.about(name):
        checks.table(settings, [f.name for f in fields(chosen)], "setting")
    return chosen(**settings)


def check_fit(strategy: Strategy, problem: Problem) -> None:
    """Refuse a strategy that cannot take the problem, and name those that can."""
    try:
        strategy.check(problem)
    except Invalid as error:
        able = []
        for name in names():
            if name not in (strategy.name, "live"):
                with suppress(Invalid, TypeError):  # one of the user's own may need settings
                    build(name).check(problem)
                    able.append(name)
        raise Invalid(f"{error}; these can: {', '.join(able)}") from None
