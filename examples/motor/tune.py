"""Tune a motor's PID loop with a server and four simulator processes of uneven speed.

Interrupt it and run it again, and it resumes from motor.evo.
"""

import argparse
import asyncio
import subprocess
import sys
from collections import Counter
from pathlib import Path

from motor import response

import evostream as evo

SPACE = {
    "kp": evo.Float(1, 300, log=True),
    "ki": evo.Float(1, 3000, log=True),
    "kd": evo.Float(0.01, 10, log=True),
}
START = {"kp": 5.0, "ki": 5.0, "kd": 0.05}
SIMULATORS = {"fast": 0.04, "medium": 0.08, "slow": 0.2, "crawling": 0.6}  # seconds a run


async def tune(study, pace):
    async with evo.serve(study, "tcp://127.0.0.1:0") as server:
        print(f"Serving on {server.address} to {len(SIMULATORS)} simulator processes")
        command = [sys.executable, Path(__file__).with_name("simulator.py"), server.address]
        workers = [
            subprocess.Popen([*command, name, str(pace * seconds)])
            for name, seconds in SIMULATORS.items()
        ]
        try:
            status = study.status()
            done, best = status["spent"], status["best_value"] or float("inf")
            async for event in server.events(since=status["seq"] + 1):
                if event.type == "told":
                    done, best = done + 1, min(best, event.value)
                    if done % 25 == 0:
                        print(f"{done:5d}/{status['budget']} results, lowest cost {best:.4f}")
        finally:
            for worker in workers:  # on SIGTERM, each gives back the trial that it holds
                worker.terminate()
            for worker in workers:
                await asyncio.to_thread(worker.wait)


def report(study):
    def column(gains):
        r = response(**gains)
        return [
            *(f"{gains[name]:.3g}" for name in SPACE),
            f"{1000 * r['rise']:.0f} ms",
            f"{r['overshoot']:.1%}",
            f"{1000 * r['settling']:.0f} ms" if r["settling"] else "over 600 ms",
            f"{1000 * r['dip']:.0f} mrad",
            f"{r['cost']:.4f}",
        ]

    labels = [*SPACE, "rise time", "overshoot", "settling to 2%", "error under load", "cost"]
    print(f"\n{'':18}{'start':>12}{'tuned':>12}")
    for label, before, after in zip(labels, column(START), column(study.best_params)):
        print(f"{label:18}{before:>12}{after:>12}")
    shares = Counter(trial.worker for trial in study.trials() if trial.state == "complete")
    print("\nResults by simulator:", ", ".join(f"{n} {shares[n]}" for n in SIMULATORS))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--path", default="motor.evo", help="the study file")
    parser.add_argument("--budget", type=int, default=400)
    parser.add_argument("--pace", type=float, default=1.0, help="scales the simulators' run times")
    args = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    with evo.Study(SPACE, start=START, budget=args.budget, path=args.path) as study:
        status = study.status()
        if status["finished"]:
            print(f"{args.path} is finished. Delete it to start again, or raise --budget.")
        else:
            if status["spent"]:
                print(f"Resuming {args.path} after {status['spent']} results")
            asyncio.run(tune(study, args.pace))
        report(study)


if __name__ == "__main__":
    try:
        main()
    except KeyboardInterrupt:
        print("\nStopped with every result saved. Run the same command to resume.")
        sys.exit(130)
    except evo.Error as error:
        sys.exit(str(error))
