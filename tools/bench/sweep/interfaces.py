"""Every way in, with `ga` over named floats: so this is what the interface itself costs."""

import itertools
import json
import subprocess
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from time import perf_counter

import anyio
import numpy as np

import evostream as evo
from tools.bench import served, table
from tools.bench.stopwatch import Stopwatch, in_batches, singly
from tools.bench.sweep.searches import SIZES, named

_files = (f"{number}.evo" for number in itertools.count())
space = named(evo.Float(-5, 5))


def cost(params):
    return (params["x0"] - 1) ** 2 + abs(params["x1"])


def by_keywords(**params):
    return cost(params)


def study(d, durability=None, **keywords):
    where = {"path": next(_files), "durability": durability} if durability else {}
    return evo.Study(space(d), strategy="ga", seed=1, **where, **keywords)


def closed(d, **keywords):
    evo.Study(space(d), strategy="ga", seed=1, path=(path := next(_files)), **keywords).close()
    return path


def command(*arguments):
    argv = [sys.executable, "-m", "evostream", *map(str, arguments)]
    return subprocess.run(argv, check=True, capture_output=True).stdout


def count(d):
    return max(min(1000, 200_000 // d), 50)


def _direct(durability, loop, size):
    def measure(d):
        with study(d, durability) as source:
            return loop(source, cost, size, 0.15)

    return measure


def _client(loop, size):
    def measure(d):
        with served.process("serve", closed(d)) as (address, _), evo.Client(address) as client:
            client.info()
            return loop(client, cost, size, 0.2)

    return measure


def _async_client(d):
    async def work(address):
        watch = Stopwatch()
        async with evo.AsyncClient(address) as client:
            await client.info()
            for _ in range(count(d) // 4):
                began = perf_counter()
                trial = await client.ask()
                asked = perf_counter()
                await client.tell(trial, cost(trial.params))
                watch.calls += [asked - began, perf_counter() - asked]
        return watch.cell(count(d) // 4)

    with served.process("serve", closed(d)) as (address, _):
        return anyio.run(work, address)


def _pace(done):
    """From the first trial to the last result, by the study's own log."""
    gaps = np.diff([event.time for event in done.events()])
    mean = 1e6 * gaps.sum() / done.status()["complete"]
    return f"{table.figure(mean)} ({table.figure(1e3 * gaps.max())})"


def _minimize(d, **keywords):
    return _pace(evo.minimize(by_keywords, space(d), strategy="ga", budget=count(d), **keywords))


def _in_processes(d):
    with ProcessPoolExecutor(2) as pool:
        return _minimize(d, executor=pool)


def _tasks(d):
    async def wait(**params):
        return cost(params)

    return _pace(anyio.run(partial(evo.run, workers=256), study(d, budget=count(d)), wait))


def _run(d):
    command("run", path := closed(d, budget=count(d) // 5), "--", "echo", "{x0}")
    return _pace(evo.Study.open(path, readonly=True))


def _shell(d):
    path, watch = closed(d), Stopwatch()
    trial = json.loads(watch.time(command, "ask", path))
    watch.time(command, "tell", path, trial["id"], cost(trial["params"]))
    return watch.cell(1)


LOOPS = {
    "`ask` and `tell`": _direct(None, singly, 1),
    "with 256 out": _direct(None, singly, 256),
    "in batches of 256": _direct(None, in_batches, 256),
    "On file, `process`": _direct("process", singly, 1),
    "On file, `full`": _direct("full", singly, 1),
    "`full`, with 256 out": _direct("full", singly, 256),
    "`full`, in batches of 256": _direct("full", in_batches, 256),
    "`minimize`": _minimize,
    "in 256 threads": partial(_minimize, workers=256),
    "in 2 processes": _in_processes,
    "`run`, in 256 tasks": _tasks,
    "`Client`": _client(singly, 1),
    "`Client`, with 256 out": _client(singly, 256),
    "`Client`, in batches of 256": _client(in_batches, 256),
    "`AsyncClient`": _async_client,
    "`evostream run` of `echo`": _run,
    "`evostream ask` and `tell`": _shell,
}


def _sizes(quick):
    return (10,) if quick else SIZES


def loops(quick):
    table.header("Each interface", "Through", *(f"{d:,}" for d in _sizes(quick)))
    for label, measure in LOOPS.items():
        table.row(label, *map(measure, _sizes(quick)))


def _whole(d, trials):
    """Seconds for each thing that is done to a study of so many trials."""
    watch, path = Stopwatch(), closed(d)
    with evo.Study.open(path) as filled:
        for _ in range(trials // 100):
            batch = filled.ask_many(100)
            filled.tell_many(batch, cost(batch.params))
    with watch.time(evo.Study.open, path) as opened:
        watch.time(lambda: list(opened.trials()))
        watch.time(evo.Study.restore, watch.time(opened.snapshot))
        watch.time(opened.retract, 0)
    for arguments in (
        ("status", path),
        ("watch", path, "--once"),
        ("export", path, "all.csv"),
        ("import", closed(d), "all.csv"),
        ("report", path),
        ("verify", path),
        ("edit", path, "--bound", "x0", -1, 2),
    ):
        watch.time(command, *arguments)
    return [*watch.calls, Path("report.html").stat().st_size / 1e6]


def whole_studies(quick):
    shapes = [(10, 2000)] if quick else [(d, min(100_000, 10**6 // d)) for d in SIZES]
    table.header("A whole study", "Seconds for", *(f"{n:,} trials of {d:,}" for d, n in shapes))
    calls = [f"`{name}`" for name in ("Study.open", "trials", "snapshot", "restore", "retract")]
    commands = "status", "watch --once", "export", "import", "report", "verify", "edit --bound"
    labels = [*calls, *(f"`evostream {name}`" for name in commands), "The report's size, MB"]
    for label, cells in zip(labels, zip(*(_whole(*shape) for shape in shapes))):
        table.row(label, *map(table.figure, cells))
