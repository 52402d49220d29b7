"""Random calls, crashes and reopenings, against a model and against a study that never stops."""

import math
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

import evostream as evo
from evostream.storage import journal
from tests.rig import STRATEGIES, XY, history

picks = st.integers(0, 10**6)
some_trial = precondition(lambda self: self.model)


class Studies(RuleBasedStateMachine):
    @initialize(
        strategy=st.sampled_from(STRATEGIES),
        space=st.sampled_from([XY, {"x": evo.Int(0, 3), "y": evo.Int(0, 2)}]),
        tail=st.sampled_from([1, 5, 512]),
    )
    def begin(self, strategy, space, tail):
        self.now, self.model, self.folder = 0.0, {}, Path(tempfile.mkdtemp())
        self.patch = mock.patch.multiple(journal, monotonic=lambda: self.now, TAIL=tail)
        self.patch.start()
        keywords = {"strategy": strategy, "seed": 1, "budget": 20, "durability": "process"}
        self.path = self.folder / "s.evo"
        self.study = evo.Study(space, path=self.path, lease=10, **keywords)
        self.twin = evo.Study(space, lease=10, **keywords)
        self.reader = evo.Study.open(self.path, readonly=True)

    def teardown(self):
        if hasattr(self, "study"):
            self.study.close()
            self.patch.stop()
            shutil.rmtree(self.folder)

    def both(self, call):
        def outcome(study):
            try:
                return call(study)
            except evo.Error as error:
                return type(error)

        result = outcome(self.study)
        assert result == outcome(self.twin)
        return result

    def pick(self, number):
        return list(self.model)[number % len(self.model)]

    @rule(count=st.integers(1, 5))
    def ask(self, count):
        trials = self.both(lambda study: list(study.ask_many(count)))
        for trial in trials if isinstance(trials, list) else ():
            assert self.model.setdefault(trial.id, [trial.params, None]) == [trial.params, None]

    @some_trial
    @rule(number=picks, value=st.sampled_from([1.0, 2.0, -3.0, math.nan]))
    def tell(self, number, value):
        id, outcome = self.pick(number), "failed" if math.isnan(value) else value
        known = self.model[id][1]
        expected = (
            "recorded" if known is None else "duplicate" if known[0] == outcome else evo.Conflict
        )
        assert self.both(lambda study: study.tell(id, value)) == expected
        self.model[id][1] = known or [outcome, "stands"]

    @some_trial
    @rule(number=picks)
    def release(self, number):
        assert self.both(lambda study: study.release(self.pick(number))) in (
            "recorded",
            "duplicate",
        )

    @some_trial
    @rule(number=picks)
    def retract(self, number):
        known = self.model[id := self.pick(number)][1]
        assert (self.both(lambda study: study.retract(id)) is evo.Invalid) == (known is None)
        if known:
            known[1] = "retracted"

    @rule()
    def let_leases_end(self):
        self.now += 11

    @rule(crash=st.booleans())
    def reopen(self, crash):
        if crash:  # with no checkpoint, as if killed
            self.study._journal.file.close()
            with suppress(evo.Error):
                for asked in self.twin._journal.engine.out():
                    if asked[4][0]:
                        self.twin.release(asked[2])
        else:
            self.study.close()
            self.twin = evo.Study.restore(self.twin.snapshot())
        self.study = evo.Study.open(self.path)

    @invariant()
    def agree(self):
        assert history(self.study) == history(self.twin) == history(self.reader)
        assert self.study.status() == self.twin.status() == self.reader.status()
        standing = [known[0] for _, known in self.model.values() if known and known[1] == "stands"]
        assert self.study.status()["spent"] == len(standing)
        assert self.study.best_value == min((v for v in standing if v != "failed"), default=None)
        assert [(t.id, t.params) for t in self.study.trials()] == [
            (i, m[0]) for i, m in self.model.items()
        ]
        assert [e.type for e in self.reader.events()] == [e.type for e in self.twin.events()]


TestStudies = pytest.mark.filterwarnings("ignore::ResourceWarning")(Studies.TestCase)
TestStudies.settings = settings(max_examples=40, stateful_step_count=40)
