"""Reading `.fis` files, as MATLAB, Octave and fuzzylite write them and as people edit them."""

from __future__ import annotations

import math
import os
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Any, TypeVar

from evostream.basics import checks, files
from evostream.errors import Invalid
from evostream.fuzzy.norms import ANDS, ORS
from evostream.fuzzy.outline import DEFUZZIFIERS
from evostream.fuzzy.parts import Clause, Rule, Term, Variable, checked_name
from evostream.fuzzy.shapes import SHAPES
from evostream.fuzzy.system import MAX_RULES, WEIGHINGS, System, check_rule, check_terms, method

T = TypeVar("T")

MAX_SIZE = 16 * 2**20
MAX_LINE = 100_000
_NAME = r"""'(?:[^']|'')*'|"[^"]*\""""
_COMMENT = re.compile(rf"({_NAME})|[%#].*")
_TERM = re.compile(rf"({_NAME}|[^:]*):\s*([^,]*),\s*\[([^\]]*)\](.*)")
_RULE = re.compile(r"([^(:]*)\(([^)]*)\)\s*:\s*(\S+)")
_METHODS = {
    "AndMethod": ("and_method", ANDS),
    "OrMethod": ("or_method", ORS),
    "ImpMethod": ("implication", ANDS),
    "AggMethod": ("aggregation", ORS),
}
_SYSTEM_KEYS = (
    *("Name", "Type", "Version", "NumInputs", "NumOutputs", "NumRules", *_METHODS),
    *("DefuzzMethod", "DisableStructuralChecks"),
)


def _at(line: int) -> AbstractContextManager[None]:
    return checks.about(f"line {line}")


@dataclass
class Section:
    title: str
    line: int
    rows: list[tuple[int, str]] = field(default_factory=list)
    entries: dict[str, tuple[int, str]] = field(default_factory=dict)

    def index(self, known: Sequence[str], numbered: str = "") -> None:
        """Read the rows as KEY=VALUE. A key is in `known`, or is `numbered` and a number."""
        spelling = {key.lower(): key for key in known}
        for line, row in self.rows:
            with _at(line):
                key, equals, value = (part.strip() for part in row.partition("="))
                if not equals:
                    raise Invalid(f"expected KEY=VALUE, got {checks.show(row)}")
                if key.lower() == "typereductionmethod":
                    raise Invalid("type-2 systems are not supported")
                if numbered and (found := re.fullmatch(rf"(?i){numbered}\s*(\d{{1,9}})", key)):
                    key = f"{numbered}{int(found[1])}"
                else:
                    key = spelling.get(key.lower()) or checks.one_of(key, known, "key")
                if key in self.entries:
                    raise Invalid(f"{key} is given twice in [{self.title}]")
                self.entries[key] = line, value

    def get(self, key: str, read: Callable[[str], T]) -> T:
        if key not in self.entries:
            raise Invalid(f"line {self.line}: [{self.title}] lacks {key}")
        line, value = self.entries[key]
        with _at(line):
            return read(value)

    def expect(self, key: str, count: int, what: str) -> None:
        """The file's own counts show where it was cut short, or edited in one place only."""

        def compare(text: str) -> None:
            if (said := _number(text)) != count:
                raise Invalid(f"{key} is {said:g}, but the file has {count} {what}")

        self.get(key, compare)


def _text(value: str) -> str:
    value = value.strip()
    if len(value) > 1 and value[0] == value[-1] and value[0] in "'\"":
        value = value[1:-1].replace("''", "'")
    elif value.startswith(("'", '"')):
        raise Invalid(f"the quote in {checks.show(value)} is not closed")
    return checked_name(value, "a name")


def _number(word: str) -> float:
    try:
        if "_" not in word and math.isfinite(value := float(word.replace("\u2212", "-"))):
            return value
    except ValueError:
        pass
    raise Invalid(f"expected a finite number, got {checks.show(word.strip())}")


def _numbers(text: str) -> list[float]:
    if re.search(r"\d,\d", text) and re.search(r"\d\s+[-+]?\d", text):
        raise Invalid(f"[{text[:80]}] seems to have decimal commas; write decimal points")
    return [_number(word) for word in text.replace(",", " ").split()]


def _range(value: str) -> list[float]:
    ends = _numbers(value.removeprefix("[").removesuffix("]"))
    if len(ends) != 2 or not ends[0] < ends[1]:
        raise Invalid(f"a range is [LOW HIGH] with LOW below HIGH, got {checks.show(value)}")
    return ends


def _sections(text: str) -> dict[str, Section]:
    sections: dict[str, Section] = {}
    current = None
    for line, raw in enumerate(re.split(r"\r\n|\r|\n", text), 1):
        if len(raw) > MAX_LINE:
            raise Invalid(f"line {line}: it is longer than the limit of {MAX_LINE} characters")
        row = _COMMENT.sub(r"\1", raw.strip().removeprefix("%evostream ")).strip()
        if found := re.fullmatch(r"\[\s*([A-Za-z]+)\s*(\d{0,9})\s*\]", row):
            with _at(line):
                kinds = ("System", "Input", "Output", "Rules")
                title = checks.one_of(found[1].capitalize(), kinds, "section") + found[2]
                if title in sections:
                    raise Invalid(f"[{title}] is given twice")
            current = sections[title] = Section(title, line)
        elif row and current:  # text above the first section is a title
            current.rows.append((line, row))
    if "System" not in sections:
        raise Invalid("line 1: this is not a .fis file, as it has no [System] section")
    return sections


