"""How many trials an executor can take: a fixed number, or for Dask one that changes."""

from __future__ import annotations

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import Executor
from typing import Any

from evostream.basics import checks
from evostream.errors import Invalid

EVERY = 0.5  # seconds between looks at the cluster
SPARE = 0.25  # trials that wait on the cluster, for each thread, to hide the way there and back


def as_executor(given: Any) -> Executor:
    """A Dask client stands for its executor."""
    executor = given.get_executor() if hasattr(given, "get_executor") else given
    if not hasattr(executor, "submit"):
        raise Invalid(f"executor must be an Executor or a Dask client, got {checks.show(given)}")
    found: Executor = executor
    return found


def capacity(executor: Executor) -> Callable[[], int]:
    client = getattr(executor, "_client", None)
    if not hasattr(client, "nthreads"):
        size = getattr(executor, "_max_workers", os.cpu_count() or 1)
        return lambda: size
    looked, room = -math.inf, 1

    def now() -> int:
        nonlocal looked, room
        if time.monotonic() - looked > EVERY:
            threads = sum(client.nthreads().values())  # type: ignore[union-attr]
            # With no workers, one waiting trial is what makes an adaptive cluster start some.
            looked, room = time.monotonic(), max(math.ceil(threads * (1 + SPARE)), 1)
        return room

    return now
