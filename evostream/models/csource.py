"""Writing C: numbers that do so as they are worked with, and what every exported file has."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from evostream.basics import checks
from evostream.errors import Invalid
from evostream.models.arithmetic import Arithmetic

_KEYWORDS = (
    "auto|break|case|char|const|continue|default|do|double|else|enum|extern|float|for|goto|if|inline"
    "|int|long|register|restrict|return|short|signed|sizeof|static|struct|switch|typedef|union"
    "|unsigned|void|volatile|while|main|system"
)
_LIBRARY = (  # of <math.h>, with the Bessel functions that POSIX adds
    "(a?(sin|cos|tan)h?|atan2|exp(2|m1)?|log(10|1p|2|b)?|sqrt|cbrt|pow|hypot|erfc?|[lt]?gamma|ceil"
    "|floor|trunc|l?l?(round|rint)|f(abs|min|max|mod|ma|dim)|modf|frexp|ldexp|remainder|nan"
    "|[jy][01n])[fl]?"
)


def check_name(name: Any, taken: str) -> None:
    """`taken` is a pattern of the other names in the file."""
    if not isinstance(name, str) or not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII):
        raise Invalid(f"a C function's name is letters, digits and _, got {checks.show(name)}")
    if re.fullmatch(f"{_KEYWORDS}|{taken}", name):
        raise Invalid(f"{name!r} has another meaning in the C file; choose another name")


def function(signature: str, lines: Iterable[str]) -> str:
    return "\n".join([f"\n{signature}\n{{", *(f"    {line}" for line in lines), "}"])


def remark(name: str) -> str:
    """A user's name, with nothing left in it that could end a comment."""
    return re.sub(r"[^\w .,()+-]", "_", name)


def with_maths(name: str, about: str, sizes: Sequence[int], body: Iterable[str]) -> str:
    """A file with one function, of arrays `in`, `out` and perhaps `state`, that uses <math.h>."""
    check_name(name, _LIBRARY)
    arrays = zip(("const double in", "double out", "double state"), sizes)
    signature = f"void {name}({', '.join(f'{array}[{size}]' for array, size in arrays)})"
    head = f"/* {about} Exported by evostream. */\n#include <math.h>\n\n{signature};"
    return "\n".join([head, function(signature, ["(void)in;", *body]), ""])


def spell(value: Any) -> str:
    if isinstance(value, Symbol):
        return value.name
    text = repr(float(value))
    return f"({text})" if text.startswith("-") else text


def _binary(form: str) -> Callable[[Symbol, Any], Symbol]:
    return lambda self, other: self.script.let(form, self, other)


class Symbol:
    """A `double` in the code that is being written."""

    def __init__(self, script: Script, name: str) -> None:
        self.script, self.name = script, name

    __add__, __radd__ = _binary("{0} + {1}"), _binary("{1} + {0}")
    __sub__, __rsub__ = _binary("{0} - {1}"), _binary("{1} - {0}")
    __mul__, __rmul__ = _binary("{0} * {1}"), _binary("{1} * {0}")
    __truediv__, __rtruediv__ = _binary("{0} / {1}"), _binary("{1} / {0}")
    __lt__, __le__ = _binary("{0} < {1}"), _binary("{0} <= {1}")
    __gt__, __ge__ = _binary("{0} > {1}"), _binary("{0} >= {1}")
    __pow__ = _binary("power({0}, {1})")

    def __neg__(self) -> Symbol:
        return self.script.let("-{0}", self)

    def __abs__(self) -> Symbol:
        return self.script.let("{0} < 0 ? -{0} : {0}", self)


class Script:
    """The body of a function: each value is worked out once, and only if a result needs it."""

    def __init__(self) -> None:
        self._known: dict[str, Symbol] = {}
        self._needs: dict[str, list[str]] = {}
        forms = ["{0} < {1} ? {0} : {1}", "{0} > {1} ? {0} : {1}", "{0} != 0 ? {1} : {2}"]
        forms += ["exponential({0})", "logarithm({0})", "cosine({0})"]
        self.arithmetic = Arithmetic(*map(self._function, forms))

    def _function(self, form: str) -> Callable[..., Symbol]:
        return lambda *operands: self.let(form, *operands)

    def let(self, form: str, *operands: Any) -> Symbol:
        code = form.format(*map(spell, operands))
        if code not in self._known:
            self._known[code] = symbol = Symbol(self, f"v{len(self._known)}")
            self._needs[symbol.name] = list(map(spell, operands))
        return self._known[code]

    def lines(self, *results: Any) -> list[str]:
        needed, lines = set(map(spell, results)), []
        for code, symbol in reversed(self._known.items()):
            if symbol.name in needed:
                needed.update(self._needs[symbol.name])
                lines.append(f"const double {symbol.name} = {code};")
        return lines[::-1]
