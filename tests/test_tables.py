import csv
import itertools
import json
import math
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evostream as evo
from evostream.tables import columns, export, frame, ingest
from tests.rig import XY, bowl, cli, cli_json, plain, served, solve, write_spec
from tools.trust.stored import SYSTEM

SPACE = {
    "kp": evo.Float(0, 5000),
    "taps": evo.Int(1, 8),
    "filter": evo.Categorical(["None", "low pass"]),
}
CLEAN = "kp,taps,filter,value\n1.5,2,None,0.25\n1234.5,8,low pass,-3e-05\n"


def outcomes(study):
    return [
        (
            plain(t.params),
            t.state,
            t.value,
            t.constraints,
            plain(t.applied),
            t.metrics,
            t.reason or "",
        )
        for t in study.trials()
        if t.state in ("complete", "failed")
    ]


def imported(text, space=SPACE, **keywords):
    Path("in.csv").write_text(text, "utf-8", newline="")
    study = evo.Study(space, **keywords)
    return study, ingest(study, "in.csv")


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";").replace(".", ","),
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        "Rig 2, Monday,,\n\n" + CLEAN.replace("\n", "\n,,,\n\n"),
        'Value , FILTER,Taps, KP,notes\n0.25, none ,2.0,1.50,ok\n−3E-05,Low Pass,8,"1,234.5"',
        "kp;taps;filter;value;\n1,5;2;None;,25;\n1.234,5;8;low pass;-0,00003;\n",
        CLEAN.replace("1.5", '"1,5"').replace("\n1234.5", '\nkp,taps,filter,value\n"1 234,5"'),
    ],
    ids=range(9),
)
def test_a_table_as_people_save_it_gives_the_same_results(text):
    assert outcomes(imported(text)[0]) == outcomes(imported(CLEAN)[0]) != []


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("x,2,None,1", "row 4, column kp: 'x' is not a number"),
        ("1.2.3,2,None,1", "row 4, column kp: '1.2.3' is not a number"),
        (",2,None,1", "row 4, column kp: it is empty"),
        ("1,2,lowpas,1", "row 4, column filter: .* did you mean 'low pass'"),
        ("1,2,None,#DIV/0!", "row 4, column value"),
        ('"1,234",2,None,1', "row 4, column kp: '1,234' could have a decimal mark or a thousands"),
        ("1,5,2,None,1", "row 4 has more cells than the header"),
        ('1,2,"None,1', "a quote left open"),
    ],
)
def test_a_bad_cell_is_named_and_nothing_is_taken(row, message):
    Path("in.csv").write_text(CLEAN + row)
    study = evo.Study(SPACE)
    with pytest.raises(evo.Invalid, match=message):
        ingest(study, "in.csv")
    assert study.status()["seq"] == 0


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("kp;taps;filter;value\n1.234;2;None;0,5", "'1.234' could have a decimal mark"),
        (CLEAN.replace("value", "cost"), "no column for value; row 1 has kp, taps, filter, cost"),
        (CLEAN.replace("value", "value,value"), "2 columns named value"),
        (CLEAN.replace("value", "value,constraint"), "should be constraint_0"),
        (
            "kp,taps,filter,value,constraint_0\n1,2,None,3,0\n1,2,None,4,",
            "row 3: earlier results had 1",
        ),
        ("", "it is empty"),
    ],
)
def test_a_table_that_is_ambiguous_or_incomplete_is_refused(text, message):
    with pytest.raises(evo.Invalid, match=message):
        imported(text)


def test_old_results_outside_the_bounds_are_listed_and_repeats_in_one_table_both_count():
    study, report = imported(CLEAN + "9999,2,None,1\n1.5,2,None,0.25\n3,3,None,nan\n")
    assert report["skipped"] == [
        {"row": 4, "reason": "kp: 9999.0 is outside the range from 0.0 to 5000.0"}
    ]
    assert [t.state for t in study.trials()] == ["complete"] * 3 + ["failed"]
    assert ingest(study, "in.csv")["duplicate"] == 4 == len(list(study.trials()))


def test_a_batch_is_run_by_hand_in_a_spreadsheet_that_rounds_and_imported_twice():
    spec = write_spec(seed=1)
    with evo.Study(XY, path="s.evo", seed=1) as study:
        study.ask_many(10)
    cli("export", spec, "batch.csv")
    header, *rows = csv.reader(Path("batch.csv").read_text().splitlines())
    assert header == ["id", "state", "x", "y", "value"]
    rows = [
        [id, state, f"{float(x):.3f}", f"{float(y):.3E}", (int(id) < 7 and id) or ""]
        for id, state, x, y, _ in rows
    ]
    Path("batch.csv").write_text("\n".join(map(",".join, [header, *rows[::-1]])))
    assert cli("import", spec, "batch.csv").stdout.startswith("7 told, 0 added, 0 already there, 3")
    assert cli("import", spec, "batch.csv").stdout.startswith("0 told, 0 added, 7 already there, 3")
    assert [cli_json("status", spec)[state] for state in ("complete", "pending")] == [7, 3]

    study = evo.Study.open("s.evo")
    rows[7][4], rows[8][4], rows[8][2] = "1", "1", "4.999"
    for changed, message in (
        (rows, "row 10: trial 8 went out with other params"),
        ([rows[7], [*rows[0][:4], "5"]], "row 3: trial 0 already has another outcome"),
    ):
        Path("batch.csv").write_text("\n".join(map(",".join, [header, *changed])))
        with pytest.raises(evo.Error, match=message):
            ingest(study, "batch.csv")
        assert len(study.pending) == 3


