"""The methods on the wire: from what is served and a request's params, to plain data."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

from evostream.basics import checks
from evostream.core import edits
from evostream.core.engine import Engine
from evostream.core.keys import SEAT
from evostream.core.record import HOLDER, ID, POINT, fallback
from evostream.core.views import best_map, event_map, first_seq, trial_id, trial_map
from evostream.errors import Disconnected, Finished, Invalid, ProtocolError, Wait
from evostream.net.protocol import VERSION
from evostream.study import Study, holder

if TYPE_CHECKING:
    from evostream.controller import Controller

Table = dict[str, Callable[..., Any]]

VERBS: Table = {}


def call(table: Table, subject: Any, method: str, params: list[Any]) -> Any:
    function = table[method]
    names = function.__code__.co_varnames[1 : function.__code__.co_argcount]
    least = len(names) - len(function.__defaults__ or ())
    if not least <= len(params) <= len(names):
        usage = ", ".join(name + "?" * (place >= least) for place, name in enumerate(names))
        raise ProtocolError(f"{method} takes the params [{usage}], but got {len(params)}")
    return function(subject, *params)


def _verb(function: Callable[..., Any]) -> Callable[..., Any]:
    VERBS[function.__name__] = function
    return function


def _options(given: Any, *known: str) -> Mapping[str, Any]:
    """Languages with one kind of table send an empty map as an empty array."""
    return {} if given is None or given == [] else checks.table(given, known, "option")


def _options_for(study: Study, given: Any, *known: str) -> dict[str, Any]:
    """They may name the study that the caller means, by the start of its id."""
    options = dict(_options(given, *known, "study"))
    meant = options.pop("study", None)
    if meant and not study._journal.engine.origin.id.startswith(checks.text(meant, "study", 100)):
        raise Disconnected("this address now serves another study")
    return options


def _key(options: Mapping[str, Any]) -> str | None:
    if (seat := options.get("seat")) is not None:
        if not isinstance(seat, str) or not 0 < len(seat) <= 200 or "key" in options:
            raise Invalid(f"a seat is a name that goes in place of a key, got {checks.show(seat)}")
        return SEAT + seat
    key = options.get("key")
    if key is not None and (not isinstance(key, str | bytes | int | float) or len(str(key)) > 200):
        raise Invalid(f"a key is a number or text of up to 200 characters, got {checks.show(key)}")
    return None if key is None else str(key)


def patience(params: list[Any]) -> float | None:
    """For how many seconds a request that must wait may be held; None for as long as it takes."""
    timeout = params[-1].get("timeout") if params and isinstance(params[-1], dict) else None
    return None if timeout in (None, float("inf")) else checks.finite(timeout, "timeout", 0)


@_verb
def info(study: Study) -> Any:
    return {"protocol": VERSION} | study.info()


@_verb
def ask(study: Study, options: Any = None) -> Any:
    trials = ask_many(study, 1, options)
    return trials and trials[0]


@_verb
def ask_many(study: Study, n: Any, options: Any = None) -> Any:
    given = _options_for(study, options, "timeout", "worker", "lease", "key", "seat")
    patience([given])
    key, worker = _key(given), given.get("worker", given.get("seat"))
    try:
        asked = study._ask_many(holder(0, worker, given.get("lease"), key), n)
    except Finished:
        return None
    space, usual = study._space, study._journal.engine.leases.usual
    more: dict[str, Any] = {}
    if safe := fallback(asked[0]):
        more["fallback"] = space.listed(space.params(safe))
    if options and options.get("study") == "":
        more["study"] = study._journal.engine.origin.id
    return [
        {
            "id": a[ID],
            "params": space.listed(space.params(a[POINT])),
            "lease": a[HOLDER][2] or usual,
        }
        | more
        for a in asked
    ]


@_verb
def tell(study: Study, id: Any, value: Any, options: Any = None) -> Any:
    return study.tell(
        id, value, **_options_for(study, options, "constraints", "applied", "metrics")
    )


@_verb
def tell_many(study: Study, ids: Any, values: Any, options: Any = None) -> Any:
    return study.tell_many(ids, values, **_options_for(study, options, "constraints"))


@_verb
def fail(study: Study, id: Any, reason: Any = None, options: Any = None) -> Any:
    given = _options_for(study, options, "retry", "key", "seat")
    return study._fail(id, "" if reason is None else reason, given.get("retry", False), _key(given))


@_verb
def release(study: Study, id: Any, options: Any = None) -> Any:
    return study._apply(
        Engine.release, trial_id(id), _key(_options_for(study, options, "key", "seat"))
    )


@_verb
def heartbeat(study: Study, id: Any, options: Any = None) -> Any:
    _options_for(study, options)
    return study.heartbeat(id)


@_verb
def enqueue(study: Study, params: Any, options: Any = None) -> Any:
    study._apply(Engine.enqueue, study._space.point(params), _key(_options(options, "key")))
    return "recorded"


@_verb
def add(study: Study, params: Any, value: Any, options: Any = None) -> Any:
    given = _options(options, "constraints", "metrics", "key")
    extras = given.get("constraints"), given.get("metrics"), _key(given)
    return trial_map(study._add(params, value, *extras))


@_verb
def retract(study: Study, id: Any) -> Any:
    return study.retract(id)


@_verb
def edit(study: Study, changes: Any) -> Any:
    return study.edit(**_options(changes, *edits.KEYWORDS))


@_verb
def merge(study: Study, results: Any) -> Any:
    return study.merge(results)


@_verb
def pause(study: Study) -> Any:
    return study.pause()


@_verb
def resume(study: Study) -> Any:
    return study.resume()


@_verb
def rollback(study: Study, id: Any = None) -> Any:
    return checks.plain(study.rollback(id))


@_verb
def best(study: Study) -> Any:
    return best_map(study.best_trial)


@_verb
def pareto_front(study: Study) -> Any:
    return [trial_map(trial) for trial in study.pareto_front]


@_verb
def optima(study: Study, radius: Any = 0.1) -> Any:
    return [trial_map(trial) for trial in study.optima(radius)]


@_verb
def recommend(study: Study) -> Any:
    return checks.plain(study.recommend())


@_verb
def status(study: Study) -> Any:
    return study.status()


@_verb
def pending(study: Study) -> Any:
    return [trial_map(trial) for trial in study.pending]


@_verb
def trials(study: Study, first: Any = 0) -> Any:
    return [trial_map(t) for t in study._page(checks.whole(first, "first", 0))]


@_verb
def events(study: Study, seq: Any = 1, options: Any = None) -> Any:
    patience([_options(options, "timeout")])
    page = study._events(first_seq(seq, "seq"))
    if page == []:
        raise Wait(f"there is no event {seq} yet")
    return page and [event_map(event) for event in page]


def step(controller: Controller, reference: Any, measurement: Any, options: Any = None) -> Any:
    given = _options(options, "applied", "key")
    return controller._step(reference, measurement, given.get("applied"), _key(given))


def system(controller: Controller) -> Any:
    return controller.system.as_plain()


CONTROL: Table = {verb.__name__: verb for verb in (info, status, pause, resume, step, system)}
"""Those of a served controller."""
