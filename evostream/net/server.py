"""Serving a study or a controller over sockets or a serial line, under asyncio or trio."""

from __future__ import annotations

import ipaddress
import socket
import ssl
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from time import monotonic
from typing import TYPE_CHECKING

import anyio
from anyio.abc import ByteStream, SocketAttribute, TaskGroup
from anyio.lowlevel import checkpoint
from anyio.streams.tls import TLSStream

from evostream.basics.logs import log
from evostream.core.views import first_seq
from evostream.errors import Error, ProtocolError
from evostream.net import address as addresses
from evostream.net import listen, protocol, service, tls
from evostream.net.desk import Desk, Peer
from evostream.waiting import POLL

if TYPE_CHECKING:
    from evostream.controller import Controller
    from evostream.events import Event
    from evostream.study import Study


ROUND = 128  # requests taken from one connection before the others get their turn
MAX_CONNECTIONS = 10_000
GREETING, MAX_GREETING = 10.0, 4096  # seconds and bytes, in which a peer has to get in
LINGER = 2.0  # seconds for which a finished study still tells connected workers so
_GONE = (anyio.BrokenResourceError, anyio.ClosedResourceError, anyio.EndOfStream, OSError)


class Server:
    """A running server. `address` has the real port."""

    def __init__(
        self,
        served: service.Service,
        address: str,
        token: str | None,
        context: ssl.SSLContext | None,
        tasks: TaskGroup,
    ) -> None:
        self.address = address
        self._served, self._tasks = served, tasks
        self._desk = Desk(served, token)
        self._streams: dict[Peer, tuple[ByteStream, anyio.Lock]] = {}
        self._running = True
        self._tls = context

    async def events(self, since: int = 1) -> AsyncIterator[Event]:
        """The events from seq `since` on, until the study is finished with no trial out."""
        since = first_seq(since, "since")
        while (page := self._served.events(since)) or (page is not None and self._running):
            for event in page:
                yield event
            since += len(page)
            await anyio.sleep(0 if page else POLL)

    async def _accept(self, listener: listen.Listener, wired: bool = False) -> None:
        """Whoever is on a `wired` serial line is at the rig already, and so needs no token."""
        while True:
            try:
                stream = await listener.accept()
            except OSError as error:  # such as running out of file descriptors
                log.warning("cannot accept a connection: %s", error)
                await anyio.sleep(0.1)
                continue
            with suppress(OSError, LookupError):  # lets the system notice a host that has vanished
                raw = stream.extra(SocketAttribute.raw_socket)
                raw.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                if hasattr(socket, "TCP_KEEPIDLE"):
                    raw.setsockopt(socket.IPPROTO_TCP, socket.TCP_KEEPIDLE, 60)
            self._tasks.start_soon(self._attend, stream, wired)

    async def _attend(self, stream: ByteStream, wired: bool) -> None:
        peer = self._desk.greet()
        name = stream.extra(SocketAttribute.remote_address, None) or "here"
        peer.trusted |= wired
        if self._tls:
            try:
                with anyio.fail_after(GREETING):
                    stream = await TLSStream.wrap(
                        stream, server_side=True, ssl_context=self._tls, standard_compatible=False
                    )
            except _GONE as error:
                log.info("no TLS with %s: %r", name, error)
                return await anyio.aclose_forcefully(stream)
        log.info("a connection from %s opened", name)
        self._streams[peer] = (stream, anyio.Lock(fast_acquire=True))
        try:
            if len(self._streams) > MAX_CONNECTIONS:
                raise ProtocolError(f"the server has its limit of {MAX_CONNECTIONS} connections")
            await self._read(peer, stream)
        except ProtocolError as error:
            log.warning("closing the connection from %s: %s", name, error)
            self._settle(peer)
            peer.outbox.append(protocol.failure(None, error))
            with anyio.move_on_after(1):
                await self._flush(peer)
        except _GONE:
            pass
        finally:
            log.info("the connection from %s closed", name)
            del self._streams[peer]
            self._desk.part(peer)
            await anyio.aclose_forcefully(stream)

    async def _read(self, peer: Peer, stream: ByteStream) -> None:
        decoder, subscribed = protocol.Decoder(protocol.MAX_REQUEST), False
        deadline, left = monotonic() + GREETING, MAX_GREETING
        while True:
            if peer.trusted:
                data = await stream.receive()
            else:  # a stranger gets little time and memory, and so few guesses too
                data = b""
                with anyio.move_on_after(deadline - monotonic()):
                    data = await stream.receive(left) if left else b""
                if not data:
                    raise ProtocolError("this server needs a token: call auth first")
                left -= len(data)
            for count, message in enumerate(decoder.feed(data), 1):
                self._desk.receive(peer, message)
                if count % ROUND == 0:
                    await self._reply(peer)
            await self._reply(peer)
            if peer.next_event and not subscribed:
                subscribed = True
                self._tasks.start_soon(self._publish, peer)

    async def _reply(self, peer: Peer) -> None:
        if len(self._streams) > 1:
            await checkpoint()  # what the others have sent by now joins the same commit
        self._settle(peer)
        await self._flush(peer)

    def _settle(self, caller: Peer | None) -> None:
        for peer in self._desk.settle(monotonic(), tick=caller is None):
            if peer is not caller:
                self._tasks.start_soon(self._flush, peer)

    async def _flush(self, peer: Peer) -> None:
        """Send the outbox. While a peer does not read, its requests are not read either."""
        if peer not in self._streams:
            return
        stream, sending = self._streams[peer]
        async with sending:
            if peer.outbox:
                data, peer.outbox = b"".join(peer.outbox), []
                with suppress(*_GONE):  # the reading side finds out too
                    await stream.send(data)

    async def _publish(self, peer: Peer) -> None:
        """Events are read from the study at the subscriber's own pace, so none pile up here."""
        try:
            while peer in self._streams:
                busy = self._desk.post_events(peer)
                await self._flush(peer)
                await anyio.sleep(0 if busy else POLL)
        except Error as error:
            log.error("closing a subscription: %s", error)
            if peer in self._streams:
                await anyio.aclose_forcefully(self._streams[peer][0])

    async def _tick(self) -> None:
        """End leases and time-outs, and notice what other threads have done to the study."""
        while True:
            await anyio.sleep(2 * POLL)
            self._served.tick()
            self._settle(None)

    async def _linger(self) -> None:
        """A worker that missed the end would spend ten minutes trying to reconnect."""
        if self._served.subject.status().get("finished"):
            with anyio.move_on_after(LINGER):
                while any(peer.has_asked for peer in self._streams):
                    await anyio.sleep(POLL)


