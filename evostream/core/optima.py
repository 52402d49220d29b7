"""Picking the distinct optima out of a study's results."""

from __future__ import annotations

import heapq

import numpy as np

from evostream.core.books import Books
from evostream.core.record import Record
from evostream.operators.dominance import distances
from evostream.operators.scores import LARGEST

CONSIDERED = 3000  # of the best results
SUPPORT = 4  # worse results that must lie around one, or it is just a stray sample


def find(books: Books, radius: float) -> list[Record]:
    """Those that no better result is near, best first."""
    space = books.space
    rated = ((books.rating(r)[0], r.id, r) for r in books.within() if r.state == "complete")
    most = max(min(CONSIDERED, 10**7 // space.genome.size), 1)
    best = [record for score, _, record in heapq.nsmallest(most, rated) if score <= LARGEST]
    if not best:
        return []
    genes = space.genes([record.applied or record.point for record in best])
    found = []
    for first in range(0, len(best), 500):
        near = distances(genes[first : first + 500], genes) <= radius
        ranks = np.arange(first, first + len(near))
        leads = (near.argmax(axis=1) >= ranks) & ((near.sum(axis=1) > SUPPORT) | (ranks == 0))
        found += [best[rank] for rank in ranks[leads]]
    return found
