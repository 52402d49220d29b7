"""The server without its sockets: requests in, replies out, and one commit for each round."""

from __future__ import annotations

import hmac
import math
from dataclasses import dataclass, field
from typing import Any

from evostream.basics import checks
from evostream.basics.logs import log
from evostream.core.views import event_map, first_seq
from evostream.errors import Error, Invalid, ProtocolError, Unauthorized, Wait
from evostream.net import protocol, verbs
from evostream.net.service import Service

MAX_HELD = 10_000  # for each connection
_NOTIFIABLE = {"auth", "tell", "tell_many", "fail", "release", "heartbeat"}


@dataclass(eq=False)
class Peer:
    trusted: bool
    outbox: list[bytes] = field(default_factory=list)
    held: int = 0
    has_asked: bool = False
    next_event: int | None = None
    """The seq to send next, once the peer has subscribed."""


@dataclass(slots=True, eq=False)
class Request:
    peer: Peer
    msgid: Any
    """None for a notification, which gets no reply."""
    method: Any
    params: Any
    deadline: float | None = None
    """Set once the request is held."""


class Desk:
    def __init__(self, service: Service, token: str | None) -> None:
        self._service, self._token = service, token
        self._inbox: list[Request] = []
        self._held: list[Request] = []

    def greet(self) -> Peer:
        return Peer(trusted=self._token is None)

    def part(self, peer: Peer) -> None:
        """Nothing more is handed to a peer that has gone. What it holds stays out."""
        if peer.held:
            self._held = [request for request in self._held if request.peer is not peer]

    def receive(self, peer: Peer, message: Any) -> None:
        match message:
            case [0, int() | float() as msgid, method, params]:
                self._inbox.append(Request(peer, msgid, method, params))
            case [0, int() | float() as msgid, *_]:
                self._inbox.append(Request(peer, msgid, None, None))
            case [2, method, params]:
                if isinstance(method, str) and method in _NOTIFIABLE:
                    self._inbox.append(Request(peer, None, method, params))
            case _:
                raise ProtocolError("a request is [0, msgid, method, params]")

    def settle(self, now: float, tick: bool = False) -> set[Peer]:
        """Answer what has arrived, and any held requests that can be. Returns who has replies.

        No reply leaves until the round is stored. Held `events` are only retried on a `tick`.
        """
        arrived, self._inbox = self._inbox, []
        if not arrived and not (tick and self._held):
            return set()
        replies: list[tuple[Request, bytes]] = []
        try:
            with self._service.group():
                earlier, self._held = self._held, []
                for request in arrived:
                    self._attempt(request, now, replies)
                later, self._held, blocked = self._held, [], False
                for request in earlier:
                    asking = request.method != "events"
                    due = request.deadline is not None and now >= request.deadline
                    if due or (not blocked if asking else tick):
                        blocked |= not self._attempt(request, now, replies) and asking
                    else:
                        self._held.append(request)
                self._held += later
        except Error as error:  # the round could not be stored, so none of it happened
            log.error("%s", error)
            replies = [(request, protocol.failure(request.msgid, error)) for request, _ in replies]
        for request, reply in replies:
            request.peer.held -= request.deadline is not None
            if request.msgid is not None:
                request.peer.outbox.append(reply)
        return {request.peer for request, _ in replies}

    def _attempt(self, request: Request, now: float, replies: list[tuple[Request, bytes]]) -> bool:
        """Add the reply and return True, or hold the request."""
        try:
            reply = protocol.pack(protocol.RESPONSE, request.msgid, None, self._answer(request))
        except Wait as wait:
            if request.deadline is None and request.peer.held < MAX_HELD:
                patience = verbs.patience(request.params)
                request.deadline = math.inf if patience is None else now + patience
                request.peer.held += 1
            if request.deadline is not None and now < request.deadline:
                self._held.append(request)
                return False
            reply = protocol.failure(request.msgid, wait)
        except Error as error:
            if request.msgid is None:
                log.warning("refused a %s notification: %s", request.method, error)
            reply = protocol.failure(request.msgid, error)
        except Exception as error:  # such as a fault in the user's own strategy
            log.exception("%s failed", request.method)
            reply = protocol.failure(request.msgid, Error(f"the server failed: {error!r}"))
        replies.append((request, reply))
        return True

    def _answer(self, request: Request) -> Any:
        peer, method, params = request.peer, request.method, request.params
        if isinstance(method, bytes):
            method = request.method = method.decode(errors="replace")
        if not isinstance(method, str) or not isinstance(params, list):
            raise ProtocolError("a request is [0, msgid, method, params], with params an array")
        if method == "auth":
            return self._authenticate(peer, params)
        if not peer.trusted:
            raise Unauthorized("this server needs a token: set EVOSTREAM_TOKEN, or call auth first")
        table = self._service.verbs
        if method == "subscribe" and "events" in table:
            return self._subscribe(peer, params)
        if method not in table:
            try:
                checks.one_of(method, sorted({*table, "auth", "subscribe"} - {method}), "method")
            except Invalid as error:
                raise ProtocolError(str(error)) from None
        peer.has_asked |= method in ("ask", "ask_many")
        return verbs.call(table, self._service.subject, method, params)

    def _authenticate(self, peer: Peer, params: list[Any]) -> bool:
        if len(params) != 1 or not isinstance(params[0], str):
            raise ProtocolError("auth takes the params [token]")
        if self._token and not hmac.compare_digest(params[0].encode(), self._token.encode()):
            raise Unauthorized("the token is wrong")
        peer.trusted = True
        return True

    def _subscribe(self, peer: Peer, params: list[Any]) -> int:
        if len(params) > 1:
            raise ProtocolError("subscribe takes the params [seq?]")
        if params and params[0] is not None:
            peer.next_event = first_seq(params[0], "seq")
        else:
            peer.next_event = self._service.subject.status()["seq"] + 1
        return peer.next_event

    def post_events(self, peer: Peer) -> bool:
        """Put a subscriber's next events in its outbox. Returns whether there were any."""
        assert peer.next_event
        page = self._service.events(peer.next_event) or []
        peer.outbox += [protocol.pack(protocol.NOTIFICATION, "event", [event_map(e)]) for e in page]
        peer.next_event += len(page)
        return bool(page)
