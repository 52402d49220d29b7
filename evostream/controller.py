"""`Controller`: a fuzzy controller that learns as it runs, and the file that it survives in."""

from __future__ import annotations

import math
import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict
from typing import TYPE_CHECKING, Any, Self

from evostream import fuzzy
from evostream.basics import checks
from evostream.core import codec
from evostream.core.engine import Receipt
from evostream.errors import Invalid
from evostream.fuzzy.learning import Learner, Lessons

if TYPE_CHECKING:
    from evostream.storage.slot import ControllerFile


class Controller:
    """A fuzzy system whose rules' conclusions adapt, so that the plant follows a reference model.

    The system's inputs are the error, which is the reference less the measurement, and perhaps a
    rate. With a `path`, every step is stored there, and an existing file is resumed; keywords that
    are left out then keep their stored values. It is thread-safe.
    """

    _file: ControllerFile | None = None

    def __init__(
        self,
        system: fuzzy.System,
        *,
        dt: float | None = None,
        response: float | None = None,
        gain: float | None = None,
        tolerance: float | None = None,
        rate: str | None = None,
        action: str | None = None,
        path: str | os.PathLike[str] | None = None,
        durability: str = "process",
    ) -> None:
        given = {k: v for k, v in locals().items() if k in Lessons.__match_args__ and v is not None}
        if not isinstance(system, fuzzy.System):
            raise Invalid(f"expected a system from evo.fuzzy, got {checks.show(system)}")
        checks.one_of(durability, ("full", "process"), "durability")
        origin = {"id": os.urandom(16).hex(), "system": system.as_plain()}
        if path is None:
            self._begin(origin, system, {"lessons": given})
            return
        from evostream.storage.slot import ControllerFile

        file = ControllerFile(path)
        with ExitStack() as undo:
            undo.callback(file.close)
            file.lock()
            stored, state = file.load() or (origin, {"lessons": {}})
            if fuzzy.loads(stored["system"]) != system:
                raise Invalid(
                    f"{file.path.name} holds what was learnt for another fuzzy system. Use that "
                    "system to resume, or use a new file"
                )
            self._begin(stored, system, state | {"lessons": state["lessons"] | given})
            file.begin(durability, (origin, self._state()) if stored is origin else None)
            self._file = file
            undo.pop_all()

    def _begin(self, origin: dict[str, Any], system: fuzzy.System, state: dict[str, Any]) -> None:
        self._origin, self._lessons = origin, Lessons(**state["lessons"])
        self._learner = Learner(system, self._lessons)
        self._learner.state |= state.get("learner", {})
        self._key: str | None = state.get("key")
        self._lock, self._closed = threading.RLock(), False
        self._stored = self._state()

    def _state(self) -> bytes:
        state = {"lessons": vars(self._lessons), "learner": self._learner.state, "key": self._key}
        return codec.pack(state)

    @contextmanager
    def _changing(self) -> Iterator[None]:
        """A change that cannot be stored is undone."""
        with self._lock:
            if self._closed:
                raise Invalid("the controller is closed")
            try:
                yield
                if self._file:
                    self._file.write(state := self._state())
                    self._stored = state
            except BaseException:
                if self._file:
                    before = codec.unpack(self._stored)
                    self._learner.state, self._key = before["learner"], before["key"]
                raise

    def step(
        self, reference: float | None, measurement: float | None, *, applied: float | None = None
    ) -> float:
        """The next output. `applied` is what the actuator made of the last, if it can differ.

        Given None or NaN, it repeats the last output and learns nothing.
        """
        return self._step(reference, measurement, applied, None)

    def _step(self, reference: Any, measurement: Any, applied: Any, key: str | None) -> float:
        readings = [
            x if type(x) is float else math.nan if x is None else checks.number(x, name)
            for x, name in zip((reference, measurement, applied), _READINGS)
        ]
        with self._changing():
            if key is None or key != self._key:
                self._learner.step(*readings)
                self._key = key
            return float(self._learner.state["output"])

    def pause(self) -> Receipt:
        """Stop learning. It goes on controlling with what it has learnt."""
        return self._set_learning(False)

    def resume(self) -> Receipt:
        return self._set_learning(True)

    def _set_learning(self, wanted: bool) -> Receipt:
        with self._changing():
            was, self._learner.state["learning"] = self._learner.state["learning"], wanted
        return "duplicate" if was == wanted else "recorded"

    @property
    def system(self) -> fuzzy.System:
        """What has been learnt so far, as a Sugeno system with a term for each rule."""
        with self._lock:
            return self._learner.system()

    def status(self) -> dict[str, Any]:
        """The count of steps, the last output, and how far the plant then was from the model."""
        with self._lock:
            state = self._learner.state
            return {k: state[k] for k in ("steps", "output", "gap")} | {
                "paused": not state["learning"]
            }

    def info(self) -> dict[str, Any]:
        """The id, and the settings, with `rate` and `action` as they were worked out."""
        found = {"rate": self._learner.rate, "action": self._learner.action}
        return {"study_id": self._origin["id"], "controller": asdict(self._lessons) | found}

    def snapshot(self) -> bytes:
        """The whole state as MessagePack, for `Controller.restore`."""
        with self._lock:
            return codec.seal("controller", [self._origin, self._state()])

    @classmethod
    def restore(cls, data: bytes) -> Self:
        """A controller in memory that goes on exactly where `snapshot` was called."""
        origin, state = codec.unseal("controller", data)
        controller = cls.__new__(cls)
        controller._begin(origin, fuzzy.loads(origin["system"]), codec.unpack(state))
        return controller

    def close(self) -> None:
        """Let go of the file. What was learnt can still be read."""
        with self._lock:
            self._closed = True
            if self._file:
                self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


_READINGS = ("reference", "measurement", "applied")
