"""A remote worker's outcomes, kept on disk from the end of the solve until the server has them."""

from __future__ import annotations

import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

from evostream.basics import files
from evostream.basics.logs import log
from evostream.core.views import Trial
from evostream.errors import Invalid, StorageError
from evostream.workers.reporter import Reporter, TrialFailed

MAX_SIZE = 16 * 2**20


class Outbox:
    """Any number of jobs may share its folder, since a result that is told twice counts once."""

    def __init__(self, workdir: Path, study_id: str) -> None:
        self.folder, self._prefix = workdir / "undelivered", study_id
        self.kept: dict[int, Path] = {}
        """What this process has put there, by trial id."""

    def keeping(self, run: Callable[[Trial], Any]) -> Callable[[Trial], Any]:
        def run_and_keep(trial: Trial) -> Any:
            try:
                result = run(trial)
            except TrialFailed as failure:
                if not failure.retry:
                    self._keep(trial.id, {"reason": str(failure)})
                raise
            self._keep(trial.id, {"result": result})
            return result

        return run_and_keep

    def _keep(self, id: int, outcome: dict[str, Any]) -> None:
        file = self.folder / f"{self._prefix}-{id}-{os.urandom(4).hex()}.json"
        try:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.kept[id] = file
            files.write(file, json.dumps({"id": id} | outcome))
        except (OSError, StorageError) as error:  # the server may well take it all the same
            log.warning("cannot keep the result of trial %d: %s", id, error)
            self.kept.pop(id, None)

    def acknowledge(self, id: int) -> None:
        if file := self.kept.pop(id, None):
            file.unlink(missing_ok=True)

    def deliver(self, reporter: Reporter) -> int:
        """Tell all that any job has left for this study. Returns how many."""
        count = 0
        for file in sorted(self.folder.glob(f"{self._prefix}-*.json")):
            try:
                outcome = json.loads(files.read(file, MAX_SIZE))
                trial, failed = Trial(outcome["id"], {}), "result" not in outcome
                what = TrialFailed(outcome["reason"]) if failed else outcome["result"]
                (reporter.failure if failed else reporter.result)(trial, what)
            except (Invalid, ValueError, LookupError, TypeError) as error:
                if file.exists():  # or else another job has just delivered it
                    log.warning("cannot deliver %s: %s", file, error)
                continue
            file.unlink(missing_ok=True)
            count += 1
        return count
