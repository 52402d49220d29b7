"""`Study`: checks what users pass in, has the journal apply it, and shows them the result."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from threading import get_ident
from typing import TYPE_CHECKING, Any, Self

from evostream.basics import checks
from evostream.core import checkpoint, codec, edits, outcomes, questions, settings, views
from evostream.core.engine import Engine, Receipt
from evostream.core.record import FALLBACK, HOLDER, ID, POINT, Entry, Holder, Record, fallback, read
from evostream.core.views import Batch, Trial, batch_ids, trial_id
from evostream.errors import Finished, Invalid, StorageError, Wait
from evostream.space import Parameter, Params, Space
from evostream.storage import opening
from evostream.storage.journal import Journal, load
from evostream.strategies import Strategy
from evostream.waiting import POLL, Vigil

if TYPE_CHECKING:
    from evostream.events import Event

MAX_BATCH = 100_000


class Study:
    """An optimization that hands out trials, and takes their results in any order.

    With a `path`, the study is created there or resumed from there, and keywords that are left
    out keep their stored values. Otherwise the defaults are `strategy="auto"`,
    `direction="minimize"`, `noisy=False`, `durability="full"`, a random seed, and no `budget`,
    `target`, `start` or fixed `lease`.
    """

    def __init__(
        self,
        space: Mapping[str, Parameter],
        *,
        strategy: str | Strategy | Mapping[str, Any] | None = None,
        direction: str | Sequence[str] | Mapping[str, str] | None = None,
        budget: float | None = None,
        target: float | None = None,
        seed: int | None = None,
        path: str | os.PathLike[str] | None = None,
        start: Mapping[str, Any] | None = None,
        lease: float | None = None,
        noisy: bool | None = None,
        durability: str | None = None,
        constraints: str | Sequence[str] | None = None,
        equalities: Mapping[Any, float] | None = None,
        reference: Sequence[float] | Mapping[str, float] | None = None,
    ) -> None:
        given = {name: value for name, value in locals().items() if name in settings.KEYWORDS}
        if path is None:
            self._attach(opening.in_memory(Space(space), given))
        else:
            self._attach(opening.on_file(path, Space(space), given), direction)

    @classmethod
    def open(cls, path: str | os.PathLike[str], readonly: bool = False) -> Self:
        """Open a study file as it is. A read-only study keeps up with a running writer."""
        return cls.__new__(cls)._attach(opening.on_file(path, None, {}, readonly))

    @classmethod
    def restore(cls, data: bytes) -> Self:
        """A study in memory that goes on exactly where `snapshot` was called."""
        try:
            study = cls.__new__(cls)._attach(opening.from_snapshot(data))
            study.status()
        except codec.DAMAGE as error:
            if isinstance(error, Invalid):
                raise
            raise StorageError(f"the snapshot is damaged: {error!r}") from error
        return study

    def _attach(self, journal: Journal, direction: Any = None) -> Self:
        self._journal, self._apply = journal, journal.apply
        self._params = self._space.params  # which no edit changes
        given = settings.checked(self._space, {"direction": direction}).get("direction")
        self._objectives = outcomes.Objectives(journal.engine.origin.direction, given)
        return self

    @property
    def _space(self) -> Space:
        return self._journal.engine.space

    def close(self) -> None:
        """Let go of the file. Pending trials stay out, and the study can still be read."""
        self._journal.close(clean=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: type[BaseException] | None, *_: object) -> None:
        self._journal.close(clean=error is None)

    def ask(self, *, worker: str | None = None, lease: float | None = None) -> Trial:
        """The next trial. Raises `Finished`, or `Wait` if all that are left are out."""
        if worker is None and lease is None:
            asked = self._apply(Engine.ask, (get_ident(), None, None, None))
        else:
            asked = self._apply(Engine.ask, holder(get_ident(), worker, lease))
        trial = Trial(asked[ID], self._params(asked[POINT]))
        if len(asked) > FALLBACK:
            trial.fallback = self._params(asked[FALLBACK])
        return trial

    def ask_many(self, n: int) -> Batch:
        """Between one and `n` trials, side by side."""
        asked = self._ask_many((get_ident(), None, None, None), n)
        params, safe = self._space.stacked([a[POINT] for a in asked]), fallback(asked[0])
        return Batch([a[ID] for a in asked], params, self._params(safe) if safe else None)

    def _ask_many(self, holder: Holder, n: Any) -> list[Entry]:
        most = min(MAX_BATCH, 10**8 // self._space.genome.size)
        return self._apply(Engine.ask_many, holder, checks.whole(n, "n", 1, most))

    def __iter__(self) -> Iterator[Trial]:
        """Ask until finished, waiting while others hold the trials that are left."""
        vigil = Vigil()
        while True:
            try:
                trial = self.ask()
            except Finished:
                return
            except Wait:
                with self._journal.look() as engine:
                    mine = [a[ID] for a in engine.out() if a[HOLDER][0] == get_ident()]
                    vigil.keep(list(engine.pending), mine)
                time.sleep(POLL)
            else:
                vigil.end()
                yield trial

    def tell(
        self,
        trial: Trial | int,
        value: Any,
        *,
        constraints: Any = None,
        applied: Mapping[str, Any] | None = None,
        metrics: Mapping[str, Any] | None = None,
    ) -> Receipt:
        """Record a result. Constraints are met at or below 0; `applied` is what really ran."""
        id = trial.id if type(trial) is Trial else trial_id(trial)
        if type(value) is not float or self._objectives.count > 1:
            value = self._objectives.check(value)
        if constraints is None and applied is None and metrics is None:
            return self._apply(Engine.tell, id, value)
        extras = outcomes.constraints(constraints), applied, outcomes.metrics(metrics)
        return self._apply(Engine.tell, id, value, *extras)

    def tell_many(self, batch: Any, values: Any, *, constraints: Any = None) -> list[Receipt]:
        """Record a result, a row of `values`, for each trial in a batch: all, or none."""
        ids = batch_ids(batch)
        results = self._objectives.check_many(values, len(ids))
        limits: list[Any] = [None] * len(ids)
        if constraints is not None:
            rows = outcomes.rows(constraints, len(ids), "constraints")
            limits = list(map(outcomes.constraints, rows))
        return self._apply(Engine.tell_many, ids, results, limits)

    def fail(self, trial: Trial | int, reason: str = "", *, retry: bool = False) -> Receipt:
        """There is no result. `retry=True` blames the worker, so the trial goes out again."""
        return self._fail(trial, reason, retry, None)

    def _fail(self, trial: Any, reason: Any, retry: Any, key: str | None) -> Receipt:
        text, retry = outcomes.wording(reason), checks.flag(retry, "retry")
        return self._apply(Engine.fail, trial_id(trial), text, retry, key)

    def release(self, trial: Trial | int) -> Receipt:
        """Give a trial back untried. It goes out again first, with the same id."""
        return self._apply(Engine.release, trial_id(trial), None)

    def heartbeat(self, trial: Trial | int) -> float:
        """Renew the lease. Returns the seconds left, which are 0 if the trial is not out."""
        return self._apply(Engine.heartbeat, trial_id(trial))

    def enqueue(self, params: Mapping[str, Any]) -> None:
        """Have these params tried next."""
        self._apply(Engine.enqueue, self._space.point(params), None)

    def add(
        self,
        params: Mapping[str, Any],
        value: Any,
        *,
        constraints: Any = None,
        metrics: Mapping[str, Any] | None = None,
    ) -> Trial:
        """Take in a result from elsewhere. It costs no budget."""
        return self._add(params, value, constraints, metrics, None)

    def _add(self, params: Any, value: Any, constraints: Any, metrics: Any, key: Any) -> Trial:
        point, value = self._space.point(params), self._objectives.check(value)
        extras = outcomes.constraints(constraints), outcomes.metrics(metrics)
        with self._journal.lock:
            return self._trial(self._apply(Engine.add, point, key, value, *extras))

    def retract(self, trial: Trial | int) -> Receipt:
        """Withdraw a bogus result from the best, the search and the budget."""
        with self._journal.group():
            receipt = self._apply(Engine.retract, trial_id(trial))
            self._journal.checkpoint_soon()  # so that opening need not replay the rebuilding
        return receipt

    def edit(
        self,
        *,
        space: Mapping[str, Parameter] | None = None,
        fix: Mapping[str, Any] | None = None,
        free: Sequence[str] | None = None,
        strategy: str | Strategy | Mapping[str, Any] | None = None,
        budget: float | None = None,
        target: float | None = None,
        lease: float | None = None,
        reference: Sequence[float] | Mapping[str, float] | None = None,
    ) -> dict[str, Any]:
        """Change settings and keep the history. Returns those that changed.

        `space` has new ranges for some parameters, `fix` holds some at a value, and `free` lets
        such ones go again. Results outside the new space stay, but are neither best nor searched.
        """
        given = {name: value for name, value in locals().items() if name in edits.KEYWORDS}
        with self._journal.group():
            changes = self._apply(Engine.edit, given)
            self._journal.checkpoint_soon()
        return dict(checks.plain(changes))

    def merge(self, results: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Take in many results, all or none, leaving out those that the study has already.

        Each is a dict with `params` and a `value`, or None if it failed; and perhaps `id`,
        `constraints`, `applied`, `metrics`, `reason` and, for messages, its `row`.
        """
        from evostream.core import merging

        if not isinstance(results, list | tuple):
            raise Invalid(f"results must be a list, got {checks.show(results)}")
        rows = [merging.result(r, k, self._space, self._objectives) for k, r in enumerate(results)]
        return self._apply(merging.merge, rows)

    def pause(self) -> Receipt:
        """Hand out no trials until `resume`. Results are still taken, and a fallback still goes."""
        return self._apply(Engine.pause, True)

    def resume(self) -> Receipt:
        return self._apply(Engine.pause, False)

    def rollback(self, to: Trial | int | None = None) -> Params:
        """Send a live plant to its fallback, or to an earlier trial's setting. Returns it."""
        return self._params(self._apply(Engine.rollback, None if to is None else trial_id(to)))

    def _trial(self, record: Record) -> Trial:
        return views.trial(record, self._space, self._objectives)

    @property
    def pareto_front(self) -> list[Trial]:
        """The feasible trials that no other beats in every objective, in id order."""
        with self._journal.look() as engine:
            return [self._trial(engine.history.record(id)) for id in sorted(engine.front.members)]

    def optima(self, radius: float = 0.1) -> list[Trial]:
        """The results that no better one is within `radius` of, as a share of the ranges."""
        from evostream.core.optima import find

        if self._objectives.count > 1:
            raise Invalid("a study with several objectives has no optima; use pareto_front")
        with self._journal.look() as engine:
            return list(map(self._trial, find(engine, checks.finite(radius, "radius", 1e-6, 1))))

    @property
    def best_trial(self) -> Trial | None:
        """The best feasible result so far."""
        if self._objectives.count > 1:
            raise Invalid("a study with several objectives has no single best; use pareto_front")
        return next(iter(self.pareto_front), None)

    @property
    def best_params(self) -> Params | None:
        """The params that gave `best_value`: the applied ones, if the worker told any."""
        best = self.best_trial
        return None if best is None else best.applied or best.params

    @property
    def best_value(self) -> float | None:
        best = self.best_trial
        return None if best is None else float(best.value)

    def recommend(self) -> Params | None:
        """The params to deploy: `best_params`, or with `noisy` or `live` an estimate."""
        with self._journal.lock:
            best, engine = self.best_params, self._journal.engine
            if engine.guard or (best is not None and engine.settings.noisy):
                point = questions.estimate(self._with_search())
                return self._params(point) if point else best
            return best

    @property
    def pending(self) -> list[Trial]:
        """The trials that are out, or about to go out again."""
        with self._journal.look() as engine:
            return [self._trial(engine.history.record(id)) for id in sorted(engine.pending)]

    def trials(self) -> Iterator[Trial]:
        """Every trial, in id order."""
        first = 0
        while page := self._page(first):
            yield from page
            first += len(page)

    def _page(self, first: int) -> list[Trial]:
        with self._journal.look() as engine:
            return [self._trial(read(row)) for row in engine.history.page(first)]

    def events(self, since: int = 1, *, follow: bool = False) -> Iterator[Event]:
        """The events from seq `since` on. `follow` waits for more until the study is over."""
        since = views.first_seq(since, "since")
        while (page := self._events(since)) or (page is not None and follow):
            yield from page
            since += len(page)
            if not page:
                time.sleep(POLL)

    def _events(self, since: int) -> list[Event] | None:
        """None if there are none and the study is over: closed, or finished with no trial out."""
        with self._journal.look() as engine:
            entries = self._journal.entries(since, min(engine.history.page_size, 200))
            if not entries and (
                self._journal.closed
                or (engine.finished and len(engine.pending) == len(engine.again))
            ):
                return None
            numbered = enumerate(entries, since)
            return [
                views.event(seq, entry, self._space, self._objectives) for seq, entry in numbered
            ]

    def status(self) -> dict[str, Any]:
        """Counts of trials by state, the budget, and whether and why the study is finished."""
        with self._journal.look() as engine:
            return questions.status(engine, self._objectives)

    def info(self) -> dict[str, Any]:
        """The study's id, and its space and settings as a spec has them."""
        with self._journal.look() as engine:
            return questions.info(engine, self._objectives)

    def snapshot(self) -> bytes:
        """The whole study as MessagePack, for `Study.restore`."""
        file = self._journal.file
        with self._journal.look(), file.reading() if file else nullcontext():
            engine = self._with_search()
            stored = file.entries(1, engine.base + 1) if file else []
            return checkpoint.snapshot(engine, stored + engine.log)

    def backup(self, path: str | os.PathLike[str]) -> None:
        """Copy the study's file, safely, while it is in use. Only an earlier backup is replaced."""
        from evostream.storage.care import back_up

        with self._journal.look():
            if not self._journal.file:
                raise Invalid("the study has no file; use snapshot")
            back_up(self._journal.file, path)

    def _with_search(self) -> Engine:
        """A read-only study loads its strategy only when that is needed."""
        engine, file = self._journal.engine, self._journal.file
        if engine.driver or not file:
            return engine
        return load(file, engine.origin, engine.first[0], opening.stored_strategy(engine.origin))

    def __repr__(self) -> str:
        status = self.status()
        counts = ", ".join(f"{status[s]} {s}" for s in ("complete", "failed", "pending"))
        return f"<Study by {status['strategy']}: {counts}, best {status['best_value']}>"


def holder(thread: int, worker: Any, lease: Any, key: str | None = None) -> Holder:
    worker = None if worker is None else checks.text(str(worker), "worker", 200)
    return thread, worker, None if lease is None else checks.seconds(lease, "lease"), key
