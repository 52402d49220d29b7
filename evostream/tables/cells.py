"""One value as the text of a cell, and back."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterable
from functools import cached_property, partial
from typing import Any

from evostream.basics import checks
from evostream.basics.files import from_json
from evostream.errors import Invalid
from evostream.space import Categorical, Parameter
from evostream.space.structures import Structure

# A spreadsheet runs a cell that begins like this. With an apostrophe in front, it is text.
_ACTIVE = re.compile(r"\s*[=+\-@＝＋－＠]|['\s]")
_NUMBER = re.compile(r"[+-]?(\d[\d.,]*|[.,]\d+)(e[+-]?\d+)?|[+-]?(nan|inf|infinity)", re.I | re.A)
_PLAIN = re.compile(r"-?\d+(\.(\d{1,2}|\d{4,}))?(e[+-]\d+)?", re.A)  # which is never in doubt
_GROUPED = r"[+-]?[1-9]\d{0,2}(%s\d{3})+"


def defused(text: str) -> str:
    return f"'{text}" if _ACTIVE.match(text) else text


def restored(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _ACTIVE.match(cell, 1) else cell.strip()


def spelling(value: Any) -> str:
    """Text is itself. The rest is JSON."""
    return defused(value) if isinstance(value, str) else _json(value)


def _json(value: Any) -> str:
    return json.dumps(checks.plain(value), ensure_ascii=False, separators=(",", ":"))


def spellings(parameter: Categorical) -> list[str]:
    """Of each choice. Text is JSON too if it is empty, or could be taken for another choice."""
    others = set(map(json.dumps, parameter.choices))
    return [
        spelling(choice)
        if isinstance(choice, str) and choice and choice == choice.strip() and choice not in others
        else _json(choice)
        for choice in parameter.choices
    ]


def _mark(text: str) -> str:
    """The decimal mark that a number is sure to have, if it has one."""
    if _PLAIN.fullmatch(text):
        return "." * ("." in text)
    marks = re.findall("[.,]", text)
    if not marks or not _NUMBER.fullmatch(text):
        return ""
    if len(set(marks)) > 1:
        return str(marks[-1])
    return "" if re.fullmatch(_GROUPED % re.escape(marks[0]), text) else str(marks[0])


class Cells:
    """Reads the cells of one table, whose numbers say what 1,234 or 1.234 means in it."""

    def __init__(self, numbers: Iterable[str] = (), separator: str = ",") -> None:
        self._numbers, self._separator = numbers, separator

    @cached_property
    def _marks(self) -> set[str]:
        marks = {_mark(text.replace("−", "-")) for text in self._numbers} - {""}
        return marks or ({"."} if self._separator == "," else set())

    def number(self, cell: str) -> float:
        if _PLAIN.fullmatch(cell):
            return float(cell)
        text = cell.strip().lstrip("'").replace("−", "-")
        text = re.sub(r"(?<=\d)[ '\xa0\u202f](?=\d{3}(\D|$))", "", text)
        if not _NUMBER.fullmatch(text):
            raise Invalid(f"{checks.show(cell)} is not a number" if text else "it is empty")
        used = {*re.findall("[.,]", text)}
        if not (mark := _mark(text)) and used:
            # A lone point is a decimal point unless the table has decimal commas.
            if text.count(*used) > 1:
                mark = "," if used == {"."} else "."
            elif self._marks == used or (used == {"."} and "," not in self._marks):
                (mark,) = used
            else:
                raise Invalid(
                    f"{cell!r} could have a decimal mark or a thousands separator; save the table "
                    "with one kind of decimal mark, and no thousands separators"
                )
        group = "." if mark == "," else ","
        if text.count(mark or ".") > 1 or (
            group in text and not re.match(_GROUPED % re.escape(group) + r"(?![\d])", text)
        ):
            raise Invalid(f"{checks.show(cell)} is not a number")
        return float(text.replace(group, "").replace(",", "."))

    def reader(self, parameter: Parameter) -> Callable[[str], Any]:
        """From a cell to a plain value of the parameter's kind, which may be out of its range."""
        if isinstance(parameter, Categorical):
            words = map(restored, spellings(parameter))
            return partial(self._choice, dict(zip(words, parameter.choices)))
        return partial(_composite if parameter.dims else self._single, parameter)

    def _single(self, parameter: Parameter, cell: str) -> float:
        return parameter.columns(self.number(cell))[0]

    def _choice(self, spelt: dict[str, Any], cell: str) -> Any:
        if (text := restored(cell)) in spelt:
            return spelt[text]
        found = [choice for word, choice in spelt.items() if word.casefold() == text.casefold()]
        if not found and _NUMBER.fullmatch(text):
            number = self.number(text)
            found = [c for c in spelt.values() if type(c) in (int, float) and c == number]
        return found[0] if len(found) == 1 else checks.one_of(text, spelt, "choice")


def _composite(parameter: Parameter, cell: str) -> Any:
    text = restored(cell)
    value = text if isinstance(parameter, Structure) and text[:1] not in '{"' else from_json(text)
    parameter.columns(value)
    return value
