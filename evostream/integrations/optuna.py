"""A sampler for Optuna."""

from __future__ import annotations

import threading
from contextlib import suppress
from typing import Any

from evostream.basics import extras
from evostream.errors import Finished, Invalid, Wait
from evostream.space import Categorical, Float, Int, Parameter
from evostream.study import Study

extras.need("optuna", "optuna")
import optuna  # noqa: E402
from optuna.distributions import BaseDistribution, CategoricalDistribution, IntDistribution  # noqa: E402
from optuna.trial import FrozenTrial  # noqa: E402


def _parameter(known: Any) -> Parameter:
    if isinstance(known, CategoricalDistribution):
        return Categorical(range(len(known.choices)))
    kind = Int if isinstance(known, IntDistribution) else Float
    return kind(known.low, known.high, log=known.log, step=known.step)


class Sampler(optuna.samplers.BaseSampler):
    """Searches the parameters that every finished trial has had. Any others are drawn at random."""

    def __init__(
        self, strategy: Any = "auto", *, seed: int | None = None, noisy: bool = False
    ) -> None:
        self._keywords: dict[str, Any] = {"strategy": strategy, "seed": seed, "noisy": noisy}
        self._random = optuna.samplers.RandomSampler(seed)
        self._forget()

    def _forget(self) -> None:
        self._lock = threading.Lock()
        self._common = optuna.search_space.IntersectionSearchSpace()
        self._space: dict[str, BaseDistribution] = {}

    def __getstate__(self) -> dict[str, Any]:
        """A pickled one learns again from the trials that Optuna has stored."""
        return {"_keywords": self._keywords, "_random": self._random}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._forget()

    def reseed_rng(self) -> None:
        self._random.reseed_rng()

    def infer_relative_search_space(
        self, study: optuna.Study, trial: FrozenTrial
    ) -> dict[str, BaseDistribution]:
        with self._lock:
            return {
                name: each
                for name, each in self._common.calculate(study).items()
                if not each.single()
            }

    def sample_independent(
        self,
        study: optuna.Study,
        trial: FrozenTrial,
        param_name: str,
        param_distribution: BaseDistribution,
    ) -> Any:
        return self._random.sample_independent(study, trial, param_name, param_distribution)

    def sample_relative(
        self, study: optuna.Study, trial: FrozenTrial, search_space: dict[str, BaseDistribution]
    ) -> dict[str, Any]:
        with self._lock:
            if not search_space:
                return {}
            if search_space != self._space:
                space = {name: _parameter(each) for name, each in search_space.items()}
                direction = [each.name.lower() for each in study.directions]
                self._study = Study(space, direction=direction, **self._keywords)
                self._space, self._next = search_space, 0
                self._asked, self._open = dict[int, Any](), list[int]()
            trials = study.get_trials(deepcopy=False)
            numbers, self._next = [*self._open, *range(self._next, len(trials))], len(trials)
            self._open = [number for number in numbers if not trials[number].state.is_finished()]
            for number in sorted({*numbers} - {*self._open}):
                self._learn(trials[number])
            try:
                asked = self._asked[trial.number] = self._study.ask()
            except (Finished, Wait):  # every point of a finite space has been tried
                return {}
            return {name: self._space[name].to_external_repr(x) for name, x in asked.params.items()}

    def _learn(self, trial: FrozenTrial) -> None:
        asked, study = self._asked.pop(trial.number, None), self._study
        if trial.state != optuna.trial.TrialState.COMPLETE:
            if asked:
                study.fail(asked, trial.state.name)
            return
        params = {
            name: each.to_internal_repr(trial.params[name])
            for name, each in self._space.items()
            if trial.distributions.get(name) == each
        }
        limits = [value for _, value in sorted(trial.constraints.items())]
        # Optuna allows what we refuse: params out of range, and constraints that come and go.
        with suppress(Invalid):
            if asked:
                study.tell(
                    asked,
                    trial.values,
                    constraints=limits,
                    applied=None if params == asked.params else params,
                )
            else:
                study.add(params, trial.values, constraints=limits)
            return
        if asked:
            study.fail(asked)
