"""A study's keywords: checking them, and comparing them with those that it was stored with."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from evostream.basics import checks
from evostream.errors import Changed, Invalid
from evostream.space import Space
from evostream.strategies.base import Problem, Strategy
from evostream.strategies.registry import build, check_fit

if TYPE_CHECKING:
    from evostream.operators.linear import Linear

Direction = str | list[str] | dict[str, str]

KEYWORDS = (
    "strategy",
    "direction",
    "budget",
    "target",
    "seed",
    "start",
    "lease",
    "noisy",
    "durability",
    "constraints",
    "equalities",
    "reference",
)
_FIXED = ("strategy", "direction", "seed", "noisy", "constraints", "equalities")
MAX_OBJECTIVES = 100
MEND = "Undo that to resume, or apply it with `Study.open(path).edit(...)`"


@dataclass(frozen=True)
class Settings:
    """All plain values, so that `vars` of it can be stored."""

    id: str
    space: dict[str, dict[str, Any]]
    strategy: dict[str, Any]
    method: str
    seed: int
    direction: Direction = "minimize"
    budget: int | None = None
    target: float | None = None
    start: bytes | None = None
    lease: float | None = None
    noisy: bool = False
    durability: str = "full"
    constraints: list[str] | None = None
    equalities: dict[str, float] | None = None
    reference: list[float] | None = None
    fixed: dict[str, Any] | None = None


def signs(direction: Direction) -> list[float]:
    """For each objective, the factor that makes it a cost."""
    words = direction.values() if isinstance(direction, dict) else direction
    return [
        1.0 if w == "minimize" else -1.0 for w in ([words] if isinstance(words, str) else words)
    ]


def problem(settings: Settings, space: Space) -> Problem:
    start = space.genes([settings.start])[0] if settings.start else None
    linear = _linear(space, settings.constraints) if settings.constraints else None
    count = len(signs(settings.direction))
    return Problem(space.genome, count, settings.budget, settings.noisy, start, linear=linear)


def _originals(space: Space) -> dict[str, Any]:
    return {name: p.original for name, p in space.structures.items() if p.original is not None}


def _linear(space: Space, texts: list[str]) -> Linear:
    from evostream.operators.linear import Linear  # late, to keep `import evostream` quick

    return Linear(space, texts)


def _direction(given: Any) -> Direction:
    def word(given: Any) -> str:
        given = given.lower().replace("ise", "ize") if isinstance(given, str) else given
        return checks.one_of(given, ("minimize", "maximize"), "direction")

    if not isinstance(given, Mapping | list | tuple):
        return word(given)
    checks.whole(len(given), "the number of directions", 1, MAX_OBJECTIVES)
    if isinstance(given, Mapping):
        return {
            checks.text(name, "an objective's name", 1000): word(w) for name, w in given.items()
        }
    return [word(w) for w in given] if len(given) > 1 else word(given[0])


def checked(space: Space, given: Mapping[str, Any]) -> dict[str, Any]:
    """The keywords that were given, in the form in which they are stored."""

    def budget(value: Any) -> int | None:
        return None if value == math.inf else checks.whole(value, "budget", 1, 2**62)

    def target(value: Any) -> float | None:
        return None if value in (math.inf, -math.inf) else checks.finite(value, "target")

    def start(params: Any) -> bytes:
        with checks.about("start"):
            checks.table(params, space.parameters, "parameter")
            return space.point(_originals(space) | dict(params))

    def constraints(texts: Any) -> list[str] | None:
        listed = list(texts) if isinstance(texts, list | tuple) else [texts]
        return listed if listed and _linear(space, listed) else None

    def equalities(table: Any) -> dict[str, float] | None:
        if not isinstance(table, Mapping) or not all(str(key).isdecimal() for key in table):
            raise Invalid(
                "equalities maps a constraint's place, from 0, to its tolerance: {0: 1e-4}"
            )
        pairs = sorted((int(key), checks.finite(v, "a tolerance", 0)) for key, v in table.items())
        return {str(place): tolerance for place, tolerance in pairs} or None

    rules: dict[str, Any] = {
        "constraints": constraints,
        "equalities": equalities,
        "reference": lambda point: point,  # checked by `_goals`, which knows the directions
        "strategy": lambda value: build(value).spec(),
        "direction": _direction,
        "budget": budget,
        "target": target,
        "seed": lambda value: checks.whole(value, "seed", 0, 2**64 - 1),
        "start": start,
        "lease": lambda value: checks.seconds(value, "lease"),
        "noisy": lambda value: checks.flag(value, "noisy"),
        "durability": lambda value: checks.one_of(value, ("full", "process"), "durability"),
    }
    return {name: rules[name](value) for name, value in given.items() if value is not None}


def _goals(direction: Direction, given: Mapping[str, Any]) -> dict[str, Any]:
    """Check the target, and put the reference in the order of the stored `direction`."""
    count, point = len(signs(direction)), given.get("reference")
    if given.get("target") is not None and count > 1:
        raise Invalid("a target needs a single objective; use a budget")
    if point is None:
        return dict(given)
    if not isinstance(point, Mapping):
        point = checks.numbers(point, "reference").ravel().tolist()
    if not 1 < count == len(point) or isinstance(direction, list) & isinstance(point, Mapping):
        raise Invalid("reference is for several objectives, and needs a value for each")
    if isinstance(direction, dict):
        if not isinstance(point, Mapping):
            point = dict(zip(given.get("direction", direction), point))
        point = [checks.table(point, direction, "objective")[name] for name in direction]
    return dict(given) | {"reference": [checks.finite(x, "reference") for x in point]}


def create(space: Space, given: Mapping[str, Any]) -> tuple[Settings, Strategy]:
    """The settings of a new study."""
    strategy = build("auto" if given.get("strategy") is None else given["strategy"])
    drawn: dict[str, Any] = {"seed": int.from_bytes(os.urandom(4)), "strategy": strategy.spec()}
    if len(_originals(space)) == len(space.parameters):
        drawn |= checked(space, {"start": {}})
    drawn |= checked(space, given)
    drawn = _goals(drawn.get("direction", "minimize"), drawn)
    settings = Settings(os.urandom(16).hex(), space.spec(), method="", **drawn)
    posed = problem(settings, space)
    check_fit(strategy, posed)
    if posed.linear:
        with checks.about("start" if settings.start else "constraints"):
            posed.linear.check(settings.start or posed.linear.somewhere(None))
    return replace(settings, method=strategy.method(posed)), strategy


def check_same(stored: Settings, new: Mapping[str, Any], wanted: Mapping[str, Any]) -> None:
    """Refuse another space, or a change to what opening cannot change, naming it."""
    old = stored.space
    final = [f"{name} is in the file but not in the space" for name in old if name not in new]
    final += [f"{name} is in the space but not in the file" for name in new if name not in old]
    editable: list[str] = []
    for name in (name for name in new if name in old):
        found = editable if is_editable(old[name], new[name]) else final
        found += _compare(old[name], new[name], f"{name}: ")
    was = {name: getattr(stored, name) for name in _FIXED[1:] if name in wanted}
    final += _compare(was, {name: wanted[name] for name in was})
    if strategy := wanted.get("strategy"):
        named, renamed = ({"strategy": each["name"]} for each in (stored.strategy, strategy))
        editable += _compare(named, renamed) or _compare(stored.strategy, strategy, "strategy: ")
    if final:
        listed = checks.listing(final + editable, 8)
        raise Invalid(f"{listed}. Undo that to resume, or use a new file")
    if editable:
        raise Changed(f"{checks.listing(editable, 50)}. {MEND}")


def is_editable(old: Mapping[str, Any], new: Mapping[str, Any]) -> bool:
    """Whether two parameters differ only in their range, so that stored points serve both."""
    return all(old.get(k) == new.get(k) for k in {*old, *new} - {"low", "high", "log", "step"})


def changes(current: Settings, wanted: Mapping[str, Any]) -> dict[str, Any]:
    wanted = _goals(current.direction, wanted)
    return {k: v for k, v in wanted.items() if k not in _FIXED and v != getattr(current, k)}


def _compare(old: Mapping[str, Any], new: Mapping[str, Any], prefix: str = "") -> list[str]:
    keys = ["type"] if old.get("type") != new.get("type") else list({**old, **new})
    return [
        f"{prefix}{key} was {checks.show(old.get(key))} and is now {checks.show(new.get(key))}"
        for key in keys
        if old.get(key) != new.get(key)
    ]
