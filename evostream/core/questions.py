"""What a study is asked about itself, answered from its books."""

from __future__ import annotations

import math
from typing import Any

from evostream.basics import checks
from evostream.core.books import Books
from evostream.core.outcomes import Objectives
from evostream.core.settings import KEYWORDS


def status(books: Books, objectives: Objectives) -> dict[str, Any]:
    lowest, guard, space = books.front.lowest, books.guard, books.space
    volume, reference = _hypervolume(books) if objectives.count > 1 else (None, None)
    return {
        "complete": books.history.count - len(books.pending) - sum(books.counts.values()),
        **books.counts,
        "pending": len(books.pending),
        "queued": len(books.again) + len(books.queue),
        "spent": books.spent,
        "budget": books.settings.budget,
        "finished": books.finished is not None,
        "reason": books.finished,
        "paused": books.on_hold,
        "fallback": guard and space.listed(space.params(guard.fallback)),
        "best_value": lowest * books.signs[0] if lowest < math.inf else None,
        "front": len(books.front.members),
        "hypervolume": volume,
        "reference": objectives.show(reference),
        "strategy": books.settings.strategy["name"],
        "method": books.method,
        "seq": books.seq,
    }


def _hypervolume(books: Books) -> tuple[float | None, list[float] | None]:
    """With its reference point, in the users' own signs."""
    from evostream.core.front.hypervolume import Gauge, usual_reference

    front, signs, given = books.front, books.signs, books.settings.reference
    point = [x * sign for x, sign in zip(given, signs)] if given else usual_reference(front)
    if not point:
        return None, None
    if not front.gauge or front.gauge.reference != point:
        front.gauge = Gauge(point)
    return front.gauge.volume(front), [x * sign for x, sign in zip(point, signs)]


def info(books: Books, objectives: Objectives) -> dict[str, Any]:
    now = books.settings
    space = {
        name: {key: value for key, value in now.space[name].items() if key != "distances"}
        for name in books.space.parameters
    }
    shown = {name: getattr(now, name) for name in (*KEYWORDS, "fixed")} | {
        "direction": objectives.direction,
        "reference": objectives.show(now.reference),
        "start": now.start and books.space.params(now.start),
    }
    return dict(checks.plain({"study_id": now.id, "space": space} | shown))


def estimate(books: Books) -> bytes | None:
    """The point that the search takes to be best once noise is averaged out, if it may be run."""
    point = books.driver.recommend() if books.driver else None
    if guard := books.guard:
        box = guard.box()
        return guard.confine(point, box) if point and box else guard.fallback
    return books.linear.mend(point) if point and books.linear else point
