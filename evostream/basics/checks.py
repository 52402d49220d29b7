"""Checks on single values from users, with messages that name the value and the mend."""

import math
import reprlib
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from evostream.errors import Invalid

MAX_NESTING = 32

_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80
show = _brief.repr


@contextmanager
def about(subject: str) -> Iterator[None]:
    """Put `subject` in front of any complaint raised inside."""
    try:
        yield
    except Invalid as error:
        raise type(error)(f"{subject}: {error}") from None


def number(value: Any, name: str) -> float:
    """Any real number, NaN and infinity included."""
    if type(value) is float:
        return value
    if isinstance(value, np.ndarray) and value.ndim == 0:
        value = value.item()
    if isinstance(value, bool) or not isinstance(value, float | int | Real):
        raise Invalid(f"{name} must be a number, got {show(value)}")
    try:
        return float(value)
    except OverflowError:
        raise Invalid(f"{name} is too large for a float") from None


def finite(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> float:
    result = number(value, name)
    if not math.isfinite(result):
        raise Invalid(f"{name} must be finite, got {result}")
    if not low <= result <= high:
        limit = f"at least {low}" if result < low else f"at most {high}"
        raise Invalid(f"{name} must be {limit}, got {value}")
    return result


def whole(value: Any, name: str, low: float = -math.inf, high: float = math.inf) -> int:
    """An int. A whole float counts, as MATLAB has no other kind."""
    if not finite(value, name, low, high).is_integer():
        raise Invalid(f"{name} must be a whole number, got {value}")
    return int(value)


def seconds(value: Any, name: str) -> float:
    """A positive time, which may be infinite."""
    result = number(value, name)
    if not result > 0:
        raise Invalid(f"{name} must be a positive number of seconds, got {value}")
    return result


def flag(value: Any, name: str) -> bool:
    """C and MATLAB send 0 and 1."""
    if not isinstance(value, int | float | np.bool_) or value not in (0, 1):
        raise Invalid(f"{name} must be true or false, got {show(value)}")
    return bool(value)


def text(value: Any, name: str, limit: int) -> str:
    """Storable text, cut to `limit` characters."""
    if not isinstance(value, str):
        raise Invalid(f"{name} must be text, got {show(value)}")
    return value[:limit].encode(errors="replace").decode()


def numbers(value: Any, name: str, kinds: str = "iuf") -> np.ndarray[Any, np.dtype[np.float64]]:
    """A float array of any shape."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise Invalid(f"{name} must have rows of equal length, got {show(value)}") from None
    if array.dtype.kind not in kinds:
        raise Invalid(f"{name} must hold numbers only, got {show(value)}")
    return array.astype(float)


def one_of(value: Any, known: Collection[str], name: str) -> str:
    if isinstance(value, str) and value in known:
        return value
    from difflib import get_close_matches

    lowered = {word.lower(): word for word in known}
    close = get_close_matches(str(value)[:100].lower(), lowered, n=1)
    hint = f"did you mean {lowered[close[0]]!r}?" if close else f"use one of: {listing(known)}"
    raise Invalid(f"unknown {name} {show(value)}; {hint if known else 'there are none'}")


def some_of(given: Any, known: Collection[str], name: str) -> tuple[str, ...]:
    """One word or several, in the order of `known`, so that the user's order changes nothing."""
    words = given if isinstance(given, list | tuple | set) else [given]
    chosen = {one_of(str(word).lower(), known, name) for word in words}
    return tuple(word for word in known if word in chosen)


def table(value: Any, known: Collection[str], name: str) -> Mapping[str, Any]:
    """A mapping whose keys are all known. `name` is what one key is called."""
    if not isinstance(value, Mapping):
        raise Invalid(f"expected {name}s by name, got {show(value)}")
    for key in value:
        if key not in known:
            one_of(key, known, name)
    return value


def listing(items: Iterable[object], most: int = 20) -> str:
    words = [str(item) for item in items]
    more = f" and {len(words) - most} more" if len(words) > most else ""
    return ", ".join(words[:most]) + more


def plain(value: Any, depth: int = 0) -> Any:
    """A copy made of what JSON and MessagePack both hold."""
    if type(value) is float:
        return value
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if value is None or isinstance(value, float):
        return value
    if isinstance(value, int):
        return value if -(2**63) <= value < 2**64 else number(value, "a number")
    if isinstance(value, str):
        return text(value, "text", len(value))
    if hasattr(value, "as_plain"):  # such as a fuzzy system, which travels as text
        return value.as_plain()
    if depth >= MAX_NESTING:
        raise Invalid(f"lists and maps may nest {MAX_NESTING} deep at most")
    if isinstance(value, list | tuple):
        return [plain(item, depth + 1) for item in value]
    if isinstance(value, Mapping):
        return {text(key, "a key", 1000): plain(item, depth + 1) for key, item in value.items()}
    raise Invalid(f"{show(value)} is not a number, text, list or map")
