"""The two examples by the clock, from start to finish, beside pycma on the same workers."""

import contextlib
import queue
import random
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

import numpy as np

from tools.bench import table
from tools.bench.races.runners import lq_rounds, pycma_rounds

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
WORKERS, MOST = 4, 600
MOTOR_TARGET = 0.58  # within 3% of the lowest cost known


def by_rounds(rounds, cost, ranges, target, seed):
    """Seconds for a peer to reach the target. Its box of -5..5 maps onto the log ranges."""
    low, high = np.log(ranges).T
    began, tried = time.perf_counter(), 0
    peer, values = rounds(len(ranges), WORKERS, np.random.default_rng(seed)), None
    with ThreadPoolExecutor(WORKERS) as pool:
        while tried < MOST:
            points = np.exp(low + (np.array(peer.send(values)) + 5) / 10 * (high - low))
            runs = [pool.submit(cost, point) for point in points]
            if any(run.result() <= target for run in as_completed(runs)):
                return time.perf_counter() - began
            values = [run.result() for run in runs]
            tried += len(values)
    return time.perf_counter() - began


def filter_race(seed):
    """ngspice takes milliseconds here, so the optimizer's own time and start-up count too."""
    for name in ("lowpass.cir", "lowpass.toml"):
        shutil.copy(EXAMPLES / "filter" / name, name)
    spec = Path("lowpass.toml")
    spec.write_text(spec.read_text().replace("[study]", f"[study]\nseed = {seed}"))
    command = re.search(
        r"^evostream (.*)", (EXAMPLES / "filter/README.md").read_text("utf-8"), re.M
    )
    began = time.perf_counter()
    subprocess.run(
        [sys.executable, "-m", "evostream", *shlex.split(command[1])],
        check=True,
        capture_output=True,
    )
    ours, netlist = time.perf_counter() - began, Path("lowpass.cir").read_text()

    def cost(x):
        with tempfile.NamedTemporaryFile("w", dir=".", suffix=".cir") as file:
            file.write(netlist.replace("{c1}", str(x[0])).replace("{c2}", str(x[1])))
            file.flush()
            done = subprocess.run(["ngspice", "-b", file.name], capture_output=True, text=True)
        return float(re.search(r"error_db = (\S+)", done.stdout)[1])

    return ours, cost, [(1e-10, 1e-6)] * 2, 0.005


def motor_race(seed):
    """The demo's motor, and its four simulators at half their run times, in threads for all."""
    import evostream as evo

    sys.path.insert(0, str(EXAMPLES / "motor"))
    from motor import response
    from tune import SIMULATORS, SPACE

    free = queue.SimpleQueue()
    for pace in SIMULATORS.values():
        free.put(pace)

    def cost(x):
        pace = free.get()
        time.sleep(pace / 2 * random.lognormvariate(0, 0.5))
        free.put(pace)
        return response(*x)["cost"]

    began = time.perf_counter()
    keywords = {"workers": WORKERS, "target": MOTOR_TARGET, "budget": MOST, "seed": seed}
    evo.minimize(lambda kp, ki, kd: cost((kp, ki, kd)), SPACE, **keywords)
    return (
        time.perf_counter() - began,
        cost,
        [(p.low, p.high) for p in SPACE.values()],
        MOTOR_TARGET,
    )


def main(quick):
    import cma  # noqa: F401  (before the clock starts)

    table.header("In real time", "Example", "Ours, s", "Peer", "Peer, s", "Times sooner")
    peers = {"pycma": pycma_rounds, "lq-CMA-ES in batches": lq_rounds}
    for title, race in (("ngspice filter", filter_race), ("motor", motor_race)):
        seconds = {name: [] for name in ("ours", *peers)}
        for seed in range(1 if quick else 10):
            with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
                ours, *problem = race(seed)
                seconds["ours"].append(ours)
                for name, rounds in peers.items():
                    seconds[name].append(by_rounds(rounds, *problem, seed))
        for name in peers:
            ratio = table.ratios(seconds[name], seconds["ours"])
            table.row(
                title, table.median(seconds["ours"]), name, table.median(seconds[name]), ratio
            )
