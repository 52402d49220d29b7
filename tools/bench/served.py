"""Trials a second from worker processes, stored before each reply, beside Optuna's journal file."""

import multiprocessing
import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tools.bench import table

NAMES = [f"x{k}" for k in range(10)]


def cost(params):
    return sum(x * x for x in params.values())


def client(address):
    import evostream as evo

    with evo.Client(address) as connection:
        for trial in connection:
            connection.tell(trial, cost(trial.params))
            yield


def pipelined(address):
    """A bare socket that sends each tell together with the next ask."""
    import msgpack

    host, port = address.removeprefix("tcp://").split(":")
    with socket.create_connection((host, int(port))) as link:
        link.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        replies, tell = msgpack.Unpacker(), b""
        while True:
            link.sendall(tell + msgpack.packb([0, 1, "ask", []]))
            trial = None
            while trial is None:
                replies.feed(link.recv(65536))
                for _, msgid, error, result in replies:
                    assert error is None, error
                    trial = result if msgid == 1 else trial
            tell = msgpack.packb([0, 0, "tell", [trial["id"], cost(trial["params"])]])
            yield


def _optuna_storage(path):
    import optuna
    from optuna.storages.journal import JournalFileBackend, JournalStorage

    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna, JournalStorage(JournalFileBackend(path))


def journal(path):
    """With the random sampler, Optuna's cheapest."""
    optuna, storage = _optuna_storage(path)
    study = optuna.load_study(
        study_name="s", storage=storage, sampler=optuna.samplers.RandomSampler()
    )
    space = dict.fromkeys(NAMES, optuna.distributions.FloatDistribution(-5, 5))
    while True:
        trial = study.ask(space)
        study.tell(trial, cost(trial.params))
        yield


def work(loop, place, start, seconds):
    trials = loop(place)
    next(trials)
    start.wait()
    count, end = 0, time.perf_counter() + seconds
    while time.perf_counter() < end:
        next(trials)
        count += 1
    trials.close()
    return count / (time.perf_counter() - end + seconds)


def serving(folder, durability, strategy="cma"):
    space = "\n".join(f'{name} = {{ type = "float", low = -5, high = 5 }}' for name in NAMES)
    spec = Path(tempfile.mkdtemp(dir=folder), "s.toml")
    study = f'strategy = "{strategy}"\ndurability = "{durability}"'
    spec.write_text(f"[study]\n{study}\n[space]\n{space}")
    return process("serve", spec)


@contextmanager
def process(*command, listen="tcp://127.0.0.1:0"):
    """Yields the address and the process id of an `evostream` command that serves."""
    argv = [sys.executable, "-m", "evostream", *command, "--listen", listen]
    with subprocess.Popen(
        argv, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True
    ) as server:
        try:
            yield server.stdout.readline().split()[-1], server.pid
        finally:
            server.terminate()


def main(quick):
    repeats, seconds = (1, 0.3) if quick else (10, 1.0)
    table.header(
        "Served",
        "Durability",
        "Client",
        "Workers",
        "Ours, trials/s",
        "Optuna, trials/s",
        "Times quicker",
        "Goal",
    )
    context = multiprocessing.get_context("spawn")
    # In the working folder, since the temporary one may be in memory, where a sync is free.
    with tempfile.TemporaryDirectory(dir=os.getcwd()) as folder, context.Manager() as manager:
        for workers in (1, 4):
            rates = {}
            with context.Pool(workers) as pool:

                def rate(loop, place, workers=workers):
                    return sum(
                        pool.starmap(
                            work, [(loop, place, manager.Barrier(workers), seconds)] * workers, 1
                        )
                    )

                for turn in range(repeats):
                    optuna, storage = _optuna_storage(path := f"{folder}/{workers}-{turn}.log")
                    optuna.create_study(study_name="s", storage=storage)
                    rates.setdefault("optuna", []).append(rate(journal, path))
                    for durability in ("full", "process"):
                        for loop in (client, pipelined):
                            with serving(folder, durability) as (address, _):
                                rates.setdefault((durability, loop), []).append(rate(loop, address))
            theirs = rates.pop("optuna")
            for (durability, loop), ours in rates.items():
                goal = 7 if durability == "full" else 15
                table.row(
                    f"`{durability}`",
                    "`Client`" if loop is client else "pipelined socket",
                    workers,
                    table.median(ours),
                    table.median(theirs),
                    table.ratios(ours, theirs),
                    table.verdict(np.median(np.divide(ours, theirs)), goal),
                )
