"""Trials a second through each client, and how busy 16 workers are kept."""

import logging
import random
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, chdir
from pathlib import Path

import numpy as np

import evostream as evo
from tools.adapters import ADAPTERS, build, cable
from tools.bench import served, table

SPACE = {"x": evo.Float(-5, 5), "y": evo.Float(-5, 5)}
WORKERS = 16
CLIENT = """
import sys, evostream as evo
with evo.Client(sys.argv[1]) as client:
    for trial in client:
        client.tell(trial, sum(x * x for x in trial.params.values()))
"""


def new_study(space=SPACE, **keywords):
    path = Path(tempfile.mkdtemp(dir="."), "s.evo")
    evo.Study(space, path=path, **keywords).close()
    return path


def rate(command, trials, serial=False, durability="full"):
    """From the first result to the last, by the study's own log."""
    path = new_study(strategy="cma", budget=trials, durability=durability)
    with ExitStack() as stack:
        ours, theirs = stack.enter_context(cable()) if serial else (None, None)
        listen = f"serial://{ours}" if serial else "tcp://127.0.0.1:0"
        address, _ = stack.enter_context(served.process("serve", path, listen=listen))
        subprocess.run(command(theirs or address), check=True, stderr=subprocess.DEVNULL)
    times = [event.time for event in evo.Study.open(path).events() if event.type == "told"]
    return (len(times) - 1) / (times[-1] - times[0])


def clients(repeats, share):
    table.header("Other clients", "Client", "`full`", "`process`")
    c, wired = (
        build(name, ADAPTERS / f"c/{name}.c", "-O2") for name in ("example", "example_serial")
    )
    octave = ["octave-cli", "-q", "-p", ADAPTERS / "matlab", "--eval"]
    python, copied = sys.executable, ADAPTERS / "python/evostream_worker.py"
    for name, command, trials, serial in (
        ("C, TCP", lambda address: [c, address], 1000, False),
        ("`evostream_worker.py`", lambda address: [python, copied, address], 1000, False),
        ("`Client`", lambda address: [python, "-c", CLIENT, address], 1000, False),
        ("Octave", lambda address: [*octave, f"example('{address}')"], 150, False),
        ("C, serial", lambda port: [wired, port], 400, True),
        ("`Client`, serial", lambda port: [python, "-c", CLIENT, f"serial://{port}"], 400, True),
    ):
        rates = [
            [rate(command, trials // share, serial, durability) for _ in range(repeats)]
            for durability in ("full", "process")
        ]
        table.row(name, *map(table.spread, rates))


def nap(x, y):
    """Sleeps 0.2 s on average, and says from when to when."""
    began = time.time()
    time.sleep(0.2 * random.lognormvariate(-0.125, 0.5))
    return {"value": x * x + y * y, "metrics": {"began": began, "ended": time.time()}}


NAP = r"""
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>
static double now(void) {
    struct timespec t;
    clock_gettime(CLOCK_REALTIME, &t);
    return t.tv_sec + t.tv_nsec / 1e9;
}
int main(int argc, char **argv) {
    double began = now(), x = atof(argv[1]), y = atof(argv[2]), normal = -6;
    srand48((long)(began * 1e6));
    for (int k = 0; k < 12; k++) normal += drand48();
    usleep(2e5 * exp(0.5 * normal - 0.125));
    printf("{\"value\": %g, ", x * x + y * y);
    printf("\"metrics\": {\"began\": %f, \"ended\": %f}}\n", began, now());
}
"""


def utilisation(study):
    """The share of workers' time that is spent asleep, from the 16th start to the last."""
    began, ended = np.array([(t.metrics["began"], t.metrics["ended"]) for t in study.trials()]).T
    first, last = np.sort(began)[[WORKERS - 1, -1]]
    return (
        100 * (ended.clip(first, last) - began.clip(first, last)).sum() / WORKERS / (last - first)
    )


def through_run(path):
    command = ["run", path, "--workers", str(WORKERS), "--", "./nap", "{x}", "{y}"]
    subprocess.run([sys.executable, "-m", "evostream", *command], check=True, capture_output=True)
    return evo.Study.open(path, readonly=True)


def through_sockets(path):
    def work(address):
        with evo.Client(address) as client:
            for trial in client:
                client.tell(trial, **nap(**trial.params))

    with served.process("serve", path) as (address, _), ThreadPoolExecutor(WORKERS) as pool:
        list(pool.map(work, [address] * WORKERS))
    return evo.Study.open(path, readonly=True)


def busy(repeats, trials):
    from distributed import Client, LocalCluster

    table.header("Busy workers", "Through", "Busy, %", "Goal")
    Path("nap.c").write_text(NAP)
    subprocess.run(["cc", "-O2", "nap.c", "-o", "nap", "-lm"], check=True)

    def report(name, run):
        shares = [utilisation(run(new_study(budget=trials))) for _ in range(repeats)]
        table.row(name, table.spread(shares), table.verdict(np.median(shares), 95))

    report("`evostream run`", through_run)
    report("Sockets", through_sockets)
    settings = {"dashboard_address": None, "host": "127.0.0.1", "silence_logs": logging.ERROR}
    with (
        LocalCluster(n_workers=4, threads_per_worker=4, **settings) as cluster,
        Client(cluster) as dask,
    ):
        report("Dask", lambda path: evo.minimize(nap, SPACE, path=path, executor=dask))


def main(quick):
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder, chdir(folder):
        clients(*((1, 5) if quick else (5, 1)))
        busy(*((1, 64) if quick else (5, 480)))
