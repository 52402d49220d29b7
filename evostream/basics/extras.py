"""Packages that only some features need."""

from importlib import import_module
from typing import Any

from evostream.errors import Error


def need(module: str, extra: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise Error(
            f'this needs {error.name}; in evostream\'s folder, run: pip install ".[{extra}]"'
        ) from None
