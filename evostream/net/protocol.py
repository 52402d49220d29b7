"""MessagePack-RPC messages to and from bytes, with no I/O."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import msgpack

from evostream import errors
from evostream.errors import Error, ProtocolError

VERSION = 1
REQUEST, RESPONSE, NOTIFICATION = 0, 1, 2
MAX_REQUEST = 16 * 2**20
MAX_REPLY = 2**31 - 1

_ERRORS = {
    kind.code: kind
    for kind in (
        errors.ProtocolError,
        errors.Invalid,
        errors.UnknownTrial,
        errors.Conflict,
        errors.Wait,
        errors.Unauthorized,
        errors.StorageError,
        errors.Disconnected,
    )
}


def pack(*message: Any) -> bytes:
    # The buffer grows as needed. Making the usual 256 KiB takes longer than packing a message.
    return msgpack.packb(message, unicode_errors="replace", buf_size=1024)  # type: ignore[call-arg]


def failure(msgid: Any, error: Error) -> bytes:
    return pack(RESPONSE, msgid, [error.code, str(error)], None)


def result(message: Any, msgid: int) -> Any:
    """What a response carries. Raises the error that it carries instead."""
    match message:
        case [1, int(answered), None, value] if answered == msgid:
            return value
        case [1, _, [int(code), str(text)], _]:
            raise _ERRORS.get(code, Error)(text)
    raise ProtocolError("the other side does not speak evostream's protocol")


class Decoder:
    """Splits a stream into messages. After a `ProtocolError` the stream is beyond repair."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        # A message is only measured until it is whole. Decoding as it came would let a few
        # bytes that announce a huge array claim the memory for it.
        self._scanner = msgpack.Unpacker(max_buffer_size=0, read_size=4096)
        self._buffer = bytearray()
        self._start = 0

    def feed(self, data: bytes) -> Iterator[Any]:
        buffer = self._buffer
        buffer += data
        self._scanner.feed(data)
        try:
            while buffer:
                if not (0x90 <= buffer[0] <= 0x9F or buffer[0] in (0xDC, 0xDD)):
                    raise ProtocolError("a message must be a MessagePack array")
                try:
                    self._scanner.skip()
                except msgpack.OutOfData:
                    self._check(len(buffer))
                    return
                size = self._scanner.tell() - self._start
                self._check(size)
                message = msgpack.unpackb(
                    buffer[:size], unicode_errors="replace", strict_map_key=False
                )
                del buffer[:size]
                self._start += size
                yield message
        except msgpack.StackError:
            raise ProtocolError("a message nests too deeply") from None
        except (ValueError, TypeError, OverflowError) as error:
            raise ProtocolError(f"a message is not valid MessagePack: {error!r}") from None

    def _check(self, size: int) -> None:
        if size > self._limit:
            raise ProtocolError(f"a message is larger than the limit of {self._limit} bytes")
