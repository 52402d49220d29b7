"""Addresses: `tcp://host:port` and `unix://path`."""

from __future__ import annotations

import os
import socket
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from evostream import checks
from evostream.errors import Invalid

DEFAULT = "tcp://127.0.0.1:7878"


class Address(NamedTuple):
    host: str
    """For a Unix socket, its path."""
    port: int | None = None

    def __str__(self) -> str:
        if self.port is None:
            return f"unix://{self.host}"
        return (
            f"tcp://[{self.host}]:{self.port}"
            if ":" in self.host
            else f"tcp://{self.host}:{self.port}"
        )


def parse(given: Any) -> Address:
    scheme, _, rest = checks.text(given, "an address", 4096).strip().partition("://")
    if scheme.lower() == "unix" and rest:
        if not hasattr(socket, "AF_UNIX"):
            raise Invalid("this system has no Unix sockets; use tcp://127.0.0.1:PORT")
        return Address(rest)
    try:
        url = urlsplit("//" + rest.rstrip("/"))
        if scheme.lower() == "tcp" and url.hostname and url.port is not None and not url.path:
            url.hostname.encode("idna")
            return Address(url.hostname, url.port)
    except ValueError:
        pass
    raise Invalid(f"an address is tcp://HOST:PORT or unix://PATH, got {checks.show(given)}")


def token(given: str | None) -> str | None:
    chosen = os.environ.get("EVOSTREAM_TOKEN") if given is None else given
    if chosen is not None and not isinstance(chosen, str):
        raise Invalid("token must be text")
    return checks.text(chosen, "token", len(chosen)) if chosen else None
