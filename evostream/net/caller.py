"""One remote call, repeated over new connections until it is answered.

The logic is written once, as coroutines over a `Link`. The blocking link's coroutines never
suspend, so `finish` can run them to their end with no event loop.
"""

from __future__ import annotations

import socket
import time
from collections.abc import Coroutine, Hashable
from contextlib import suppress
from threading import get_ident
from typing import Any, Protocol, TypeVar

from evostream.basics.logs import log
from evostream.errors import Disconnected, ProtocolError, Replaced, StorageError
from evostream.net import protocol
from evostream.net.address import Address

T = TypeVar("T")

HOLD = 15.0
"""The longest that a request asks to be held, so that silence can mean a dead connection."""
SILENCE = 45.0


class Stream(Protocol):
    """A connection. Its methods raise `OSError` when it is broken or silent."""

    async def exchange(self, data: bytes) -> bytes:
        """Send `data`, which may be empty, and receive what comes next."""

    async def close(self) -> None: ...


class Link(Protocol):
    async def connect(self, address: Address, silence: float) -> Stream: ...
    async def sleep(self, seconds: float) -> None: ...
    def owner(self) -> Hashable:
        """The thread or task that is calling."""


class BlockingStream:
    def __init__(self, sock: socket.socket) -> None:
        self._socket = sock

    async def exchange(self, data: bytes) -> bytes:
        if data:
            self._socket.sendall(data)
        return self._socket.recv(65536)

    async def close(self) -> None:
        self._socket.close()


class BlockingLink:
    async def connect(self, address: Address, silence: float) -> Stream:
        if address.baud:
            from evostream.net.line import LineStream

            return LineStream(address, min(silence, 10))
        if address.port is None:
            sock = socket.socket(socket.AF_UNIX)
            try:
                sock.connect(address.host)
            except OSError:
                sock.close()
                raise
        else:
            sock = socket.create_connection((address.host, address.port), min(silence, 10))
            sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            if address.tls:
                from evostream.net import tls

                with sock, tls.checking(address):
                    sock = tls.calling().wrap_socket(sock, server_hostname=address.host)
        sock.settimeout(silence)
        return BlockingStream(sock)

    async def sleep(self, seconds: float) -> None:
        time.sleep(seconds)

    def owner(self) -> Hashable:
        return get_ident()


def finish(coroutine: Coroutine[Any, Any, T]) -> T:
    try:
        coroutine.send(None)
    except StopIteration as done:
        result: T = done.value
        return result
    raise AssertionError("a blocking call suspended")


class Connection:
    """Carries one call at a time."""

    def __init__(self, stream: Stream) -> None:
        self.stream, self._msgid = stream, 0
        self._decoder = protocol.Decoder(protocol.MAX_REPLY)

    async def exchange(self, method: str, params: tuple[Any, ...]) -> tuple[Any, int]:
        """The response and the msgid that it should have."""
        self._msgid = (self._msgid + 1) % 2**32
        request = protocol.pack(protocol.REQUEST, self._msgid, method, params)
        if len(request) > protocol.MAX_REQUEST:
            raise ProtocolError(
                f"the call is larger than the limit of {protocol.MAX_REQUEST} bytes"
            )
        while data := await self.stream.exchange(request):
            request = b""
            for message in self._decoder.feed(data):
                return message, self._msgid
        raise ConnectionError("the server closed the connection")


class Caller:
    """Calls may overlap: each takes an idle connection, or opens another."""

    def __init__(
        self,
        link: Link,
        address: Address,
        token: str | None,
        reconnect: float,
        silence: float = SILENCE,
        info: dict[str, Any] | None = None,
    ) -> None:
        self.link, self.address, self.token, self.reconnect = link, address, token, reconnect
        self.info = {} if info is None else info
        """What the server said of its study; empty before the first call."""
        self._silence = silence
        self._idle: list[Connection] = []
        self._closed = False

    async def call(self, method: str, *params: Any) -> Any:
        """Every method that comes here must be safe to repeat."""
        since, pause, warned = None, 0.02, False
        while not self._closed:
            try:
                return protocol.result(*await self._exchange(method, params))
            except (OSError, StorageError) as error:  # a full disk may be cleared in time
                # A connection that went stale while idle says nothing about the server.
                if since is None and self._idle:
                    await self._drop_idle()
                first, since = since is None, since or time.monotonic()
                waited = time.monotonic() - since
                cause = getattr(error, "strerror", None) or str(error) or "no answer"
                if waited >= self.reconnect and not first:
                    if isinstance(error, StorageError):
                        raise
                    raise Disconnected(f"cannot reach {self.address}: {cause}") from error
                if waited > 3 and not warned:
                    warned = True
                    log.warning(
                        "%s: %s; trying for up to %g s", self.address, cause, self.reconnect
                    )
            await self.link.sleep(min(pause, max(self.reconnect - waited, 0)))
            pause = min(2 * pause, 0.5)
        raise Disconnected("the client is closed")

    async def _exchange(self, method: str, params: tuple[Any, ...]) -> tuple[Any, int]:
        connection = None
        try:
            try:
                connection = self._idle.pop()
            except IndexError:
                connection = Connection(await self.link.connect(self.address, self._silence))
                await self._greet(connection)
            answer = await connection.exchange(method, params)
        except BaseException:  # the reply may still come, so the connection cannot be used again
            if connection:
                await connection.stream.close()
            raise
        self._idle.append(connection)
        if self._closed:
            await self._drop_idle()
        return answer

    async def _greet(self, connection: Connection) -> None:
        if self.token and not self.address.baud:
            protocol.result(*await connection.exchange("auth", (self.token,)))
        info = protocol.result(*await connection.exchange("info", ()))
        if not isinstance(info, dict) or info.get("protocol") != protocol.VERSION:
            raise ProtocolError(f"{self.address} does not speak protocol {protocol.VERSION}")
        if self.info and self.info["study_id"] != info["study_id"]:
            raise Replaced(f"{self.address} now serves another study")
        self.info.update(info)

    async def _drop_idle(self) -> None:
        with suppress(IndexError):
            while True:
                await self._idle.pop().stream.close()

    async def close(self) -> None:
        self._closed = True
        await self._drop_idle()
