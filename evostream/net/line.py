"""A serial port that carries whole messages, and a client's calls over it."""

from __future__ import annotations

import os
import threading
import time
import weakref
from contextlib import suppress
from typing import Any

import msgpack

from evostream.basics import extras
from evostream.net import protocol
from evostream.net.address import Address
from evostream.net.framing import Deframer, frame

TICK = 0.02  # seconds for which a read waits
RETRY = 0.1


class Line:
    """Its methods block, and raise `OSError` if the port fails."""

    def __init__(self, address: Address) -> None:
        serial = extras.need("serial", "serial")
        self._baud = address.baud or 1
        try:
            self._port = serial.Serial(address.host, self._baud, timeout=TICK, exclusive=True)
        except (ValueError, OverflowError) as error:
            raise OSError(str(error)) from None
        self._deframer = Deframer()
        self.lock = threading.Lock()

    def seconds(self, size: int) -> float:
        """How long so many bytes take on the wire."""
        return 10 * size / self._baud

    def read(self) -> list[Any]:
        """The messages that end within a tick."""
        data = self._port.read(1)
        data += self._port.read(self._port.in_waiting) if data else b""
        messages = []
        for raw in self._deframer.feed(data):
            with suppress(ValueError, TypeError):
                message = msgpack.unpackb(raw, unicode_errors="replace", strict_map_key=False)
                if isinstance(message, list) and len(message) > 2:
                    messages.append(message)
        return messages

    def write(self, messages: list[bytes]) -> None:
        """What the other side does not take in good time is lost, like any other frame."""
        data = b"".join(map(frame, messages))
        patience = round(1 + self.seconds(len(data)))
        if self._port.write_timeout != patience:
            self._port.write_timeout = patience
        with suppress(extras.need("serial", "serial").SerialTimeoutException):
            self._port.write(data)

    def close(self) -> None:
        self._port.close()


_shared: weakref.WeakValueDictionary[Address, Line] = weakref.WeakValueDictionary()
_opening = threading.Lock()


class LineStream:
    """A client's connections share the one line, and take turns on it."""

    def __init__(self, address: Address, silence: float) -> None:
        self._address, self._silence = address, silence
        with _opening:
            self._line = _shared[address] = _shared.get(address) or Line(address)

    def call(self, request: bytes) -> bytes:
        """Repeat a request until its reply comes. A random msgid tells that from stale ones."""
        _, msgid, method, params = msgpack.unpackb(request)
        if params and isinstance(params[-1], dict) and "timeout" in params[-1]:
            params[-1]["timeout"] = min(params[-1]["timeout"], RETRY / 2)  # or it hogs the line
        own, line = int.from_bytes(os.urandom(4)), self._line
        request = protocol.pack(protocol.REQUEST, own, method, params)
        deadline = time.monotonic() + self._silence
        with line.lock:
            try:
                while time.monotonic() < deadline:
                    line.write([request])
                    again = time.monotonic() + RETRY + line.seconds(len(request) + 500)
                    while time.monotonic() < again:
                        for reply in line.read():
                            if reply[:2] == [protocol.RESPONSE, own]:
                                return protocol.pack(protocol.RESPONSE, msgid, *reply[2:])
            except OSError:
                line.close()
                if _shared.get(self._address) is line:
                    del _shared[self._address]
                raise
        raise TimeoutError("no answer")

    async def exchange(self, data: bytes) -> bytes:
        return self.call(data)

    async def close(self) -> None:
        vars(self).pop("_line", None)  # the port closes with its last user
