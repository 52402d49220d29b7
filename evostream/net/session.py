"""`Study`'s verbs over a connection: all that the blocking and the async client have in common."""

from __future__ import annotations

import itertools
import math
import os
import socket
import time
import weakref
from collections.abc import AsyncIterator, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any, NoReturn

from evostream.basics import checks
from evostream.core.engine import Receipt
from evostream.core.outcomes import wording
from evostream.core.views import Batch, Trial, batch_ids, make_event, trial_id
from evostream.errors import Conflict, Error, Finished, Wait
from evostream.net import address as addresses
from evostream.net.caller import HOLD, Caller, Link
from evostream.net.custody import Custody, Hold
from evostream.space import Params, Space
from evostream.strategies import Strategy
from evostream.waiting import Vigil

if TYPE_CHECKING:
    from evostream.events import Event

LEASE = 30.0


def _given(**options: Any) -> dict[str, Any]:
    return {name: checks.plain(value) for name, value in options.items() if value is not None}


class Session:
    _link: Link

    def __init__(
        self,
        address: str = addresses.DEFAULT,
        *,
        token: str | None = None,
        worker: str | None = None,
        lease: float | None = None,
        reconnect: float = 600,
    ) -> None:
        """Nothing connects until the first call.

        `token` defaults to `EVOSTREAM_TOKEN`, and `worker` to the host's name and the process id.
        `lease` is renewed in the background; it defaults to 30 s, or the study's if that is less.
        A call is repeated for `reconnect` seconds before it raises `Disconnected`.
        """
        patience = checks.seconds(reconnect, "reconnect") if reconnect != 0 else 0
        self._caller = Caller(
            self._link, addresses.parse(address), addresses.token(token), patience
        )
        self._call = self._caller.call
        self._worker = f"{socket.gethostname()}:{os.getpid()}" if worker is None else str(worker)
        self._lease = None if lease is None else checks.seconds(lease, "lease")
        self._keys = map(f"{os.urandom(8).hex()}-{{}}".format, itertools.count())
        self._custody = Custody(self._caller)
        self._abandon = weakref.finalize(self, self._custody.abandon)

    async def close(self) -> None:
        """Disconnect. Trials that are still held stay out until their leases end."""
        self._abandon.detach()
        self._custody.close()
        await self._caller.close()

    @cached_property
    def _space(self) -> Space:
        return Space(self._caller.info["space"])

    def _trial(self, fields: dict[str, Any]) -> Trial:
        trial = Trial(**{name: fields[name] for name in Trial.__match_args__ if name in fields})
        trial.params = self._space.arrayed(trial.params)
        trial.applied = trial.applied and self._space.arrayed(trial.applied)
        trial.fallback = trial.fallback and self._space.arrayed(trial.fallback)
        return trial

    async def ask(self, *, timeout: float | None = 0) -> Trial:
        """The next trial. Raises `Finished`, or `Wait` if none is free within `timeout` seconds."""
        (reply,) = await self._ask(1, timeout) or await self._finished()
        return self._trial(reply)

    async def ask_many(self, n: int, *, timeout: float | None = 0) -> Batch:
        """Between one and `n` trials, side by side."""
        replies = await self._ask(checks.whole(n, "n", 1, 2**32), timeout) or await self._finished()
        params = self._space.stack([self._space.arrayed(reply["params"]) for reply in replies])
        return Batch([reply["id"] for reply in replies], params, self._trial(replies[0]).fallback)

    async def _ask(self, count: int, timeout: float | None) -> list[dict[str, Any]]:
        """No trials means that the study is finished."""
        if not self._caller.info:
            await self.info()
        lease = self._lease or min(LEASE, self._caller.info["lease"] or LEASE)
        hold = Hold(next(self._keys), self._link.owner())
        options: dict[str, Any] = {"worker": self._worker, "lease": lease, "key": hold.key}
        left = math.inf if timeout is None else checks.number(timeout, "timeout")
        deadline = time.monotonic() + left
        self._custody.asking[hold.owner] = hold
        while True:
            try:
                replies = await self._call(
                    "ask_many", count, options | {"timeout": min(left, HOLD)}
                )
                break
            except Error as error:
                if not isinstance(error, Wait) or (left := deadline - time.monotonic()) <= 0:
                    self._custody.asking.pop(hold.owner, None)
                    raise
        for reply in replies or ():
            self._custody.take(reply["id"], hold, lease)
        self._custody.asking.pop(hold.owner, None)
        return list(replies or ())

    async def _finished(self) -> NoReturn:
        raise Finished((await self.status())["reason"])

    async def _iterate(self) -> AsyncIterator[Trial]:
        vigil, timeout = Vigil(), 0.0
        while True:
            try:
                replies = await self._ask(1, timeout)
            except Wait:
                pending = [fields["id"] for fields in await self._call("pending")]
                held, owner = list(self._custody.held.items()), self._link.owner()
                mine = [id for id, hold in held if hold.owner == owner]
                vigil.keep(pending, mine)
                timeout = 0.0 if set(pending) <= set(mine) else 2.0
                continue
            if not replies:
                return
            vigil.end()
            timeout = 0.0
            yield self._trial(replies[0])

    async def _end(self, ids: list[int], method: str, *params: Any) -> Any:
        """A call after which these trials are no longer this client's to keep alive."""
        holds = [self._custody.held.get(id) for id in ids]
        if self._caller.address.baud:  # a line has no connections, to show that the server changed
            params[-1]["study"] = (self._caller.info or await self.info())["study_id"]
        try:
            receipt = await self._call(method, *params)
        except Conflict:
            if len(ids) == 1:
                self._custody.drop(ids[0], holds[0])
            raise
        for id, hold in zip(ids, holds):
            self._custody.drop(id, hold)
        return receipt

    def _key(self, id: int) -> str | None:
        """Giving back names the ask, so a repeat cannot take the trial from its next worker."""
        hold = self._custody.held.get(id)
        return hold and hold.key

    async def tell(
        self,
        trial: Trial | int,
        value: Any,
        *,
        constraints: Any = None,
        applied: Mapping[str, Any] | None = None,
        metrics: Mapping[str, Any] | None = None,
    ) -> Receipt:
        """Record a result. It is on the server's disk when this returns."""
        id = trial_id(trial)
        extras = _given(constraints=constraints, applied=applied, metrics=metrics)
        receipt: Receipt = await self._end([id], "tell", id, checks.plain(value), extras)
        return receipt

    async def tell_many(self, batch: Any, values: Any, *, constraints: Any = None) -> list[Receipt]:
        """Record a result for each trial in a batch: all, or none."""
        ids, extras = batch_ids(batch), _given(constraints=constraints)
        return list(await self._end(ids, "tell_many", ids, checks.plain(values), extras))

    async def fail(self, trial: Trial | int, reason: str = "", *, retry: bool = False) -> Receipt:
        """There is no result. `retry=True` blames the worker, so the trial goes out again."""
        id = trial_id(trial)
        options = _given(retry=retry, key=self._key(id))
        receipt: Receipt = await self._end([id], "fail", id, wording(reason), options)
        return receipt

    async def release(self, trial: Trial | int) -> Receipt:
        """Give a trial back untried."""
        id = trial_id(trial)
        receipt: Receipt = await self._end([id], "release", id, _given(key=self._key(id)))
        return receipt

    async def heartbeat(self, trial: Trial | int) -> float:
        """Renew a lease now. The client does this by itself for the trials that it asked for."""
        return float(await self._call("heartbeat", trial_id(trial)))

    async def enqueue(self, params: Mapping[str, Any]) -> None:
        """Have these params tried next."""
        await self._call("enqueue", checks.plain(params), {"key": next(self._keys)})

    async def add(
        self,
        params: Mapping[str, Any],
        value: Any,
        *,
        constraints: Any = None,
        metrics: Mapping[str, Any] | None = None,
    ) -> Trial:
        """Take in a result from elsewhere."""
        options = _given(constraints=constraints, metrics=metrics, key=next(self._keys))
        return self._trial(
            await self._call("add", checks.plain(params), checks.plain(value), options)
        )

    async def retract(self, trial: Trial | int) -> Receipt:
        """Withdraw a bogus result."""
        receipt: Receipt = await self._call("retract", trial_id(trial))
        return receipt

    async def edit(self, /, **changes: Any) -> dict[str, Any]:
        """Change settings and keep the history. It takes the keywords of `Study.edit`."""
        if isinstance(strategy := changes.get("strategy"), Strategy):
            changes["strategy"] = strategy.spec()
        if changes.get("space"):
            changes["space"] = Space(changes["space"]).spec()
        return dict(await self._call("edit", _given(**changes)))

    async def merge(self, results: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        """Take in many results, all or none, leaving out those that the study has already."""
        return dict(await self._call("merge", checks.plain(results)))

    async def step(
        self, reference: float | None, measurement: float | None, *, applied: float | None = None
    ) -> float:
        """One step of a served `Controller`. A step that has to be sent again counts once."""
        options = _given(applied=applied, key=next(self._keys))
        return float(await self._call("step", *checks.plain([reference, measurement]), options))

    async def pause(self) -> Receipt:
        """Have no trials handed out until `resume`."""
        receipt: Receipt = await self._call("pause")
        return receipt

    async def resume(self) -> Receipt:
        receipt: Receipt = await self._call("resume")
        return receipt

    async def rollback(self, to: Trial | int | None = None) -> Params:
        """Send a live plant to its fallback, or to an earlier trial's setting."""
        params = await self._call("rollback", None if to is None else trial_id(to))
        return self._space.arrayed(params)

    async def info(self) -> dict[str, Any]:
        """The study's id, space and settings."""
        return dict(await self._call("info"))

    async def status(self) -> dict[str, Any]:
        """Counts of trials by state, the budget, and whether and why the study is finished."""
        return dict(await self._call("status"))

    async def optima(self, radius: float = 0.1) -> list[Trial]:
        """The results that no better one is near, best first."""
        return [self._trial(fields) for fields in await self._call("optima", checks.plain(radius))]

    async def recommend(self) -> Params | None:
        """The params to deploy."""
        params = await self._call("recommend")
        return None if params is None else self._space.arrayed(params)

    @property
    async def best_trial(self) -> Trial | None:
        if await self._call("best") is None:  # which refuses several objectives
            return None
        return next(iter(await self.pareto_front), None)

    @property
    async def best_params(self) -> Params | None:
        best = await self._call("best")
        return None if best is None else self._space.arrayed(best["params"])

    @property
    async def best_value(self) -> float | None:
        best = await self._call("best")
        return None if best is None else float(best["value"])

    @property
    async def pareto_front(self) -> list[Trial]:
        return [self._trial(fields) for fields in await self._call("pareto_front")]

    @property
    async def pending(self) -> list[Trial]:
        return [self._trial(fields) for fields in await self._call("pending")]

    async def trials(self) -> AsyncIterator[Trial]:
        """Every trial, in id order."""
        first = 0
        while page := await self._call("trials", first):
            for fields in page:
                yield self._trial(fields)
            first += len(page)

    async def events(self, since: int = 1, *, follow: bool = True) -> AsyncIterator[Event]:
        """The events from seq `since` on. With `follow`, until the study is over."""
        since = checks.whole(since, "since", 0, 2**62)
        while True:
            try:
                page = await self._call("events", since, {"timeout": HOLD if follow else 0})
            except Wait:
                page = [] if follow else None
            if page is None:
                return
            for fields in page:
                if "params" in fields:
                    fields["params"] = self._space.arrayed(fields["params"])
                if fields.get("applied"):
                    fields["applied"] = self._space.arrayed(fields["applied"])
                since = fields["seq"] + 1
                yield make_event(fields)