@asynccontextmanager
async def serve(
    study: Study | Controller,
    address: str = addresses.DEFAULT,
    *,
    token: str | None = None,
    trusted_network: bool = False,
) -> AsyncIterator[Server]:
    """Serve a study or a controller for the length of an `async with` block, leaving it open.

    `token` defaults to `EVOSTREAM_TOKEN`. An address that other hosts can reach needs one, and
    either `tls://` or `trusted_network=True`.
    """
    served = service.of(study)
    token, file = addresses.token(token), served.file
    given = addresses.parse(address)
    wanted = listen.resolve(given, token, trusted_network)
    context = tls.serving() if wanted.tls else None
    raised: BaseException | None = None
    async with AsyncExitStack() as stack:
        listener, bound = await stack.enter_async_context(listen.listening(wanted))
        side, reachable = None, bound
        if bound.baud and file:  # commands that write to the file need a way in too
            loopback = addresses.Address("127.0.0.1", 0)
            side, reachable = await stack.enter_async_context(listen.listening(loopback))
        if bound.port is not None and ipaddress.ip_address(bound.host).is_unspecified:
            reachable = bound._replace(host=socket.gethostname())
        elif bound.tls:  # the certificate is for the name
            reachable = bound = bound._replace(host=given.host)
        if file:
            file.announce(str(reachable))
        async with anyio.create_task_group() as tasks:
            server = Server(served, str(bound), token, context, tasks)
            tasks.start_soon(server._accept, listener, bool(bound.baud))
            if side:
                tasks.start_soon(server._accept, side)
            tasks.start_soon(server._tick)
            try:
                yield server
                await server._linger()
            except anyio.get_cancelled_exc_class():
                raise
            except BaseException as error:  # raised below, outside an exception group
                raised = error
            finally:
                server._running = False
                tasks.cancel_scope.cancel()
                if file:
                    file.announce(None)
    if raised:
        raise raised
