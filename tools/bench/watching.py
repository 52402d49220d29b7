"""The time of commands on a long study, and the workers' rate while it is watched."""

import json
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from contextlib import chdir, contextmanager
from pathlib import Path

import numpy as np

import evostream as evo
from tools.bench import served, table

SPACE = {f"x{k}": evo.Float(-5, 5) for k in range(10)}
COMMAND = [sys.executable, "-m", "evostream"]


def seconds(*arguments):
    began = time.perf_counter()
    subprocess.run([*COMMAND, *arguments], check=True, capture_output=True)
    return time.perf_counter() - began


def status_row(repeats, trials):
    for name, count in (("empty", 0), ("long", trials // 1000)):
        with evo.Study(SPACE, strategy="ga", path=f"{name}.evo", seed=1) as study:
            for _ in range(count):
                batch = study.ask_many(1000)
                study.tell_many(batch, sum(x * x for x in batch.params.values()))
    times = [seconds("status", "long.evo") / seconds("status", "empty.evo") for _ in range(repeats)]
    what = f"The time of `status` at {trials:,} trials, over that at none"
    table.row(what, table.spread(times, table.ratio), table.ceiling(times, 2))


@contextmanager
def watcher(command, target):
    """The dashboard is asked as its page would, though no browser draws it."""
    if not command:
        yield
        return
    options, stop = ["--port", "0"] * (command == "dashboard"), threading.Event()
    with subprocess.Popen(
        [*COMMAND, command, target, *options], stdout=subprocess.PIPE, text=True
    ) as process:
        first = process.stdout.readline()

        def look(version=""):
            while not stop.is_set():
                began = time.perf_counter()
                reply = urllib.request.urlopen(f"{first.split()[-1]}contents?after={version}")
                version = json.load(reply)["version"]
                stop.wait(min(1 + 9 * (time.perf_counter() - began), 10))

        thread = threading.Thread(target=look if options else process.stdout.read)
        thread.start()
        time.sleep(1)
        yield
        stop.set()
        thread.join(5 * bool(options))
        process.kill()


def rate(command, pause, length):
    Path("s.evo").unlink(missing_ok=True)
    with evo.Study(SPACE, strategy="ga", path="s.evo") as study:
        study.tell(study.ask(), 1e9)
    with served.process("serve", "s.evo") as (address, _), watcher(command, address):
        counts, end = [], time.perf_counter() + length

        def work():
            with evo.Client(address) as client:
                while time.perf_counter() < end:
                    trial = client.ask()
                    time.sleep(pause)
                    counts.append(client.tell(trial, sum(x * x for x in trial.params.values())))

        workers = [threading.Thread(target=work) for _ in range(4)]
        for step in (threading.Thread.start, threading.Thread.join):
            list(map(step, workers))
    return len(counts)


def main(quick):
    repeats, length = (1, 0.5) if quick else (7, 2.5)
    table.header("Watching", "What", "Ratio", "Goal")
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder, chdir(folder):
        status_row(repeats, 10_000 if quick else 100_000)
        for label, pause in (("10 ms", 0.01), ("no time", 0))[: 1 if quick else 2]:
            commands = "", "watch", "dashboard"
            rates = np.array([[rate(c, pause, length) for c in commands] for _ in range(repeats)])
            for command, shares in zip(commands[1:], rates.T[1:] / rates.T[0]):
                what = f"Workers' rate beside `{command}`, on trials of {label}"
                verdict = table.verdict(np.median(shares), 0.95)
                table.row(what, table.spread(shares, table.ratio), verdict)
