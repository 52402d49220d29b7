"""The built-in strategies, and what it takes to write another."""

from typing import TYPE_CHECKING, Any

from evostream.strategies import registry
from evostream.strategies.base import Problem, Results, Search, State, Stop, Strategy
from evostream.strategies.registry import names, register

if TYPE_CHECKING:
    from evostream.strategies.aco import ACO
    from evostream.strategies.auto import Auto
    from evostream.strategies.cma import CMA
    from evostream.strategies.constraints.penalties import Penalty, Rejection
    from evostream.strategies.de import DE
    from evostream.strategies.ep import EP
    from evostream.strategies.es import ES
    from evostream.strategies.ga import GA
    from evostream.strategies.live import Live
    from evostream.strategies.local.annealing import GESA, SA
    from evostream.strategies.local.climbing import BitClimber, Memetic
    from evostream.strategies.niches.demes import Cellular, Islands
    from evostream.strategies.niches.sequential import SequentialNiching
    from evostream.strategies.niches.spread import Clonal, Crowding, Forking, Sharing
    from evostream.strategies.pareto.early import ELSA, NPGA, VEGA
    from evostream.strategies.pareto.elitist import NSGA2, PAES, PESA, SPEA2
    from evostream.strategies.pareto.mopso import MOPSO
    from evostream.strategies.pareto.scalar import Lexicographic, Weighted
    from evostream.strategies.pso import PSO
    from evostream.strategies.random import Random
    from evostream.strategies.structured.gp import GP
    from evostream.strategies.structured.neuro import GNARL, EPNet, GProp
    from evostream.strategies.variants.adaptive import AdaptiveGA, FuzzyGA, GAVaPS, Genitor
    from evostream.strategies.variants.coded import CHC, DeltaCoding, Messy
    from evostream.strategies.variants.maps import GasES, SomES

__all__ = [
    "ACO",
    "CHC",
    "CMA",
    "DE",
    "ELSA",
    "EP",
    "ES",
    "GA",
    "GESA",
    "GNARL",
    "GP",
    "MOPSO",
    "NPGA",
    "NSGA2",
    "PAES",
    "PESA",
    "PSO",
    "SA",
    "SPEA2",
    "VEGA",
    "AdaptiveGA",
    "Auto",
    "BitClimber",
    "Cellular",
    "Clonal",
    "Crowding",
    "DeltaCoding",
    "EPNet",
    "Forking",
    "FuzzyGA",
    "GAVaPS",
    "GProp",
    "GasES",
    "Genitor",
    "Islands",
    "Lexicographic",
    "Live",
    "Memetic",
    "Messy",
    "Penalty",
    "Problem",
    "Random",
    "Rejection",
    "Results",
    "Search",
    "SequentialNiching",
    "Sharing",
    "SomES",
    "State",
    "Stop",
    "Strategy",
    "Weighted",
    "names",
    "register",
]

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        for known, place in registry.BUILT_IN.items():
            if place.endswith(f".{name}"):
                return registry.kind(known)
        raise AttributeError(f"module 'evostream.strategies' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__
