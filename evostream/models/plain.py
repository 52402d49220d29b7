"""What formulas, state machines and networks share: they are plain data, and can be saved."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from typing import Any

from evostream.basics import checks, files
from evostream.errors import Invalid


class Model:
    def as_plain(self) -> dict[str, Any]:
        """The form in which it travels, in JSON and on the wire."""
        raise NotImplementedError

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a JSON file, whole or not at all. `evo.load` reads it."""
        files.write(path, json.dumps(self.as_plain()) + "\n")

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Model) and self.as_plain() == other.as_plain()

    def __hash__(self) -> int:
        return hash(json.dumps(self.as_plain()))


def parts(plain: Any, kind: str, needed: Sequence[str], others: Sequence[str] = ()) -> list[Any]:
    """The entries of a model's plain form. Any of the `others` may be None."""
    if not isinstance(plain, Mapping) or plain.get("type", kind) != kind:
        raise Invalid(
            f"expected a {kind}, or the map that stands for one; got {checks.show(plain)}"
        )
    checks.table(plain, ("type", *needed, *others), "key")
    if missing := [key for key in needed if key not in plain]:
        raise Invalid(f"a {kind} needs {' and '.join(missing)}")
    return [plain.get(key) for key in (*needed, *others)]


def listed(given: Any, name: str, most: int, least: int = 1) -> Sequence[Any]:
    if not isinstance(given, list | tuple):
        raise Invalid(f"{name} must be a list, got {checks.show(given)}")
    checks.whole(len(given), f"the length of {name}", least, most)
    return given
