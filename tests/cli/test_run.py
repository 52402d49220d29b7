import json
import signal
import sys
from pathlib import Path

import psutil
import pytest

import evostream as evo
from tests.rig import bowl, cli, cli_json, posix, server_process, started, until, write_spec

PYTHON = (sys.executable, "-S", "-E")
BOWL = (
    "import sys; x, y = map(float, sys.argv[1:]); print('log'); print((x-1)**2 + (y+2)**2, '\\n')"
)


def run(*options, script=BOWL, args=("{x}", "{y}"), code=0, target="s.toml"):
    return cli("run", target, *options, "--", *PYTHON, "-c", script, *args, code=code)


def trials():
    return list(evo.Study.open("s.evo", readonly=True).trials())


def folders():
    return sorted(path.name for path in Path("s.trials").iterdir())


def gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_program_is_tuned_and_a_finished_study_just_prints_its_best():
    write_spec(budget=30)
    done = run("--workers", 4)
    assert [t.value for t in trials()] == [bowl(**t.params) for t in trials()]
    best = cli("best", "s.toml").stdout
    assert done.stdout == best and "30/30 trials" in done.stderr and len(folders()) == 30
    assert run(script="raise SystemExit(1)").stdout == best and len(trials()) == 30


def test_choices_reach_the_program_as_they_are_with_no_shell_between():
    choices = ["a b", "$(touch hit); touch hit", "{id}", "é'\"", ""]
    write_spec(space=f'[space]\nc = {{ type = "categorical", choices = {json.dumps(choices)} }}')
    script = "import json, sys; print(json.dumps({'value': 1, 'metrics': {'argv': sys.argv[1:]}}))"
    run(script=script, args=("{c}", "--n={id}", "{other}"))
    assert sorted(t.params["c"] for t in trials()) == sorted(choices)
    assert all(t.metrics["argv"] == [t.params["c"], f"--n={t.id}", "{other}"] for t in trials())
    assert not Path("hit").exists()


@posix
def test_a_case_folder_is_copied_filled_and_run_and_no_stale_result_is_read():
    write_spec(budget=12, seed=1)
    Path("case/system/empty").mkdir(parents=True)
    Path("case/system/dict").write_text("solver { x {x}; y {y}; }")
    Path("case/mesh.bin").write_bytes(b"\0{x}")
    Path("case/out.json").write_text('{"forces": {"drag": -99}}')
    Path("case/Allrun").write_text(f"""#!{sys.executable} -S
import json, os, re
x, y = map(float, re.fullmatch("solver . x (.*); y (.*); .", open("system/dict").read()).groups())
assert open("mesh.bin").read()[1:] == "{{" + "x}}" and os.path.isdir("system/empty")
if x > 0:
    json.dump(dict(forces=dict(drag=(x - 1) ** 2 + (y + 2) ** 2)), open("out.json", "w"))
""")
    Path("case/Allrun").chmod(0o755)
    options = "--template case --result out.json --key forces.drag --workers 3 --clean"
    cli("run", "s.toml", *options.split(), "--", "./Allrun")
    failed = [t for t in trials() if t.params["x"] <= 0]
    assert failed and all("cannot read out.json" in t.reason for t in failed)
    assert all(t.value == bowl(**t.params) for t in trials() if t not in failed)
    kept = [cli_json("best", "s.toml")["id"], *(t.id for t in failed)]
    assert folders() == [f"{id:06d}" for id in sorted(kept)]
    assert "{x}" in Path("case/system/dict").read_text()


def test_a_template_and_a_script_are_found_from_where_the_user_is():
    write_spec(budget=3)
    Path("decks").mkdir()
    Path("decks/in.txt").write_text("{x} {y}")
    Path("sim.py").write_text("import sys; print('f =', open(sys.argv[1]).read().split()[0], 'V')")
    cli(
        "run",
        "s.toml",
        "--template",
        "decks/in.txt",
        "--pattern",
        r"f = (\S+)",
        "--",
        *PYTHON,
        "sim.py",
        "decks/in.txt",
    )
    assert [t.value for t in trials()] == [t.params["x"] for t in trials()]


