import math
import os
import re
import shlex
import shutil
import signal

import pytest

import evostream as evo
from tests.rig import ROOT, cli, cli_json, posix, python, started

TUNE = ROOT / "examples/motor/tune.py"


@posix
def test_the_motor_is_tuned_over_a_ctrl_c():
    with started(TUNE, "--budget", 200, "--pace", 0.1, start_new_session=True) as process:
        while "50/200" not in process.stdout.readline():
            assert process.poll() is None
        os.killpg(process.pid, signal.SIGINT)  # as a terminal does
        out, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, "") and "same command to resume" in out
    out = python(TUNE, "--budget", 200, "--pace", 0.1).stdout
    assert int(re.search(r"Resuming motor.evo after (\d+)", out)[1]) >= 50
    start, tuned = map(float, re.search(r"^cost +(\S+) +(\S+)", out, re.MULTILINE).groups())
    assert tuned < start / 4
    trials = list(evo.Study.open("motor.evo").trials())
    assert [trial.state for trial in trials] == ["complete"] * 200
    assert len({trial.worker for trial in trials}) == 4


def test_ngspice_sizes_the_filter_as_the_formula_does(need, monkeypatch):
    need(shutil.which("ngspice"), "ngspice is not installed")
    shutil.copytree(
        ROOT / "examples/filter", "filter", ignore=shutil.ignore_patterns("*.evo*", "*.trials")
    )
    monkeypatch.chdir("filter")
    command = re.search(
        r"^evostream (.*)", (ROOT / "examples/filter/README.md").read_text("utf-8"), re.MULTILINE
    )
    cli(*shlex.split(command[1]))
    c1 = math.sqrt(2) / (2 * math.pi * 1000 * 10_000)
    assert cli_json("best", "lowpass.toml")["params"] == pytest.approx(
        {"c1": c1, "c2": c1 / 2}, rel=0.005, abs=0
    )
