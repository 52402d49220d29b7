"""Real parts for tests: the command, servers, and a bare socket."""

import asyncio
import json
import os
import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from pathlib import Path

import msgpack
import numpy as np
import pytest

import evostream as evo
from evostream.basics import checks
from evostream.net import address as addresses

ROOT = Path(__file__).parent.parent
XY = {"x": evo.Float(-5, 5), "y": evo.Float(-5, 5)}
XY_SPEC = """
[space]
x = { type = "float", low = -5, high = 5 }
y = { type = "float", low = -5, high = 5 }
"""
SPECIALISTS = ["gp", "gnarl", "epnet", "g-prop"]
STRATEGIES = [name for name in evo.strategies.names() if name not in ("live", *SPECIALISTS)]
"""Those that take plain numbers and many trials at once. `tests/live` has the same for `live`."""
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals or Unix sockets")


def bowl(x, y):
    return (x - 1) ** 2 + (y + 2) ** 2


def solve(study, cost=bowl, count=None):
    for done, trial in enumerate(study, 1):
        study.tell(trial, cost(**trial.params))
        if done == count:
            break
    return study


def plain(params):
    return checks.plain(params)


def history(study):
    return [(t.id, plain(t.params), t.state, t.value) for t in study.trials()]


def write_spec(name="s.toml", space=XY_SPEC, **study):
    lines = [f"{key} = {json.dumps(value)}" for key, value in study.items()]
    Path(name).write_text("\n".join(["[study]", *lines, space]))
    return name


def _environment():
    return os.environ | {"PYTHONPATH": str(ROOT)}


@contextmanager
def started(*argv, **options):
    """A Python process, which is killed afterwards if it still runs."""
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options
    argv = [sys.executable, *map(str, argv)]
    with subprocess.Popen(argv, text=True, env=_environment(), **options) as process:
        try:
            yield process
        finally:
            process.kill()


def python(*argv, code=0):
    with started(*argv) as process:
        out, err = process.communicate(timeout=100)
    assert code is None or process.returncode == code, err
    return subprocess.CompletedProcess(argv, process.returncode, out, err)


def cli(*argv, code=0):
    done = python("-m", "evostream", *argv, code=code)
    assert "Traceback (most recent call last):\n" not in done.stderr
    return done


def cli_json(*argv):
    return json.loads(cli(*argv, "--json").stdout)


@contextmanager
def server_process(target, listen="tcp://127.0.0.1:0", *options, command="serve"):
    with started("-m", "evostream", command, target, "--listen", listen, *options) as process:
        line = process.stdout.readline()
        assert line.startswith("listening on "), process.stderr.read()
        process.address = line.split(maxsplit=2)[2].strip()
        yield process


@contextmanager
def served(study, address="tcp://127.0.0.1:0", **options):
    """The study served from another thread. Yields the address."""
    ready, stop, found = threading.Event(), threading.Event(), []

    async def main():
        async with evo.serve(study, address, **options) as server:
            found.append(server.address)
            ready.set()
            await asyncio.to_thread(stop.wait)

    thread = threading.Thread(target=asyncio.run, args=(main(),))
    thread.start()
    try:
        assert ready.wait(30)
        yield found[0]
    finally:
        stop.set()
        thread.join()


def until(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)
    return result


class Wire:
    """A client made of a socket and msgpack alone."""

    def __init__(self, address):
        self.socket = socket.create_connection(addresses.parse(address)[:2], timeout=30)
        self.unpacker, self.msgid = msgpack.Unpacker(), 0

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.socket.close()

    def send(self, method, *params):
        self.msgid += 1
        self.socket.sendall(msgpack.packb([0, self.msgid, method, params]))
        return self.msgid

    def read(self):
        """The next message, or None once the server has closed the connection."""
        while (message := next(self.unpacker, None)) is None:
            if not (data := self.socket.recv(65536)):
                return None
            self.unpacker.feed(data)
        return message

    def reply(self, method, *params):
        msgid = self.send(method, *params)
        kind, answered, error, result = self.read()
        assert (kind, answered) == (1, msgid)
        return error, result

    def call(self, method, *params):
        error, result = self.reply(method, *params)
        assert error is None
        return result

    def error(self, method, *params):
        return tuple(self.reply(method, *params)[0])


def inputs_for(system, count, beyond=0.0):
    """Rows of inputs, over their ranges and a share beyond."""
    low, high = np.array([(v.low, v.high) for v in system.inputs]).T
    return low + (high - low) * np.random.default_rng(0).uniform(
        -beyond, 1 + beyond, (count, len(low))
    )


def spans(system):
    return np.array([output.high - output.low for output in system.outputs])
