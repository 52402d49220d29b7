"""`run`: a study of a coroutine function, under asyncio or trio."""

from __future__ import annotations

import math
from collections.abc import Awaitable, Callable
from contextlib import suppress
from inspect import isawaitable
from typing import Any

import anyio

from evostream.basics import checks
from evostream.core.views import Trial
from evostream.errors import Error, Finished, Invalid, Wait
from evostream.study import Study
from evostream.workers.reporter import Reporter, check_signature, check_workers


async def run(study: Study, cost: Callable[..., Awaitable[Any]], *, workers: int = 1) -> Study:
    """Await `cost(**params)`, `workers` at a time, until the study is finished.

    Failures are treated as by `minimize`. Cancelling gives back the trials that are running.
    """
    if not isinstance(study, Study):
        raise Invalid(f"run takes a Study, got {checks.show(study)}")
    info = study.info()
    workers = check_workers(workers, info["strategy"])
    check_signature(cost, info["space"])
    reporter, lease = Reporter(study), info["lease"] or math.inf
    running: dict[int, Trial] = {}
    fatal: list[Exception] = []
    ended = anyio.Event()

    async def attempt(trial: Trial) -> None:
        try:
            try:
                result = cost(**trial.params)
                result = await result if isawaitable(result) else result
            except Exception as error:
                reporter.failure(trial, error)
            else:
                reporter.result(trial, result)
            del running[trial.id]
        except Exception as error:  # from the study, such as a full disk
            fatal.append(error)
        ended.set()

    try:
        async with anyio.create_task_group() as tasks:
            while not fatal:
                try:
                    while len(running) < workers and not reporter.hopeless:
                        trial = study.ask(lease=lease)
                        running[trial.id] = trial
                        tasks.start_soon(attempt, trial)
                except Wait:
                    pass
                except Finished:
                    if not reporter.awaits(running):
                        break
                except Exception as error:
                    fatal.append(error)
                if reporter.hopeless and not running:
                    break
                with anyio.move_on_after(0.1):
                    await ended.wait()
                ended = anyio.Event()
            tasks.cancel_scope.cancel()
    finally:
        for trial in running.values():
            with suppress(Error):
                study.release(trial)
    if fatal:
        raise fatal[0]
    reporter.conclude()
    return study
