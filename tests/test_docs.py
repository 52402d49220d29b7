import json
import re
from dataclasses import fields
from pathlib import Path

import pytest

import evostream as evo
from evostream.cli import spec
from evostream.net.verbs import CONTROL, VERBS
from evostream.strategies.registry import build
from tests.rig import (
    ROOT,
    SPECIALISTS,
    STRATEGIES,
    cli,
    cli_json,
    python,
    server_process,
    solve,
    write_spec,
)
from tools import reference
from tools.bench import pages

PAGES = [
    ROOT / "README.md",
    *sorted(ROOT.glob("docs/*.md")),
    *sorted(ROOT.glob("[ae]*/**/README.md")),
]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.S | re.M)


@pytest.mark.parametrize("page", [p for p in PAGES if blocks(p, "python")], ids=lambda p: p.name)
def test_the_python_examples_run(page):
    Path("page.py").write_text("\n".join(blocks(page, "python")), "utf-8")
    assert python("-W", "error", "-W", "ignore::DeprecationWarning", "page.py").stdout


def test_the_example_spec_is_sound():
    Path("s.toml").write_text(blocks(ROOT / "docs/command-line.md", "toml")[0])
    found = spec.read(Path("s.toml"))
    assert len(evo.Study(found.space.parameters, **found.keywords).ask().params) == 6


def test_the_plain_forms_load():
    program, machine, net = (
        evo.load(json.loads(b)) for b in blocks(ROOT / "docs/structures.md", "json")
    )
    assert (program(2.0), machine.evaluate("bab"), net.size) == (6.5, [0, 1, 0], 6)


def test_the_reference_is_that_of_the_docstrings():
    assert reference.PAGE.read_text("utf-8") == reference.page(), "run: python -m tools.reference"


def test_links_lead_somewhere():
    for page in PAGES:
        for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
            target = page.parent / file if file else page
            assert target.exists(), (page, file)
            if anchor:
                headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
                assert anchor in [re.sub("[`,]", "", h).lower().replace(" ", "-") for h in headings]


def test_every_method_event_and_setting_is_documented():
    settings = [f.name for name in STRATEGIES for f in fields(build(name))]
    events = [kind.type for kind in evo.Event.__subclasses__()]
    live = [f.name for f in fields(build("live"))]
    places = {"protocol": VERBS | CONTROL, "python": events, "live": live}
    places["structures"] = [f.name for f in fields(build("gp"))] + SPECIALISTS
    places |= {"strategies designs": settings + STRATEGIES, "choosing": STRATEGIES}
    for titles, names in places.items():
        text = "".join((ROOT / f"docs/{page}.md").read_text("utf-8") for page in titles.split())
        assert [name for name in names if f"`{name}`" not in text] == []


def test_the_readmes_strategy_is_served_killed_and_resumed_by_the_command():
    Path("climber.py").write_text(blocks(ROOT / "README.md", "python")[-1])
    target = write_spec(strategy="climber", budget=30, seed=1)
    assert "--load FILE.py" in cli("serve", target, code=1).stderr
    for _ in range(2):
        with server_process(target, "tcp://127.0.0.1:0", "--load", "climber.py") as server:
            with evo.Client(server.address) as client:
                solve(client, count=15)
            server.kill()
    assert cli_json("status", target)["complete"] == 30  # which needs none of its code
    assert "--load FILE.py" in cli("ask", "s.evo", code=1).stderr
    straight = (
        "import climber, evostream as evo; from tests.rig import XY, solve, bowl\n"
        "print(solve(evo.Study(XY, strategy='climber', budget=30, seed=1)).best_value)"
    )
    assert float(python("-c", straight).stdout) == cli_json("best", target)["value"]


def test_the_scorecard_is_that_of_the_tables():
    assert pages.tables()["Goals"] == pages.scorecard()
    assert not any(" 0 of 0" in line.replace("*", "") for line in pages.scorecard())
