"""Every error that evostream raises. `code` is the error's number on the wire."""

from typing import ClassVar


class Error(Exception):
    """The base of every evostream error."""

    code: ClassVar[int] = 1


class ProtocolError(Error):
    """A message is malformed or too large, or calls a method that does not exist."""

    code = 2


class Invalid(Error, ValueError):
    """A space, setting, result or call makes no sense. Nothing was changed."""

    code = 3


class Changed(Invalid):
    """A study is opened with other settings than it has, and an edit could apply them."""


class UnknownTrial(Error, LookupError):
    """The study has no trial with this id."""

    code = 4


class Conflict(Error):
    """The trial already has another outcome, which stands."""

    code = 5


class Wait(Error):
    """Nothing can go out until a pending trial is back."""

    code = 6


class Unauthorized(Error):
    """The server needs a token, and got none or a wrong one."""

    code = 7


class StorageError(Error):
    """The study file cannot be read or written. What was acknowledged is still in it."""

    code = 8


class Damaged(StorageError):
    """The file is a study's, but part of it makes no sense."""


class Locked(StorageError):
    """Another writer has the study file. `address` is where it serves, if it does."""

    def __init__(self, message: str, address: str | None = None) -> None:
        super().__init__(message)
        self.address = address


class Disconnected(Error):
    """The server stayed out of reach, or its address now belongs to another study."""

    code = 9


class Replaced(Disconnected):
    """The address now belongs to another study, so there is no use in trying again."""


class Finished(Error):
    """The study hands out no more trials. `reason` is budget, target, exhausted or stopped."""

    def __init__(self, reason: str) -> None:
        super().__init__(reason)
        self.reason = reason

    def __str__(self) -> str:
        return f"the study is finished ({self.reason})"
