"""Parameters whose values are objects. A point holds their numbers; the wire carries plain data."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.space.parameters import Axis, Parameter

if TYPE_CHECKING:
    from evostream.fuzzy import System
    from evostream.fuzzy.tuning import Tuning

PARTS = ("inputs", "outputs", "rules")


@dataclass(frozen=True)
class Structure(Parameter):
    code = "d"

    @cached_property
    def dims(self) -> tuple[int, ...]:
        return (len(self.axes()),)

    def build(self, columns: list[float]) -> Any:
        raise NotImplementedError

    def revive(self, plain: Any) -> Any:
        """A value, from itself or from the form in which it travels."""
        raise NotImplementedError

    @property
    def original(self) -> Any:
        """The value from which a search starts, unless it is given another."""
        return None


@dataclass(frozen=True)
class Fuzzy(Structure):
    """Variations of a fuzzy system. `tune` names the parts that may change."""

    system: System
    tune: Sequence[str] = PARTS[:2]

    kind = "fuzzy"

    def __post_init__(self) -> None:
        tune = checks.some_of(self.tune, PARTS, "part to tune")
        self._set(system=self.revive(self.system), tune=tune)
        if not self._tuning.ranges:
            raise Invalid(f"the system has nothing to tune in {list(self.tune)}")

    @cached_property
    def _tuning(self) -> Tuning:
        from evostream.fuzzy.tuning import Tuning  # late, to keep `import evostream` quick

        return Tuning(self.system, self.tune)

    @property
    def original(self) -> System:
        return self.system

    def axes(self) -> list[Axis]:
        return [Axis(*each) for each in self._tuning.ranges]

    def columns(self, value: Any) -> list[float]:
        return self._tuning.numbers(self.revive(value))

    def build(self, columns: list[float]) -> System:
        return self._tuning.system(columns)

    def revive(self, plain: Any) -> System:
        from evostream import fuzzy

        if isinstance(plain, str) and "\n" in plain:
            return fuzzy.loads(plain)
        if not isinstance(plain, fuzzy.System):
            raise Invalid(
                "expected a fuzzy system, as from evo.fuzzy.load, or the text of a .fis file; "
                f"got {checks.show(plain)}"
            )
        return plain
