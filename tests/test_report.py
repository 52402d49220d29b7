"""The terminal view, the report and the dashboard, the last two in a real browser."""

import json
import re
import shutil
import urllib.error
import urllib.request
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright

import evostream as evo
from evostream.report import page as pages
from evostream.report.ledger import Ledger
from tests.rig import XY, bowl, cli, server_process, solve, started, write_spec

MARKUP = "<img src=x onerror=alert(1)></script>"


@pytest.fixture
def page(need):
    """A browser's tab, which must end with nothing in its console."""
    need(shutil.which("chromium"), "chromium is not installed")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        tab = browser.new_context(permissions=["clipboard-read", "clipboard-write"]).new_page()
        errors = []
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        for event in ("pageerror", "dialog"):
            tab.on(event, lambda error: errors.append(error))
        expect.set_options(timeout=30_000)
        yield tab
        browser.close()
    assert errors == []


@contextmanager
def dashboard(target):
    with started("-m", "evostream", "dashboard", target, "--port", 0) as process:
        yield process.stdout.readline().split()[-1]


def test_the_dashboard_follows_workers_and_outlasts_a_restart_of_the_server(page):
    spec, facts = write_spec(budget=60, seed=1), page.locator("#facts")
    with (
        server_process(spec) as server,
        dashboard(server.address) as url,
        evo.Client(server.address) as worker,
    ):
        page.goto(url)
        expect(page.locator("#note")).to_have_text("No trial has gone out yet.")
        page.evaluate("window.sameDocument = true")
        solve(worker, count=20)
        expect(facts).to_contain_text("20 of 60")
        server.kill()
        expect(page.locator("#trouble")).to_contain_text("cannot reach")
        with server_process(spec, server.address):
            solve(worker)
            expect(facts).to_contain_text("finished (budget)")
            expect(page.locator("#trouble")).to_be_empty()
            page.get_by_text("Copy as JSON").click()
            assert json.loads(page.evaluate("navigator.clipboard.readText()")) == worker.best_params
        assert page.evaluate("window.sameDocument")
        assert page.locator(".js-plotly-plot").first.locator(".point").count() == 61
        with pytest.raises(urllib.error.HTTPError, match="403"):
            urllib.request.urlopen(urllib.request.Request(url, headers={"Host": "example.org"}))
        page.goto("about:blank")


def test_a_report_needs_no_network_and_keeps_users_text_as_text(page):
    space = {"<b>x</b>": evo.Float(0, 1), "c": evo.Categorical(["<i>a</i>", "%{x}"])}
    study = evo.Study(space, direction={"<u>f": "minimize", "g": "maximize"}, seed=0)
    for k in range(20):
        study.tell(study.ask(worker="<a href='x'>w</a>"), [k, k % 7])
    study.fail(study.ask(), MARKUP)
    evo.report.write(study, "r.html")
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(Path("r.html").resolve().as_uri())
    for words in (MARKUP, "<b>x</b>", "<i>a</i>", "<u>f", "<a href='x'>w</a>", "Pareto front"):
        expect(page.locator("#tables" if words == MARKUP else "#charts")).to_contain_text(words)
    assert len(requests) == 1 and page.locator("img, #charts a[href]").count() == 0
    buttons = {each.get_attribute("data-title") for each in page.locator(".modebar-btn").all()}
    assert len(buttons) == 4 and not any("Share" in title for title in buttons)  # it would upload


def test_a_long_study_is_sampled_but_keeps_its_best_trials():
    study = evo.Study(XY, strategy="random", seed=0)
    batch = study.ask_many(12_000)
    study.tell_many(batch, values := bowl(**batch.params))
    trials, best, _ = evo.report.figures(study)["convergence"].data
    assert len(trials.x) <= 3000 and {*np.argsort(values)[:100]} <= {*trials.x}
    assert best.x == (study.best_trial.id,)


def test_a_live_study_shows_its_limit_and_where_it_went_back():
    study = evo.Study(XY, strategy=evo.strategies.Live(limit=30), start={"x": 0, "y": 0}, seed=0)
    solve(study, count=10).tell(study.ask(), 99.0)
    solve(study, count=5).rollback(2)
    figures = evo.report.figures(study)
    traces = {trace.name: trace for trace in figures["convergence"].data}
    assert (traces["limit"].y[0], traces["fallback"].x[0], traces["rollback"].x[0]) == (30, 11, 15)
    assert len(figures["parameter 1"].data[0].y) == 16


def test_every_kind_of_parameter_and_extreme_values_make_a_page():
    space = {
        "f": evo.Program(),
        "b": evo.Bits(3),
        "p": evo.Permutation(3),
        "v": evo.Vector(99, 0, 1),
    }
    study = evo.Study(space | {"k": evo.Int(2, 2)})
    for value in (1e308, -1e308, 0.0):
        study.tell(study.ask(), value)
    assert "size of f" in pages.html(pages.contents(Ledger.of(study), "title"))


def test_watch_shows_the_trend_the_workers_and_the_failures_as_plain_text():
    with evo.Study(XY, path="s.evo", budget=100, seed=0) as study:
        for _ in range(30):
            study.tell(trial := study.ask(worker="rig-1"), bowl(**trial.params))
        study.fail(study.ask(worker="rig-1"), "[bold]hot\x1b[2J")
        study.ask(worker="rig-2")
        out = cli("watch", "s.evo", "--once").stdout
        for pattern in (
            rf"Best value +{study.best_value:.6g}",
            "Trend +█.*▁",
            "31 of 100",
            "Time left",
        ):
            assert re.search(pattern, out), out
        assert re.search(r"rig-1 +idle .* trial 30 failed.*\nrig-2 +on trial 31", out)
        assert r"[bold]hot\x1b[2J" in out and "\x1b" not in out
        with started("-m", "evostream", "watch", "s.evo", "--every", 0.05) as process:
            study.edit(budget=31)
            assert "finished (budget)" in process.communicate(timeout=60)[0]


def test_the_best_so_far_leaves_out_what_an_edit_has_put_outside_the_space():
    study = evo.Study(XY)
    for x, value in ((1, 9.0), (4, 1.0), (2, 5.0)):
        study.add({"x": x, "y": 0}, value)
    study.edit(space={"x": evo.Float(0, 3)})
    traces = {trace.name: trace for trace in evo.report.figures(study)["convergence"].data}
    assert traces["best so far"].y == (9, 5, 5)
