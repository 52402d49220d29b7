"""Opening a server's socket, where that is safe."""

from __future__ import annotations

import ipaddress
import os
import socket
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path
from typing import Protocol

import anyio
from anyio.abc import ByteStream, SocketAttribute

from evostream.basics import extras
from evostream.errors import Error, Invalid
from evostream.net.address import Address


class Listener(Protocol):
    async def accept(self) -> ByteStream: ...
    async def aclose(self) -> None: ...


def resolve(address: Address, token: str | None, trusted_network: bool) -> Address:
    """The one address to bind. Refuses to be reachable by other hosts without due care."""
    if address.baud:
        extras.need("serial", "serial")
        return address
    if address.port is None:
        return Address(os.path.abspath(address.host))
    try:
        found = socket.getaddrinfo(address.host, None, type=socket.SOCK_STREAM)
    except OSError as error:
        raise Invalid(f"cannot listen on {address}: {error.strerror}") from None
    host = str(min(found, key=lambda entry: entry[0] != socket.AF_INET)[4][0])
    if not ipaddress.ip_address(host).is_loopback:
        if not token:
            raise Invalid(
                f"other hosts can reach {address}, so it needs a token in EVOSTREAM_TOKEN, and "
                "tls:// or --trusted-network (trusted_network=True in Python)"
            )
        if not trusted_network and not address.tls:
            raise Invalid(
                f"the token would cross the network to {address} unencrypted; use tls://, or if "
                "you trust the network say so with --trusted-network "
                "(trusted_network=True in Python)"
            )
    return address._replace(host=host)


@asynccontextmanager
async def listening(address: Address) -> AsyncIterator[tuple[Listener, Address]]:
    """A listener on a resolved address, and that address with its real port."""
    listener: Listener
    try:
        if address.baud:
            from evostream.net.serial_server import SerialListener

            listener = SerialListener(address)
        elif address.port is None:
            await _check_vacant(address)
            listener = await anyio.create_unix_listener(address.host, mode=0o600)
        else:
            many = await anyio.create_tcp_listener(local_host=address.host, local_port=address.port)
            listener = many.listeners[0]  # type: ignore[assignment]
            address = address._replace(port=many.extra(SocketAttribute.local_port))
    except OSError as error:
        raise Error(f"cannot listen on {address}: {error.strerror or error}") from None
    try:
        yield listener, address
    finally:
        if address.port is None and not address.baud:
            Path(address.host).unlink(missing_ok=True)
        with anyio.CancelScope(shield=True):
            await listener.aclose()


async def _check_vacant(address: Address) -> None:
    """anyio replaces any socket file, which is right only if its server is dead."""
    with suppress(OSError):
        await (await anyio.connect_unix(address.host)).aclose()
        raise Error(f"cannot listen on {address}: another server is using it")
