"""Changing a study's space, strategy or goals while it keeps its history."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from evostream.basics import checks
from evostream.core import settings
from evostream.core.settings import Settings
from evostream.errors import Invalid
from evostream.space import Space
from evostream.strategies.base import Strategy
from evostream.strategies.registry import build, check_fit

KEYWORDS = ("space", "fix", "free", "strategy", "budget", "target", "lease", "reference")
RESHAPING = frozenset({"space", "fixed", "strategy"})
"""Changes after which the search begins anew, from the results that stand."""
REMEMBERED = 1024  # earlier values of each setting


def merged(current: Mapping[str, Any], changes: Mapping[str, Any]) -> dict[str, Any]:
    """A change of `space` names only the parameters that change."""
    both = {**current, **changes}
    if "space" in changes:
        both["space"] = {**current.get("space", {}), **changes["space"]}
    return both


def applied(now: Settings, changes: Mapping[str, Any]) -> Settings:
    return replace(now, **merged({"space": now.space}, changes))


def superseded(
    earlier: Mapping[str, list[Any]], now: Settings, changes: Mapping[str, Any]
) -> dict[str, list[Any]]:
    """The values that edits have replaced, by setting, or by "space" and a parameter's name."""
    ranges = changes.get("space", {})
    pairs = {f"space {name}": (now.space[name], new) for name, new in ranges.items()}
    pairs |= {name: (getattr(now, name), new) for name, new in changes.items() if name != "space"}
    return dict(earlier) | {
        name: [value for value in (*earlier.get(name, ()), was) if value != new][-REMEMBERED:]
        for name, (was, new) in pairs.items()
    }


def _ranges(now: Settings, given: Any) -> dict[str, Any]:
    specs = Space(checks.table(given, now.space, "parameter")).spec() if given else {}
    for name, spec in specs.items():
        if not settings.is_editable(now.space[name], spec):
            raise Invalid(f"{name}: only the range of a float, int or vector can be edited")
    return {name: spec for name, spec in specs.items() if spec != now.space[name]}


def changes(now: Settings, given: Mapping[str, Any], running: Strategy) -> dict[str, Any]:
    """What the keywords of an edit change, in the form in which it is stored."""
    given = {k: v for k, v in checks.table(given, KEYWORDS, "setting").items() if v is not None}
    ranges, free = _ranges(now, given.pop("space", None)), given.pop("free", [])
    whole = Space(now.space | ranges)
    names = free if isinstance(free, list | tuple) else [free]
    freed = [checks.one_of(name, now.space, "parameter") for name in names]
    fixed = {name: value for name, value in (now.fixed or {}).items() if name not in freed}
    fixed |= checks.plain(checks.table(given.pop("fix", {}), now.space, "parameter"))
    space, strategy = Space(whole.parameters, fixed), given.get("strategy")
    wanted = settings.checked(space, given)
    found = settings.changes(now, wanted)
    same = now.strategy, now.strategy["name"]  # a bare name keeps the strategy's settings
    if strategy is not None and strategy not in same and wanted["strategy"] not in same:
        found["strategy"] = build(wanted["strategy"]).spec()  # which refuses one not registered
        if (now.method == "live") != (found["strategy"]["name"] == "live"):
            raise Invalid("a study cannot switch to or from live, as its guarantees would not hold")
    found |= {"space": ranges} if ranges else {}
    found |= {"fixed": fixed} if fixed != (now.fixed or {}) else {}
    if RESHAPING & found.keys():
        problem = settings.problem(applied(now, found), space)
        method = build(found.get("strategy", running))
        check_fit(method, problem)
        if problem.linear:
            problem.linear.somewhere(problem.start)
        found["method"] = method.method(problem)
    return found
