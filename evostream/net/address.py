"""Addresses: `tcp://host:port`, `tls://host:port`, `unix://path` and `serial://port?baud=N`."""

from __future__ import annotations

import os
import re
import socket
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from evostream.basics import checks
from evostream.errors import Invalid

DEFAULT = "tcp://127.0.0.1:7878"
BAUD = 115_200


class Address(NamedTuple):
    host: str
    """For a Unix socket or a serial port, its path or name."""
    port: int | None = None
    baud: int | None = None
    tls: bool = False

    def __str__(self) -> str:
        if self.baud:
            return f"serial://{self.host}" + f"?baud={self.baud}" * (self.baud != BAUD)
        if self.port is None:
            return f"unix://{self.host}"
        host = f"[{self.host}]" if ":" in self.host else self.host
        return f"{'tls' if self.tls else 'tcp'}://{host}:{self.port}"


def parse(given: Any) -> Address:
    scheme, _, rest = checks.text(given, "an address", 4096).strip().partition("://")
    if scheme.lower() == "unix" and rest:
        if not hasattr(socket, "AF_UNIX"):
            raise Invalid("this system has no Unix sockets; use tcp://127.0.0.1:PORT")
        return Address(rest)
    if scheme.lower() == "serial":
        if not (found := re.fullmatch(r"(?i)([^?]+)(?:\?baud(?:rate)?=([1-9]\d{0,8}))?", rest)):
            raise Invalid(
                "a serial address is like serial:///dev/ttyUSB0 or serial://COM3?baud=9600, "
                f"got {checks.show(given)}"
            )
        return Address(found[1], None, int(found[2] or BAUD))
    try:
        url = urlsplit("//" + rest.rstrip("/"))
        if (
            scheme.lower() in ("tcp", "tls")
            and url.hostname
            and url.port is not None
            and not url.path
        ):
            url.hostname.encode("idna")
            return Address(url.hostname, url.port, tls=scheme.lower() == "tls")
    except ValueError:
        pass
    raise Invalid(
        "an address is tcp://HOST:PORT, tls://HOST:PORT, unix://PATH or serial://PORT, "
        f"got {checks.show(given)}"
    )


def token(given: str | None) -> str | None:
    chosen = os.environ.get("EVOSTREAM_TOKEN") if given is None else given
    if chosen is not None and not isinstance(chosen, str):
        raise Invalid("token must be text")
    return checks.text(chosen, "token", len(chosen)) if chosen else None
