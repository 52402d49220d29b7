"""Rules as sentences: "if error is low and rate is not high then valve is open with 0.5"."""

from __future__ import annotations

import re
from collections.abc import Sequence

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.fuzzy.parts import Clause, Rule, Variable

HEDGES = {"somewhat": 0.5, "very": 2.0, "extremely": 3.0, "very very": 4.0}
"""Powers of the degree, as in Octave."""
_KEYWORDS = ("if", "is", "and", "or", "then", "with")
_WORD = re.compile(r'"(?:[^"]|"")*"|[^\s(),"]+|,')
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
# MATLAB shows a rule as "1. If (a is b) then (c is d) (0.5)".
_SENTENCE = re.compile(
    rf"\s*(?:\d+\.\s*)?(.*?)(?:\swith\s+({_NUMBER})|\(\s*({_NUMBER})\s*\))?\s*",
    re.IGNORECASE | re.DOTALL,
)
_FORM = "write: if INPUT is TERM and INPUT is not TERM then OUTPUT is TERM"


def parse(text: str, inputs: Sequence[Variable], outputs: Sequence[Variable]) -> Rule:
    parts = _SENTENCE.fullmatch(" ".join(text.split("\n")).strip())
    assert parts
    phrases: list[tuple[str, list[str]]] = []
    for word in _WORD.findall(re.sub(r"\)\s*\(", ") and (", parts[1])):
        keyword = "and" if word == "," else word.lower()
        if keyword in _KEYWORDS:
            phrases.append((keyword, []))
        elif phrases:
            phrases[-1][1].append(word[1:-1].replace('""', '"') if word[0] == '"' else word)
        else:
            raise Invalid(f"a rule starts with 'if'; {_FORM}")
    keywords = " ".join(keyword for keyword, _ in phrases)
    if not all(words for _, words in phrases) or not re.fullmatch(
        r"if is( (and|or) is)* then is( and is)*", keywords
    ):
        raise Invalid(f'{_FORM}. A name that holds one of those words goes in "quotes"')
    split = keywords.split().index("then")
    joins = {keyword for keyword, _ in phrases[2:split:2]}
    if len(joins) > 1:
        raise Invalid("a rule cannot mix 'and' with 'or'; split it into two rules")
    return Rule(
        _clauses([words for _, words in phrases[:split]], inputs, "input"),
        _clauses([words for _, words in phrases[split:]], outputs, "output"),
        checks.finite(float(parts[2] or parts[3] or 1), "the weight", 0, 1),
        joins == {"or"},
    )


def _clauses(
    phrases: list[list[str]], variables: Sequence[Variable], role: str
) -> tuple[Clause, ...]:
    clauses: dict[int, Clause] = {}
    for subject, words in zip(phrases[::2], phrases[1::2]):
        place = _find(" ".join(subject), [v.name for v in variables], role)
        if place in clauses:
            raise Invalid(f"a rule can name {variables[place].name} once only; split it in two")
        names = [name for name, _ in variables[place].terms]
        negated, power = False, 1.0
        # A term may itself be called "very low".
        while len(words) > 1 and not _matches(" ".join(words), names):
            first = words[0].lower()
            if first == "not" and not negated and power == 1:
                negated = True
            elif first in HEDGES:
                power *= HEDGES[first]
            else:
                break
            words = words[1:]
        if power != 1 and power not in HEDGES.values():
            raise Invalid(f"the hedges are {checks.listing(HEDGES)}")
        with checks.about(variables[place].name):
            clauses[place] = Clause(place, _find(" ".join(words), names, "term"), power, negated)
    return tuple(sorted(clauses.values()))


def _matches(word: str, names: list[str]) -> list[int]:
    """Letter case counts only where it tells two names apart."""
    exact = [place for place, name in enumerate(names) if name == word]
    return exact or [place for place, name in enumerate(names) if name.lower() == word.lower()]


def _find(word: str, names: list[str], what: str) -> int:
    places = _matches(word, names) or [names.index(checks.one_of(word, names, what))]
    if len(places) > 1:
        raise Invalid(f"more than one {what} is called {word!r}")
    return places[0]


def spell(rule: Rule, inputs: Sequence[Variable], outputs: Sequence[Variable]) -> str:
    def quoted(name: str) -> str:
        words = _WORD.findall(name)
        plain = name and " ".join(words) == name and '"' not in name and "," not in words
        plain = plain and not {word.lower() for word in words} & set(_KEYWORDS)
        return name if plain else '"' + name.replace('"', '""') + '"'

    def clause(c: Clause, variables: Sequence[Variable]) -> str:
        variable = variables[c.variable]
        hedge = next((f"{word} " for word, power in HEDGES.items() if power == c.power), "")
        term = quoted(variable.terms[c.term][0]) + (f"^{c.power:g}" * (c.power != 1 and not hedge))
        return f"{quoted(variable.name)} is {'not ' * c.negated}{hedge}{term}"

    conditions = (" or " if rule.any else " and ").join(clause(c, inputs) for c in rule.conditions)
    conclusions = " and ".join(clause(c, outputs) for c in rule.conclusions)
    weight = f" with {rule.weight!r}" * (rule.weight != 1)
    return f"if {conditions or 'anything'} then {conclusions or 'nothing'}{weight}"
