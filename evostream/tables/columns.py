"""The names of a study's columns."""

from __future__ import annotations

import re
from typing import Any

from evostream.core.settings import signs

OWN = ("id", "state", "value", "applied", "metrics", "reason", "worker", "seconds")


def key(header: str) -> str:
    """What is left of a header when letter case and spacing do not count."""
    return re.sub(r"[\s_]+", "_", header.strip().casefold())


def constraint(place: int) -> str:
    return f"constraint_{place}"


def _is_own(name: str) -> bool:
    return key(name) in OWN or bool(re.fullmatch(r"(value|constraint)_\d+", key(name)))


def of_values(info: dict[str, Any]) -> list[str]:
    direction = info["direction"]
    if (count := len(signs(direction))) == 1:
        return ["value"]
    if isinstance(direction, dict):
        return [f"value.{name}" if _is_own(name) else name for name in direction]
    return [f"value_{place}" for place in range(count)]


def of_params(info: dict[str, Any]) -> dict[str, str]:
    """By parameter. One whose name another column has is told apart by a prefix."""
    taken = set(map(key, of_values(info)))
    return {n: f"params.{n}" if _is_own(n) or key(n) in taken else n for n in info["space"]}
