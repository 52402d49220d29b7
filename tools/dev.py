"""Runs the project from a fresh clone, in an environment of its own in .venv.

python3 tools/dev.py demo     tune a motor's PID loop with four simulator processes
python3 tools/dev.py test     run the tests; further arguments go to pytest
python3 tools/dev.py fmus     fetch the FMUs that some tests need
python3 tools/dev.py lint     run ruff, mypy and import-linter
python3 tools/dev.py trust    run a module of tools.trust, such as tools.trust.kills 1000
python3 tools/dev.py bench    rerun the benchmarks into docs/; see --help, and --quick
"""

import hashlib
import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / ("Scripts" if os.name == "nt" else "bin")
PYTHON = str(BIN / "python")

# For each task: what it installs, and the commands that it runs.
TASKS = {
    "demo": (["-e", "."], [[PYTHON, "examples/motor/tune.py"]]),
    "test": (
        ["-e", ".[test]"],
        [[PYTHON, "-m", "pytest", "-q", "-n", "auto", "--maxprocesses", "8"]],
    ),
    "fmus": (["-e", "."], [[PYTHON, "tools/fetch_fmus.py"]]),
    "lint": (
        ["-e", ".[lint]"],
        [
            [PYTHON, "-m", "ruff", "check", "."],
            [PYTHON, "-m", "ruff", "format", "--check", "."],
            [PYTHON, "-m", "mypy", "--strict", "evostream"],
            [str(BIN / "lint-imports")],
        ],
    ),
    "trust": (["-e", ".[all]", "atheris"], [[PYTHON, "-m"]]),
    "bench": (
        ["-e", ".[all]", "-r", "tools/bench/requirements.txt"],
        [[PYTHON, "-m", "tools.bench"]],
    ),
}


def install(task, packages):
    """Does nothing if this task's packages are installed as the project's files now ask."""
    files = ("pyproject.toml", "requirements.lock", "tools/bench/requirements.txt")
    digest = hashlib.sha256(bytes(ROOT) + b"".join(Path(f).read_bytes() for f in files)).hexdigest()
    stamp = VENV / f"{task}.installed"
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"Installing into {VENV} ...", file=sys.stderr, flush=True)
    if not any(BIN.glob("pip*")):
        subprocess.run([sys.executable, "-m", "venv", VENV], check=True)
    pip = [PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check"]
    subprocess.run([*pip, "-c", "requirements.lock", *packages], check=True)
    stamp.write_text(digest)


def main(task=None, *arguments):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("evostream needs Python 3.11 or later")
    if task not in TASKS:
        sys.exit(__doc__)
    os.chdir(ROOT)
    packages, (*first, last) = TASKS[task]
    install(task, packages)
    for command in first:
        subprocess.run(command, check=True)
    if os.name == "posix":  # so that signals reach the task itself
        os.execv(last[0], [*last, *arguments])
    subprocess.run([*last, *arguments], check=True)


if __name__ == "__main__":
    try:
        main(*sys.argv[1:])
    except subprocess.CalledProcessError as error:
        sys.exit(error.returncode)
    except KeyboardInterrupt:
        sys.exit(130)
