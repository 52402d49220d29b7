"""Strategies by name."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any, TypeVar

from evostream import checks
from evostream.errors import Invalid
from evostream.strategies.base import Problem, Strategy

S = TypeVar("S", bound=type[Strategy])

_registered: dict[str, type[Strategy]] = {}


def register(strategy: S) -> S:
    """Make a `Strategy` subclass known by its name. Works as a decorator."""
    if not (isinstance(strategy, type) and issubclass(strategy, Strategy)):
        raise Invalid(f"register takes a subclass of Strategy, got {checks.show(strategy)}")
    name = checks.text(getattr(strategy, "name", None), f"{strategy.__name__}.name", 100)
    known = _registered.get(name, strategy)
    # The same class may be defined again, as when a notebook's cell is rerun.
    if (known.__module__, known.__qualname__) != (strategy.__module__, strategy.__qualname__):
        raise Invalid(f"the name {name!r} already belongs to {known.__qualname__}")
    _registered[name] = strategy
    return strategy


def names() -> list[str]:
    """The names that `strategy=` accepts."""
    return list(_registered)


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
    kind = _registered[
        checks.one_of(name if name in _registered else name.lower(), names(), "strategy")
    ]
    with checks.about(name):
        checks.table(settings, [f.name for f in fields(kind)], "setting")
    return kind(**settings)


def check_fit(strategy: Strategy, problem: Problem) -> None:
    """Refuse a strategy that cannot take the problem, and name those that can."""
    try:
        strategy.check(problem)
    except Invalid as error:
        able = [
            name
            for name, kind in _registered.items()
            if problem.genome.kinds <= kind.kinds
            and (problem.objectives == 1 or kind.several_objectives)
            and name != strategy.name
        ]
        raise Invalid(f"{error}; these can: {', '.join(able)}") from None
