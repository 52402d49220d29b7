"""One trial as one simulation of an FMU, in a new process, so that a crash fails no other."""

from __future__ import annotations

import math
import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any

import numpy as np

from evostream.basics import checks, extras
from evostream.core.views import Trial
from evostream.errors import Invalid
from evostream.space import Space
from evostream.workers import readout
from evostream.workers.pool import CannotStart
from evostream.workers.processes import GRACE, ending
from evostream.workers.reporter import TrialFailed

_KINDS = {"Real": float, "Float32": float, "Float64": float, "Boolean": bool, "String": str}
_HOLDS = {float: "any number", int: "whole numbers", bool: "true or false", str: "text"}


@dataclass(frozen=True)
class Experiment:
    outputs: Sequence[str]
    integral: bool = False
    stop_time: float | None = None
    interval: float | None = None
    timeout: float | None = None


def _lookup(name: str, variables: dict[str, Any], what: str) -> Any:
    if name not in variables:
        lowered = {known.lower(): known for known in variables}
        near = [lowered[word] for word in get_close_matches(name.lower(), lowered, 3, 0)]
        hint = f"the nearest are {checks.listing(near)}" if near else "it has none"
        raise Invalid(f"it has no {what} {name!r}; {hint}")
    return variables[name]


class Model:
    """Making one checks the names and types, and unpacks the FMU into a temporary folder."""

    def __init__(self, file: Path, experiment: Experiment, space: Space, objectives: int) -> None:
        fmpy = extras.need("fmpy", "fmu")
        self._experiment, self._space = experiment, space
        self._running: set[Any] = set()
        self._lock, self._stopping = threading.RLock(), threading.Event()
        self.folders: dict[int, Path] = {}
        with checks.about(str(file)):
            try:
                self._description = description = fmpy.read_model_description(file, validate=False)
                platforms = fmpy.supported_platforms(file)
            except Exception as error:  # FMPy has no error class of its own for these
                raise Invalid(f"it cannot be read as an FMU: {error}") from None
            if fmpy.platform not in platforms:
                has = checks.listing(platforms) or "nothing"
                raise Invalid(f"it has no binary for {fmpy.platform}, only for {has}")
            self._check_experiment(objectives)
            self._targets = {name: self._target(name) for name in space.parameters}
            self._folder = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
            fmpy.extract(str(file), self._folder.name)
        # A fork server starts a clean process in milliseconds, where a new Python takes a second.
        self._context: Any = multiprocessing.get_context(
            "forkserver" if os.name == "posix" else None
        )
        if os.name == "posix":
            solvers = [] if description.coSimulation else ["fmpy.sundials"]
            self._context.set_forkserver_preload(
                ["evostream.cli", __name__, "fmpy", "fmpy.util", *solvers]
            )

    def _check_experiment(self, objectives: int) -> None:
        experiment, variables = self._experiment, self._description.modelVariables
        if len(experiment.outputs) != objectives:
            outputs = checks.listing(v.name for v in variables if v.causality == "output")
            raise Invalid(
                f"name the result with --output, {objectives} in all; its outputs are {outputs}"
            )
        scalars = {v.name: v for v in variables if v.type != "String" and not v.shape}
        for name in experiment.outputs:
            _lookup(name, scalars, "scalar variable")
        usual = self._description.defaultExperiment
        stop = (
            experiment.stop_time if experiment.stop_time is not None else usual and usual.stopTime
        )
        if stop is None:
            raise Invalid("it has no stop time of its own; give --stop-time")
        start = float((usual and usual.startTime) or 0)
        self._stop = checks.finite(float(stop), "the stop time", math.nextafter(start, math.inf))
        if experiment.interval is not None:
            span = self._stop - start
            checks.finite(experiment.interval, "--interval", span / 1e7, span)

    def _target(self, name: str) -> list[str]:
        """The variables that a parameter sets: one, or in FMI 2 one for each of its elements."""
        parameter, variables = self._space.parameters[name], self._description.modelVariables
        settable = {
            v.name: v for v in variables if v.start is not None and v.variability != "constant"
        }
        names = [name]
        if parameter.dims and name not in settable:
            places = (",".join(str(k + 1) for k in at) for at in np.ndindex(parameter.dims))
            names = [f"{name}[{place}]" for place in places]
        if len(names) == 1 and name not in settable and any(v.name == name for v in variables):
            raise Invalid(f"{name} is a constant or is calculated, so it cannot be set")
        sample = self._space.params(self._space.corner)[name]
        values = getattr(parameter, "choices", None) or np.ravel(checks.plain(sample)).tolist()[:1]
        for each in names:
            variable = _lookup(each, settable, "settable variable")
            size, kind = math.prod(variable.shape or ()), _KINDS.get(variable.type, int)
            if size * len(names) != math.prod(parameter.dims):
                raise Invalid(f"{each} holds {size} values, unlike the parameter")
            # FMPy would cut 2.7 down to 2 without a word.
            if not {type(value) for value in values} <= ({int, float} if kind is float else {kind}):
                raise Invalid(f"{each} takes {_HOLDS[kind]}, unlike the parameter")
        return names

    def __call__(self, trial: Trial) -> Any:
        starts: dict[str, Any] = {}
        for name, value in checks.plain(trial.params).items():
            targets = self._targets[name]
            flat = np.ravel(value).tolist() if isinstance(value, list) else value
            starts |= {name: flat} if targets == [name] else dict(zip(targets, flat))
        mine, theirs = self._context.Pipe(duplex=False)
        log = Path(self._folder.name, f"{trial.id}-{os.urandom(4).hex()}.log")
        job = self._folder.name, self._description, self._experiment, self._stop, starts, log
        process = self._context.Process(target=_simulate, args=(theirs, *job), daemon=True)
        with mine:
            with self._lock, theirs:
                if self._stopping.is_set():
                    raise CannotStart("the run is stopping")
                process.start()
                self._running.add(process)
            try:
                timely = mine.poll(self._experiment.timeout)
                outcome = mine.recv() if timely else None
            except EOFError:
                outcome = None
                process.join(GRACE)
        process.kill()
        process.join()
        self._running.discard(process)
        words = (
            " | ".join(line[:300] for line in readout.last_lines(log, 3)) if log.exists() else ""
        )
        log.unlink(missing_ok=True)
        if isinstance(outcome, list):
            return outcome
        code = process.exitcode if timely else None
        reason = outcome or ending(code, self._experiment.timeout, self._stopping)
        raise TrialFailed(f"{reason}: {words}" if words else reason)

    def stop(self) -> None:
        with self._lock:
            self._stopping.set()
            for process in list(self._running):
                process.kill()


def _simulate(
    pipe: Connection,
    folder: str,
    description: Any,
    experiment: Experiment,
    stop: float,
    starts: dict[str, Any],
    log: Path,
) -> None:
    """In the child. Sends the results, or why there are none."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends it
    with log.open("wb") as stream:
        for number in (1, 2):
            os.dup2(stream.fileno(), number)
    try:
        table = extras.need("fmpy", "fmu").simulate_fmu(
            folder,
            model_description=description,
            start_values=starts,
            output=list(experiment.outputs),
            stop_time=stop,
            output_interval=experiment.interval,
        )
        times = table["time"]
        if times[-1] < stop - 1e-6 * (stop - times[0]):  # which would make a small integral
            raise TrialFailed(f"the model stopped at {times[-1]:g}, before {stop:g}")
        columns = [table[name].astype(float) for name in experiment.outputs]
        outcome: Any = [
            float(np.trapezoid(column, times) if experiment.integral else column[-1])
            for column in columns
        ]
    except Exception as error:
        outcome = str(error) or type(error).__name__
    sys.stdout.flush()
    pipe.send(outcome)
