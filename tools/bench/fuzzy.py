"""Fuzzy inference beside pyfuzzylite, the learning controller's step, and the neuro-fuzzy fit.

pyfuzzylite 7 is the quicker for one call, and 8 has arrays. One process cannot hold both, so each
runs in a child that is timed in turn with us.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import evostream as evo
from evostream.fuzzy import System, Term, Variable
from tools.bench import served, table
from tools.functions import mackey_glass

RELEASES = ("7.1.1", "8.0.6")
PEAKS = np.linspace(-1, 1, 7).tolist()
CELLS = [(i, j, min(max(i + j - 3, 0), 6)) for i in range(7) for j in range(7)]
RULES = [f"if e is t{i} and r is t{j} then u is t{k}" for i, j, k in CELLS]

PEER = """
import sys, time, numpy as np, fuzzylite as fl
engine = fl.FllImporter().from_string(open(sys.argv[1]).read())
rows = np.load(sys.argv[2])
(e, r), u = engine.input_variables, engine.output_variables[0]
def one(a, b):
    e.value, r.value = a, b
    engine.process()
    return u.value
for line in sys.stdin:
    count, began = int(line), time.perf_counter()
    found = one(*rows.T) if count == len(rows) else [one(*x) for x in rows[:count].tolist()]
    print((time.perf_counter() - began) / count, *np.ravel(found)[:20], flush=True)
"""


def seven_by_seven(sugeno):
    terms = {f"t{k}": Term("trimf", p - 1 / 3, p, p + 1 / 3) for k, p in enumerate(PEAKS)}
    output = Variable("u", -1, 1, dict(zip(terms, PEAKS)) if sugeno else terms)
    return System([Variable(name, -1, 1, terms) for name in "er"], [output], RULES)


def as_fll(system):
    """The same system in fuzzylite's language, with a centroid of 100 samples."""
    lines = ["Engine: bench"]
    for kind, variable in zip(("Input", "Input", "Output"), (*system.inputs, *system.outputs)):
        lines += [f"{kind}Variable: {variable.name}", "range: -1 1"]
        if kind == "Output":
            lines += [f"aggregation: {'none' if system.sugeno else 'Maximum'}"]
            lines += [f"defuzzifier: {'WeightedAverage' if system.sugeno else 'Centroid 100'}"]
        for name, term in variable.terms:
            shape = "Constant" if term.shape == "constant" else "Triangle"
            lines.append(f"term: {name} {shape} {' '.join(map(repr, term.params))}")
    norm = "AlgebraicProduct" if system.sugeno else "Minimum"
    lines += ["RuleBlock: rules", f"conjunction: {norm}", f"implication: {norm}"]
    return "\n".join([*lines, "activation: General", *(f"rule: {rule}" for rule in RULES)])


def peer(release, system, rows):
    """They pin an old numpy that they do not need, so they are installed without it."""
    home = Path("build/pyfuzzylite", release)
    if not home.exists():
        pip = [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", home]
        subprocess.run([*pip, f"pyfuzzylite=={release}"], check=True, capture_output=True)
    (home / "system.fll").write_text(as_fll(system))
    np.save(home / "rows.npy", rows)
    argv = [sys.executable, "-c", PEER, "system.fll", "rows.npy"]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    return subprocess.Popen(argv, cwd=home, **pipes)


def their_turn(process, count, expected):
    print(count, file=process.stdin)
    seconds, *found = map(float, process.stdout.readline().split())
    np.testing.assert_allclose(found, expected, atol=0.005)
    return 1e6 * seconds


def timed(call, count):
    began = time.perf_counter()
    call()
    return 1e6 * (time.perf_counter() - began) / count


def inference(sugeno, repeats):
    system, rows = seven_by_seven(sugeno), np.random.default_rng(0).uniform(-1, 1, (10_000, 2))
    listed, expected = rows.tolist(), system.evaluate(rows)[:20, 0]
    old, new = (peer(release, system, rows) for release in RELEASES)
    with old, new:
        rounds = np.array(
            [
                (
                    timed(lambda: [system(a, b) for a, b in listed], len(rows)),
                    min(their_turn(process, 100, expected) for process in (old, new)),
                    timed(lambda: system.evaluate(rows), len(rows)),
                    their_turn(new, len(rows), expected),
                )
                for _ in range(repeats)
            ]
        ).T
    name = "Sugeno" if sugeno else "Mamdani"
    for what, goal, (ours, theirs) in (
        ("one call", 15 if sugeno else 80, rounds[:2]),
        ("a row of 10,000", 4, rounds[2:]),
    ):
        verdict = table.verdict(np.median(theirs / ours), goal)
        cells = table.median(ours), table.median(theirs), table.ratios(theirs, ours), verdict
        table.row(f"{name}, {what}", *cells)


def each_call(call, rows):
    times = []
    for a, b in rows:
        began = time.perf_counter()
        call(a, b)
        times.append(1e6 * (time.perf_counter() - began))
    return np.median(times), max(times)


def steps(folder, repeats):
    def report(what, make, most=None):
        runs = [
            each_call(make(seed), np.random.default_rng(seed).uniform(-1, 1, (1000, 2)).tolist())
            for seed in range(repeats)
        ]
        usual, slowest = np.transpose(runs)
        table.row(
            what,
            table.median(usual),
            table.spread(slowest),
            table.ceiling(slowest, most) if most else "",
        )

    table.header("A control step", "Call", "Median", "Slowest in 1,000", "Goal")
    report("Mamdani system", lambda seed: seven_by_seven(False), 200)
    report("Sugeno system", lambda seed: seven_by_seven(True), 200)
    system = seven_by_seven(False)
    report("`Controller.step`", lambda seed: evo.Controller(system).step, 200)
    report("with a file", lambda seed: evo.Controller(system, path=f"{folder}/{seed}.evoc").step)
    system.save(f"{folder}/served.fis")
    with served.process("control", f"{folder}/served.fis") as (address, _):
        report("`Client.step` to `evostream control`", lambda seed: evo.Client(address).step)


def fitting(repeats):
    table.header("Fitting rules", "Model", "Held-out RMSE", "Seconds")
    x, y = mackey_glass()
    plain = np.column_stack((x, np.ones(len(x))))
    linear = plain[500:] @ np.linalg.lstsq(plain[:500], y[:500])[0]
    table.row("Linear", f"{np.sqrt(np.mean((linear - y[500:]) ** 2)):.4f}", "")
    for rules in (4, 8, 16):
        errors, seconds = [], []
        for seed in range(repeats):
            began = time.perf_counter()
            system = evo.fit("fuzzy", x[:500], y[:500], rules=rules, seed=seed)
            seconds.append(time.perf_counter() - began)
            errors.append(np.sqrt(np.mean((system.evaluate(x[500:])[:, 0] - y[500:]) ** 2)))
        table.row(f"{rules} rules", table.spread(errors, "{:.4f}".format), table.median(seconds))


def main(quick):
    repeats = 1 if quick else 11
    with tempfile.TemporaryDirectory(dir=Path.cwd()) as folder:
        table.header("Fuzzy systems", "Work", "Ours", "pyfuzzylite", "Ratio", "Goal")
        for sugeno in (False, True):
            inference(sugeno, repeats)
        steps(folder, repeats)
    fitting(repeats)
