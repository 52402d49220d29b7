"""A generator of the gest-api standard, which Xopt and libEnsemble accept."""

from __future__ import annotations

import math
from typing import Any

from evostream.basics import checks, extras
from evostream.errors import Finished, Invalid, UnknownTrial, Wait
from evostream.space import Categorical, Float, Parameter
from evostream.study import Study

extras.need("gest_api", "gest")
import gest_api  # noqa: E402
from gest_api import vocs as kinds  # noqa: E402


def _parameter(variable: Any) -> Parameter:
    if isinstance(variable, kinds.DiscreteVariable):
        return Categorical(sorted(variable.values, key=repr))
    return Float(*variable.domain)


def _excess(constraint: Any, value: float) -> list[float]:
    if isinstance(constraint, kinds.BoundsConstraint):
        return [constraint.range[0] - value, value - constraint.range[1]]
    above = value - constraint.value
    return [above if isinstance(constraint, kinds.LessThanConstraint) else -above]


class Generator(gest_api.Generator):  # type: ignore[misc]
    """`keywords` are those of `Study`, such as `strategy`, `seed` and `path`. That is `study`."""

    returns_id = True

    def __init__(self, vocs: Any, **keywords: Any) -> None:
        super().__init__(vocs)
        self.vocs = vocs
        space = {name: _parameter(variable) for name, variable in vocs.variables.items()}
        direction = {
            name: "maximize" if isinstance(goal, kinds.MaximizeObjective) else "minimize"
            for name, goal in vocs.objectives.items()
        }
        self.study = Study(space, direction=direction, **keywords)

    def _validate_vocs(self, vocs: Any) -> None:
        goals = kinds.MinimizeObjective | kinds.MaximizeObjective
        if not vocs.objectives or not all(isinstance(g, goals) for g in vocs.objectives.values()):
            raise Invalid("every objective must be MINIMIZE or MAXIMIZE, and there must be one")
        for name, variable in vocs.variables.items():
            if isinstance(variable, kinds.ContextualVariable) or isinstance(variable.dtype, tuple):
                raise Invalid(f"{name} must be a range or a set, of single values")

    def suggest(self, num_points: int | None = None) -> list[dict[str, Any]]:
        count, trials = 1 if num_points is None else checks.whole(num_points, "num_points", 0), []
        try:
            for _ in range(count):
                trials.append(self.study.ask())
        except (Finished, Wait) as error:
            for trial in trials:
                self.study.release(trial)
            raise Invalid(f"cannot suggest {count} points: {error}") from None
        constants = {name: each.value for name, each in self.vocs.constants.items()}
        return [trial.params | constants | {"_id": trial.id} for trial in trials]

    def ingest(self, results: list[dict[str, Any]]) -> None:
        """An objective or constraint that is missing, as after an error, makes a failed trial."""
        vocs, pending = self.vocs, {trial.id: trial.params for trial in self.study.pending}
        for result in results:
            params = {name: result[name] for name in vocs.variables if name in result}
            value = {name: result.get(name, math.nan) for name in vocs.objectives}
            limits = [
                x for n, c in vocs.constraints.items() for x in _excess(c, result.get(n, math.nan))
            ]
            if "_id" not in result:
                self.study.add(params, value, constraints=limits)
                continue
            applied = params if pending.get(result["_id"], params) != params else None
            try:
                self.study.tell(result["_id"], value, constraints=limits, applied=applied)
            except UnknownTrial as error:
                raise Invalid(str(error)) from None

    def finalize(self) -> None:
        self.study.close()
