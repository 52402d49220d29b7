"""Putting a trial's params into arguments and input files."""

from __future__ import annotations

import json
import os
import re
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from evostream.basics import checks
from evostream.core.views import Trial
from evostream.errors import Invalid

MAX_FILLED = 256 * 2**20  # bytes in one text file


class Placeholders:
    """`{name}`, `{name[2]}` and `{id}`. Other braces, and the shell's `${name}`, are left alone."""

    def __init__(self, names: Sequence[str]) -> None:
        words = b"|".join(re.escape(name.encode()) for name in (*names, "id"))
        self._pattern = re.compile(rb"(?<!\$)\{(%b)((?:\[\d+\])*)\}" % words)

    def names(self, text: bytes) -> set[str]:
        return {match[1].decode() for match in self._pattern.finditer(text)}

    def fill(self, text: bytes, values: Mapping[str, Any]) -> bytes:
        """Bytes, so that a file keeps its encoding and its line ends."""

        def spell(match: re.Match[bytes]) -> bytes:
            value = values[match[1].decode()]
            for index in map(int, re.findall(rb"\d+", match[2])):
                if not isinstance(value, list) or index >= len(value):
                    raise Invalid(f"{match[0].decode()} is past the end of {match[1].decode()}")
                value = value[index]
            return (
                value if isinstance(value, str) else json.dumps(value, separators=(",", ":"))
            ).encode()

        return self._pattern.sub(spell, text)


def values(trial: Trial) -> dict[str, Any]:
    """A parameter that is named `id` goes before the trial's id."""
    return {"id": trial.id} | dict(checks.plain(trial.params))


class Template:
    """Files, and the contents of folders, that every trial gets a copy of."""

    def __init__(
        self, sources: Sequence[Path], placeholders: Placeholders, skip: Callable[[Path], bool]
    ) -> None:
        self._placeholders = placeholders
        self.files: dict[Path, Path] = {}
        """Where each file goes in a trial's folder, and where it comes from."""
        self.texts: dict[Path, bytes] = {}
        """The files with placeholders, read once so that an edit cannot change a running study."""
        self._folders: list[Path] = []
        for source in map(Path.absolute, sources):
            if not source.exists():
                raise Invalid(f"the template {source} does not exist")
            for place, file in self._walk(source, skip):
                if self.files.setdefault(place, file) != file:
                    raise Invalid(f"two templates both have a file named {place}")
                if (text := _text(file)) and placeholders.names(text):
                    self.texts[place] = text

    def _walk(self, source: Path, skip: Callable[[Path], bool]) -> Iterator[tuple[Path, Path]]:
        if not source.is_dir():
            yield Path(source.name), source
            return
        for top, folders, files in os.walk(source, followlinks=True):
            here = Path(top)
            folders[:] = [
                name
                for name in folders
                if not skip(here / name)
                and not here.resolve().is_relative_to((here / name).resolve())
            ]
            self._folders.append(here.relative_to(source))
            for file in (here / name for name in files):
                if file.is_file() and not skip(file):
                    yield file.relative_to(source), file

    def copy(self, folder: Path, values: Mapping[str, Any]) -> None:
        for place in self._folders:
            (folder / place).mkdir(exist_ok=True)
        for place, file in self.files.items():
            if place in self.texts:
                (folder / place).write_bytes(self._placeholders.fill(self.texts[place], values))
                shutil.copymode(file, folder / place)
            else:
                shutil.copy2(file, folder / place)


def _text(file: Path) -> bytes | None:
    """The contents, unless they are binary."""
    with file.open("rb") as stream:
        head = stream.read(8192)
        if b"\0" in head or file.stat().st_size > MAX_FILLED:
            return None
        return head + stream.read()
