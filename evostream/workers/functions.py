"""`minimize` and `maximize`: a whole study of a Python function in one call."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Mapping
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import ExitStack
from inspect import iscoroutinefunction
from typing import Any

from evostream.basics import checks
from evostream.core.settings import KEYWORDS
from evostream.errors import Invalid
from evostream.space import Parameter, Params
from evostream.study import Study
from evostream.workers import cluster
from evostream.workers.pool import drive
from evostream.workers.reporter import Reporter, check_signature, check_workers


def minimize(
    cost: Callable[..., Any],
    space: Mapping[str, Parameter],
    *,
    workers: int | None = None,
    executor: Executor | Any | None = None,
    **keywords: Any,
) -> Study:
    """Call `cost(**params)` until the study is finished, and return the study.

    `workers` calls run at a time: in threads, or in `executor`, whose size is then the default.
    That may be a Dask client, whose size is followed as workers join and leave.
    `keywords` are `Study`'s. An exception fails its trial, but if the first few all fail, the
    run stops with that error. A study on file is returned closed, and can still be read.
    """
    checks.table(keywords, (*KEYWORDS, "path"), "keyword")
    if iscoroutinefunction(cost):
        raise Invalid("cost is a coroutine function; use `await evo.run(study, cost)`")
    check_signature(cost, space)
    executor = None if executor is None else cluster.as_executor(executor)
    study = Study(space, **keywords)
    with ExitStack() as stack:
        if keywords.get("path") is not None:
            stack.enter_context(study)
        elif (
            keywords.get("budget") is keywords.get("target") is None
            and not study._journal.engine.finite
        ):
            raise Invalid("give a budget or a target, or the search would never end")
        strategy, reporter = study.info()["strategy"], Reporter(study)
        count = check_workers(1 if workers is None else workers, strategy)
        if executor is None and count == 1:
            _in_this_thread(study, cost, reporter)
            return study
        pool = executor or ThreadPoolExecutor(count, "evostream")
        if executor is None:
            stack.callback(pool.shutdown, wait=False)
        lease = study.info()["lease"] or math.inf
        fixed = workers is not None or strategy["name"] == "live"
        drive(
            lambda: study.ask(lease=lease),
            lambda trial: pool.submit(_call, cost, trial.params, os.urandom(8)),
            reporter,
            (lambda: count) if fixed else cluster.capacity(pool),
            patient=lease == math.inf,
        )
    return study


def maximize(cost: Callable[..., Any], space: Mapping[str, Parameter], **keywords: Any) -> Study:
    """`minimize`, for a function whose larger values are better."""
    if keywords.setdefault("direction", "maximize") == "minimize":
        raise Invalid("maximize was given direction='minimize'")
    return minimize(cost, space, **keywords)


def _call(cost: Callable[..., Any], params: Params, nonce: bytes) -> Any:
    """The nonce tells calls apart, since Dask would answer equal ones from a cache."""
    return cost(**params)


def _in_this_thread(study: Study, cost: Callable[..., Any], reporter: Reporter) -> None:
    for trial in study:
        try:
            result = cost(**trial.params)
        except Exception as error:
            reporter.failure(trial, error)
        else:
            reporter.result(trial, result)
        if reporter.hopeless:
            break
    reporter.conclude()
