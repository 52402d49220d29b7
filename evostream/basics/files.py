"""Users' text files, read with a limit and written whole or not at all; and JSON."""

from __future__ import annotations

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from evostream.basics import checks
from evostream.errors import Invalid, StorageError


def _path(given: object) -> Path:
    if not isinstance(given, str | os.PathLike):
        raise Invalid(f"a path must be text or a Path, got {checks.show(given)}")
    return Path(given).expanduser()


def read(path: str | os.PathLike[str], limit: int) -> str:
    """UTF-8, with or without a byte-order mark. The errors leave the path for the caller to add."""
    try:
        with _path(path).open("rb") as stream:
            data = stream.read(limit + 1)
    except OSError as error:
        raise Invalid(f"cannot read it: {error.strerror}") from None
    if len(data) > limit:
        raise Invalid(f"it is larger than the limit of {limit} bytes")
    try:
        return data.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object[: error.start].count(b"\n") + 1
        raise Invalid(f"line {line}: it is not UTF-8 text; save it as UTF-8") from None


def write(path: str | os.PathLike[str], text: str) -> None:
    target = _path(path).resolve()
    draft = target.with_name(f".{target.name}.{os.urandom(4).hex()}")
    try:
        with draft.open("x", encoding="utf-8", newline="\n") as stream:
            stream.write(text)
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(target)
    except OSError as error:
        with suppress(OSError):
            draft.unlink()
        raise StorageError(f"cannot write {path}: {error.strerror}") from None


def from_json(text: str | bytes) -> Any:
    try:
        return json.loads(text)
    except RecursionError:
        raise Invalid("it nests too deeply") from None
    except ValueError as error:
        raise Invalid(f"it is not valid JSON: {error}") from None


def _finite(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and value - value != 0 else value


def to_json(value: Any) -> str:
    """JSON has no NaN or infinity, which metrics may hold."""
    try:
        return json.dumps(value, allow_nan=False)
    except ValueError:
        return json.dumps(_finite(value))