def test_the_users_own_folder_can_be_the_template():
    write_spec(budget=2)
    Path("sim.py").write_text("print({x} + {y})")
    cli("run", "s.toml", "--template", ".", "--", *PYTHON, "sim.py")
    names = {path.name for path in Path("s.trials/000001").iterdir()}
    assert names == {"s.toml", "sim.py", "evostream.json", "evostream.stdout", "evostream.stderr"}


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--", "./simulatr", "{x}"], "cannot start ./simulatr: no such program"),
        (["--", "python sim.py {x}"], "separate words"),
        (["--template", "nowhere", "--", *PYTHON], "does not exist"),
        (["--template", "s.toml", "--", *PYTHON], "placeholder such as {x}"),
        (["--pattern", "(", "--", *PYTHON], "not a regular expression"),
        (["--pattern", "(a)(b)", "--", *PYTHON], "one group per objective"),
        (["--result", "../r.json", "--", *PYTHON], "put {id} in its name"),
        (["--key", "a", "--", *PYTHON], "goes with --result"),
        (["--timeout", "0", "--", *PYTHON], "positive number"),
        (["--", *PYTHON, "{x[1]}"], "past the end of x"),
    ],
)
def test_a_run_that_cannot_work_says_why_and_records_nothing(words, message):
    write_spec(budget=5)
    (line,) = cli("run", "s.toml", *words, code=1).stderr.splitlines()
    assert message in line and [path.name for path in Path().iterdir()] == ["s.toml"]


@posix
def test_a_program_that_the_system_refuses_spends_no_budget():
    write_spec(budget=5)
    Path("sim").write_text("echo 1")
    Path("sim").chmod(0o755)
    assert "Exec format error" in cli("run", "s.toml", "--", "./sim", "{x}{y}", code=1).stderr
    assert cli_json("status", "s.toml")["spent"] == 0


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("import simulatr", "No module named 'simulatr'"),
        ("print('done')", "'done' is not a number"),
        ("print('nan')", "the value was nan"),
    ],
)
def test_a_command_that_always_fails_stops_after_a_few_with_its_own_error(script, words):
    write_spec(budget=500)
    assert words in run("--workers", 2, script=script, code=1).stderr.splitlines()[-1]
    assert 8 <= len(trials()) == len(folders()) <= 9


def test_exit_code_75_asks_for_a_retry():
    write_spec(budget=1)
    run(script="import os; print(1) if os.path.exists('up') else (open('up', 'w'), os._exit(75))")
    assert [t.state for t in trials()] == ["complete"] and folders() == ["000000", "000000.2"]


HANG = """
import os, subprocess, sys, time
if int(sys.argv[1]) < 2:
    sys.exit(print(1))
sleep = [sys.executable, "-S", "-c", "import time; time.sleep(90)"]
family = [subprocess.Popen(sleep, start_new_session=apart).pid for apart in (False, True)]
print(os.getpid(), *family, file=open("draft" + sys.argv[1], "w"), flush=True)
os.rename("draft" + sys.argv[1], "pids" + sys.argv[1])
time.sleep(90)
"""


def assert_all_ended():
    pids = [int(pid) for file in Path().glob("pids*") for pid in file.read_text().split()]
    assert pids and until(lambda: all(map(gone, pids)))


def test_a_time_out_ends_the_whole_tree_and_fails_the_trial():
    write_spec(budget=3)
    run("--timeout", 3, script=HANG, args=["{id}"])
    assert [t.reason for t in trials()] == [None, None, "timed out after 3 s"]
    assert_all_ended()


@posix
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_stopping_ends_the_programs_and_the_next_run_resumes(number):
    write_spec(budget=6)
    with started(
        "-m", "evostream", "run", "s.toml", "--workers", 2, "--", *PYTHON, "-c", HANG, "{id}"
    ) as process:
        until(lambda: len(list(Path().glob("pids*"))) == 2)
        process.send_signal(number)
        assert process.wait(30) == 128 + number
        assert "run the same command to resume" in process.stderr.read()
    assert_all_ended()
    run()
    assert [t.state for t in trials()] == ["complete"] * 6


@posix
def test_a_remote_worker_stops_promptly_though_its_server_is_gone():
    with (
        server_process(write_spec(budget=3)) as server,
        started(
            "-m", "evostream", "run", server.address, "--", *PYTHON, "-c", HANG, "{id}"
        ) as worker,
    ):
        until(lambda: list(Path().glob("pids*")))
        server.kill(), server.wait(), worker.terminate()
        assert worker.wait(30) == 143
    assert_all_ended()


def test_remote_workers_share_a_served_study_by_address_or_by_spec(monkeypatch):
    monkeypatch.setenv("EVOSTREAM_TOKEN", "secret")
    write_spec(budget=40)
    script = "import os; assert 'EVOSTREAM_TOKEN' not in os.environ\n" + BOWL
    with server_process("s.toml") as server:
        argv = "-m", "evostream", "run", server.address, "--", *PYTHON, "-c", script, "{x}", "{y}"
        with started(*argv) as other:
            best = run("--workers", 2, script=script).stdout
            assert other.communicate(timeout=60)[0] == best and other.returncode == 0
    assert [t.value for t in trials()] == [bowl(**t.params) for t in trials()] and len(
        trials()
    ) == 40
