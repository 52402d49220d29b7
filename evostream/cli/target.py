"""TARGET: a spec, a study file or an address, opened as a `Study` or a `Client`."""

from __future__ import annotations

import re
import shlex
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from evostream.basics import checks
from evostream.cli import spec
from evostream.core import settings
from evostream.errors import Changed, Invalid, Locked
from evostream.space import Space
from evostream.storage import opening
from evostream.study import Study

if TYPE_CHECKING:
    from evostream.net.client import Client

LOCK_PATIENCE = 10.0

reconnect_option = click.option(
    "--reconnect",
    type=click.FloatRange(0),
    default=3.0,
    metavar="SECONDS",
    show_default=True,
    help="How long to keep trying a server that is out of reach.",
)


class Target:
    def __init__(self, text: str, controller: bool = False) -> None:
        """`controller` allows the address of one."""
        self.text, self._controller = text, controller
        self.address = text if "://" in text else None
        is_spec = not self.address and text.lower().endswith(".toml")
        self.spec = spec.read(Path(text)) if is_spec else None
        self.path = self.spec.path if self.spec else Path(text)
        if not self.address and re.fullmatch(r"[\w.-]+:\d+", text) and not self.path.exists():
            raise Invalid(f"an address starts with its scheme: tcp://{text}")

    def _client(self, address: str, options: dict[str, Any]) -> Client:
        from evostream.net.client import Client

        client = Client(address, **options)
        if not self._controller and "controller" in client.info():
            client.close()
            raise Invalid(f"{address} serves a controller, which has no trials")
        return client

    @property
    def file(self) -> Path:
        """For commands to which an address is of no use."""
        if self.address:
            raise Invalid(f"give a spec or a study file, not the address {self.address}")
        return self.path

    @property
    def started(self) -> bool:
        return not self.spec or (self.path.exists() and self.path.stat().st_size > 0)

    def read(self, **client: Any) -> Study | Client:
        """For questions. A spec that has not started gives an empty study."""
        if self.address:
            return self._client(self.address, client)
        if self.spec and not self.started:
            with checks.about(self.text):
                return Study(self.spec.space.parameters, **self.spec.keywords)
        return Study.open(self.path, readonly=True)

    def write(self, **client: Any) -> Study | Client:
        """For changes, which go through the server that holds the file, if there is one."""
        if self.address:
            return self._client(self.address, client)
        try:
            return self.own()
        except Locked as locked:
            if not locked.address:
                raise
            if self.spec:  # refuses a spec that no longer describes the served study
                with self._advising():
                    opening.on_file(self.path, self.spec.space, self.spec.keywords, readonly=True)
            return self._client(locked.address, client)

    @contextmanager
    def _advising(self) -> Iterator[None]:
        try:
            yield
        except Changed as error:
            mend = f"Undo that, or keep the history with: evostream apply {shlex.quote(self.text)}"
            raise Invalid(str(error).replace(settings.MEND, mend)) from None

    def own(self) -> Study:
        """The study file, with its lock."""
        deadline = time.monotonic() + LOCK_PATIENCE
        while True:
            try:
                if not self.spec:
                    return Study.open(self.file)
                with self._advising():
                    return Study(self.spec.space.parameters, path=self.file, **self.spec.keywords)
            except Locked as locked:
                if locked.address:
                    raise
                if time.monotonic() > deadline:
                    raise Locked(
                        f"another process is writing {self.path}; to share a study, start "
                        f"`evostream serve {self.text}` first"
                    ) from None

    def describe(self, **client: Any) -> tuple[Space, dict[str, Any]]:
        """The space and the `info`, found without changing anything."""
        with self.read(**client) as source:
            info = source.info()
        if self.spec:
            info |= settings.checked(self.spec.space, self.spec.keywords)
        return self.spec.space if self.spec else Space(info["space"]), info