def _term(value: str, inputs: int) -> tuple[str, Term]:
    if not (found := _TERM.fullmatch(value)) or found[4].strip():
        raise Invalid(f"expected 'NAME':'SHAPE',[NUMBERS], got {checks.show(value)}")
    shape, params = _text(found[2]).strip().lower(), _numbers(found[3])
    if shape != "discretemf" and len(params) <= 4:  # older MATLABs pad the numbers to four
        wanted = {"constant": 1, "linear": inputs + 1}.get(shape)
        params = params[: len(SHAPES[shape].roles) if shape in SHAPES else wanted]
    return _text(found[1]), Term(shape, params)


def _variable(section: Section, sugeno: bool, inputs: int) -> Variable:
    output = section.title.startswith("Output")
    section.index(("Name", "Range", "NumMFs", "Default"), numbered="MF")
    name, (low, high) = section.get("Name", _text), section.get("Range", _range)

    def term(value: str) -> tuple[str, Term]:
        pair = _term(value, inputs)
        check_terms(Variable(name, low, high, [pair]), sugeno and output, inputs)
        return pair

    count = sum(key.startswith("MF") for key in section.entries)
    section.expect("NumMFs", count, f"terms in [{section.title}]")
    terms = [section.get(f"MF{number + 1}", term) for number in range(count)]
    given = section.entries.get("Default", (0, "nan"))[1].lower() != "nan"
    default = section.get("Default", _number) if given else None
    with _at(section.line):
        variable = Variable(name, low, high, terms, default)
        check_terms(variable, sugeno and output, inputs, output)
    return variable


def _clauses(indices: Sequence[float], variables: Sequence[Variable]) -> tuple[Clause, ...]:
    """An index is negative for `not`. As in Octave, ten times its fraction is a hedge's power."""
    clauses = []
    for place, (index, variable) in enumerate(zip(indices, variables)):
        term, hundredths = divmod(round(100 * min(abs(index), 1e9)), 100)
        if term > len(variable.terms) or (index and not term):
            raise Invalid(f"{variable.name} has no term {abs(index):g}")
        if term:
            clauses.append(Clause(place, term - 1, hundredths / 10 or 1.0, index < 0))
    return tuple(clauses)


def _rule(row: str, inputs: Sequence[Variable], outputs: Sequence[Variable]) -> Rule:
    if not (found := _RULE.fullmatch(row)):
        raise Invalid(f"a rule looks like '1 2, 3 (1) : 1', got {checks.show(row)}")
    ifs, _, thens = found[1].rpartition(",")
    conditions, conclusions = (
        [_number(word) for word in part.replace(",", " ").split()] for part in (ifs, thens)
    )
    if (len(conditions), len(conclusions)) != (len(inputs), len(outputs)):
        raise Invalid(
            f"a rule needs {len(inputs)} and {len(outputs)} numbers either side of its comma, "
            f"got {len(conditions)} and {len(conclusions)}"
        )
    if (connection := _number(found[3])) not in (1, 2):
        raise Invalid(f"a rule ends in 1 for 'and' or 2 for 'or', got {found[3]}")
    weight = checks.finite(_number(found[2]), "the weight", 0, 1)
    clauses = _clauses(conditions, inputs)
    return Rule(
        clauses, _clauses(conclusions, outputs), weight, connection == 2 and len(clauses) > 1
    )


def loads(text: str) -> System:
    """A system from the text of a `.fis` file."""
    if not isinstance(text, str) or len(text) > MAX_SIZE:
        raise Invalid(
            f"expected up to {MAX_SIZE} characters of a .fis file, got {checks.show(text)}"
        )
    sections = _sections(text.removeprefix("\ufeff"))
    head = sections.pop("System")
    head.index(_SYSTEM_KEYS)
    kind = head.get("Type", lambda value: method(_text(value), ("mamdani", "sugeno"), "type"))
    sugeno = kind == "sugeno"
    named = ("DefuzzMethod", ("defuzzifier", WEIGHINGS if sugeno else DEFUZZIFIERS))
    methods: dict[str, Any] = {}
    for key, (keyword, known) in (*_METHODS.items(), named):
        if key == "DefuzzMethod" or head.get(key, _text):  # fuzzylite leaves unused ones empty
            with _at(head.entries.get(key, (head.line,))[0]):
                methods[keyword] = method(_text(head.entries.get(key, (0, ""))[1]), known, key)

    groups = []
    for role in ("Input", "Output"):
        count = sum(title.startswith(role) for title in sections)
        head.expect(f"Num{role}s", count, f"[{role}] sections")
        groups.append([sections.pop(f"{role}{n + 1}", None) for n in range(count)])
    table = sections.pop("Rules", Section("Rules", head.line))
    for stray in sections.values():
        raise Invalid(f"line {stray.line}: [{stray.title}] is out of sequence")
    inputs, outputs = ([_variable(s, sugeno, len(groups[0])) for s in g if s] for g in groups)

    rules: list[Rule] = []
    for line, row in table.rows:
        with _at(line):
            checks.whole(len(rules) + 1, "the number of rules", high=MAX_RULES)
            rules.append(_rule(row, inputs, outputs))
            check_rule(rules[-1], sugeno)
    head.expect("NumRules", len(rules), "rules")
    name = head.get("Name", _text)
    with _at(head.line):
        return System(inputs, outputs, rules, name=name, **methods)  # type: ignore[arg-type]


def load(path: str | os.PathLike[str]) -> System:
    """A system from a MATLAB, Octave or fuzzylite `.fis` file."""
    with checks.about(str(path)):
        return loads(files.read(path, MAX_SIZE))