def test_another_studys_export_is_a_warm_start_even_where_the_ids_clash():
    export(evo.minimize(bowl, XY, budget=30, seed=1), "old.csv")
    study = solve(evo.Study(XY, seed=2), count=5)
    study.ask()
    with served(study) as address, evo.Client(address) as client:
        assert [ingest(client, "old.csv")[key] for key in ("added", "duplicate")] == [30, 30]
    assert (study.status()["complete"], len(study.pending)) == (35, 1)


NASTY = ["=1+1", "-x", "@a", "'=b", "'", " c", "", "1", 1, True, None, "null", 'a,"b";\n', "é", 2.5]


@settings(max_examples=25)
@given(st.lists(st.text() | st.sampled_from(NASTY[:8]), min_size=4, max_size=4), st.booleans())
def test_an_export_stays_text_in_a_spreadsheet_and_imports_back_unchanged(reasons, named):
    space = {"=c": evo.Categorical([c for c in NASTY if c is not True]), "value": evo.Float(-1, 1)}
    space |= {
        "v": evo.Vector(2, -1, 1),
        "V": evo.Bits((2, 2)),
        "p": evo.Permutation(3),
        "f": evo.Program(),
    }
    direction = {"+a": "minimize", "id": "maximize"} if named else ["minimize"] * 2
    study = evo.Study(space, direction=direction, strategy="random", seed=len(reasons[0]))
    for k, trial in enumerate(study.ask_many(30)):
        if k < 4:
            study.fail(trial, reasons[k].replace("\0", "").rstrip())
        elif k % 9:
            extras = {"applied": {"value": 7}, "metrics": {"=m": [1]}} if k % 4 == 0 else {}
            study.tell(trial, [-k / 7, 1e-300 * k], constraints=[k - 20.5], **extras)
    study.retract(5)
    export(study, "out.csv")
    with open("out.csv", encoding="utf-8-sig", newline="") as stream:
        for cell in (cell for row in csv.reader(stream) for cell in row):
            assert cell.lstrip()[:1] not in [*"=+-@"] or math.isfinite(float(cell))
    fresh, before = evo.Study(space, direction=direction), study.snapshot()
    for target in (study, fresh, fresh):
        ingest(target, "out.csv")
    assert study.snapshot() == before and outcomes(fresh) == outcomes(study)


def test_fuzzy_systems_machines_and_networks_import_back_too():
    space = {"s": evo.Fuzzy(SYSTEM), "m": evo.Machine(), "w": evo.Network(1, 1, 2, evolve="units")}
    export(study := evo.minimize(lambda s, m, w: s(0.2) + w(1.0), space, budget=9), "out.csv")
    fresh = evo.Study(space)
    assert [ingest(each, "out.csv")["added"] for each in (study, fresh, fresh)] == [0, 9, 0]
    assert all(
        t.params["s"](0.2) + t.params["w"](1.0) == pytest.approx(t.value) for t in fresh.trials()
    )


def test_a_vector_may_have_a_column_for_each_element():
    study, _ = imported("v[1];v[0];value\n0,5;1;3", {"v": evo.Vector(2, 0, 1)})
    assert study.best_params["v"].tolist() == [1, 0.5]


def test_json_lines_and_a_frame_have_every_trial():
    study = solve(evo.Study(XY), count=3)
    study.fail(study.ask(worker="rig"), "stuck")
    export(study, "out.jsonl")
    lines = list(map(json.loads, Path("out.jsonl").read_text().splitlines()))
    assert [line["params"] for line in lines] == [trial.params for trial in study.trials()]
    table = frame(study)
    assert list(table) == ["state", "x", "y", "value", "reason", "worker", "seconds"]
    assert (table.value.min(), table.reason[3]) == (study.best_value, "stuck")
    with pytest.raises(evo.Invalid, match=r"ends in \.csv or \.jsonl"):
        export(study, "s.evo")


def test_a_header_alone_imports_nothing():
    assert imported(CLEAN.partition("\n")[0])[1]["added"] == 0


def test_thousands_of_columns_or_choices_take_no_more_work_than_their_cells(monkeypatch):
    space = {f"x{k}": evo.Float(0, 1) for k in range(3000)} | {"c": evo.Categorical(range(3000))}
    study = evo.minimize(lambda c, **_: c, space, strategy="random", budget=4)
    calls = itertools.count()
    for module, name in ((columns, "key"), (json, "dumps")):
        plain_call = getattr(module, name)
        monkeypatch.setattr(
            module, name, lambda *a, f=plain_call, **k: (next(calls), f(*a, **k))[1]
        )
    export(study, "out.csv")
    ingest(fresh := evo.Study(space), "out.csv")
    assert next(calls) < 100 * 3000 and outcomes(fresh) == outcomes(study)
