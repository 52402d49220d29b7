import math
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import evostream as evo
from evostream.workers import readout
from evostream.workers.templates import Placeholders


def output(data):
    Path("out").write_bytes(data)
    return Path("out")


@pytest.mark.parametrize(
    ("data", "value"),
    [
        (b"log 1\n-1.5e-3\n\n  \n", -0.0015),
        (b"\xef\xbb\xbf2\r\n", 2),
        (b"50%\r100%\r  1.5D+03", 1500),
        (b"caf\xe9\n+.5\n", 0.5),
        (b"x" * 2**21 + b"\n7\n", 7),
        (b"-Inf\n", -math.inf),
        (b'{"value": 3}\n', {"value": 3}),
    ],
    ids=range(7),
)
def test_the_last_line_is_read_as_programs_print_it(data, value):
    assert readout.from_last_line(output(data), 1) == value


@pytest.mark.parametrize("line", ["1 2.5", "1,2.5", "1, 2.5", "1;2.5", "1\t2.5", "[1, 2.5]"])
def test_several_objectives_take_any_separator(line):
    assert readout.parse(line, 2) == [1, 2.5]


@pytest.mark.parametrize(
    ("line", "count", "message"),
    [
        (b"1,5", 1, "write decimals with a point"),
        (b"1,5 2,5", 2, "write decimals with a point"),
        (b"cost = 3", 1, "is not a number"),
        (b"1 2", 1, "is not a number"),
        (b"1_000", 1, "is not a number"),
        (b" \n", 1, "printed nothing"),
    ],
)
def test_an_ambiguous_line_is_refused(line, count, message):
    with pytest.raises(evo.Invalid, match=message):
        readout.from_last_line(output(line), count)


@given(st.floats(allow_nan=False))
def test_a_float_goes_through_an_argument_and_back_exactly(value):
    assert readout.number(Placeholders(["x"]).fill(b"{x}", {"x": value}).decode()) == value


def test_a_pattern_takes_its_last_match_with_constraints_and_metrics():
    pattern = readout.Pattern(r"^f=(\S+) g=(?P<constraint1>\S+) t=(?P<time>\S+)$", 1, [])
    result = pattern.read(output(b"f=9 g=9 t=9\r\nf=1 g=-2 t=3\r\nbye\r\n"))
    assert result == {"value": [1], "constraints": [-2], "metrics": {"time": 3}}
    named = readout.Pattern(r"(?P<b>\S+) (?P<a>\S+)", 2, ["a", "b"])
    assert named.read(output(b"1 2"))["value"] == [2, 1]


@pytest.mark.parametrize(
    ("pattern", "text"),
    [
        (r"= ([\d.]+)", b"= 1.5e-03"),
        (r"= (\d+)", b"= 1.5"),
        (r"([\d.]+) V", b"-1.5 V"),
        (r".*(\d+\.\d+)", b"f 12.5"),
        (r"= ([\d.]+)", b"= 1,5\n"),
    ],
)
def test_a_pattern_that_takes_part_of_a_number_is_caught(pattern, text):
    with pytest.raises(evo.Invalid, match="only part of a number"):
        readout.Pattern(pattern, 1, []).read(output(text))


def test_a_key_leads_into_a_json_file():
    file = output('{"runs": [{"drag": 1}, {"drag": 2}]}'.encode("utf-16"))
    assert readout.from_file(file, ("runs.-1.drag",)) == [2]
    with pytest.raises(evo.Invalid, match="did you mean 'drag'"):
        readout.from_file(file, ("runs.0.Drag",))


def test_only_declared_names_and_the_id_are_replaced():
    values = {"r": 1e-7, "v": [[True, False]], "c": "{r} \\1", "id": 4}
    text = b"{r} {R} {2*r} {{r}} ${r} {} {v} {v[0][1]} {c} {id} \xe9\r\n"
    filled = b"1e-07 {R} {2*r} {1e-07} ${r} {} [[true,false]] false {r} \\1 4 \xe9\r\n"
    assert Placeholders(["r", "v", "c"]).fill(text, values) == filled
