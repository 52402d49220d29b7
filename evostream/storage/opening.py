"""Making a study, or resuming one, as a journal."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Any

from evostream.basics import checks
from evostream.core import checkpoint, settings
from evostream.core.engine import Engine
from evostream.core.settings import Settings
from evostream.errors import Invalid, StorageError
from evostream.space import Space
from evostream.storage.journal import Journal, load
from evostream.strategies import registry
from evostream.strategies.base import Strategy


def stored_strategy(origin: Settings, given: Any = None) -> Strategy:
    """The strategy that continues a study. An object given by the user needs no registering."""
    if isinstance(given, Strategy) and given.spec() == origin.strategy:
        return given
    if (name := origin.strategy["name"]) not in registry.names():
        raise Invalid(
            f"the study uses the strategy {name!r}, which is not registered. To read the study, "
            f"open it with readonly=True; to continue it, {registry.OWN}"
        )
    return registry.build(origin.strategy)


def _new(space: Space, given: Mapping[str, Any]) -> Engine:
    origin, strategy = settings.create(space, given)
    return Engine(origin, space, strategy, None)


def in_memory(space: Space, given: Mapping[str, Any]) -> Journal:
    return Journal(_new(space, given))


def from_snapshot(data: bytes) -> Journal:
    def new_engine(origin: Settings) -> Engine:
        return Engine(origin, Space(origin.space), stored_strategy(origin), None)

    return Journal(checkpoint.restore(data, new_engine))


def _first_space(origin: Settings, given: Space | None) -> Space:
    """The one with which the study began, in the order of the one that is given."""
    if given and given.spec() == origin.space:
        return given
    same_names = given and given.parameters.keys() == origin.space.keys()
    names = given.parameters if given and same_names else origin.space
    return Space({name: origin.space[name] for name in names})


def _changes(engine: Engine, space: Space | None, given: Mapping[str, Any]) -> dict[str, Any]:
    """What opening changes. Keywords from before an edit do not undo it, so a restart is safe."""
    now, earlier = engine.settings, engine.superseded
    specs = space.spec() if space else now.space
    wanted = settings.checked(space or engine.space, given)
    if isinstance(given.get("strategy"), str):  # a bare name stands for any settings
        known = [now.strategy, *earlier.get("strategy", ())]
        named = [each for each in known if each["name"] == wanted["strategy"]["name"]]
        wanted["strategy"] = [*named, wanted["strategy"]][0]
    outdated = [name for name in specs if specs[name] in earlier.get(f"space {name}", ())]
    specs = specs | {name: now.space[name] for name in outdated}
    for name in [name for name in wanted if wanted[name] in earlier.get(name, ())]:
        outdated.append(name)
        del wanted[name]
    settings.check_same(now, specs, wanted)
    if outdated:
        from evostream.basics.logs import log  # late, to keep `import evostream` quick

        log.warning("keeping the later edit of %s", ", ".join(outdated))
    return settings.changes(now, wanted)


def on_file(
    path: Any, space: Space | None, given: Mapping[str, Any], readonly: bool = False
) -> Journal:
    """Without a `space` the file must exist. A file that is refused is not written to."""
    from evostream.storage.file import StudyFile  # imported late, with sqlite3

    file = StudyFile(path)
    with ExitStack() as undo:
        undo.callback(file.close)
        if not readonly and (space or file.path.exists()):
            file.lock()
        origin = file.settings() if file.path.exists() or not space else None
        if origin is None:
            if not space or readonly:
                raise StorageError(f"{file.path} is empty, so it is not an evostream study")
            engine, changes = _new(space, given), {}
            engine.history.archive = file.trials
            file.begin(engine.origin.durability, (engine.origin, checkpoint.take(engine)))
        else:
            first = _first_space(origin, space)
            strategy = None if readonly else stored_strategy(origin, given.get("strategy"))
            engine = load(file, origin, first, strategy)
            with checks.about(f"{file.path.name} holds another study"):
                changes = _changes(engine, space, given)
            if not readonly:
                file.begin(changes.get("durability", engine.settings.durability))
        journal = Journal(engine, file)
        if not readonly:
            journal.apply(Engine.reopen, changes)
        undo.pop_all()
    return journal
