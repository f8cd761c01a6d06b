"""Lets a pickle name a class or function by its public path, which no release changes."""

from collections.abc import Callable
from typing import Any, TypeVar

_Named = TypeVar("_Named", bound=Callable[..., Any])


def public(module: str) -> Callable[[_Named], _Named]:
    """For a class or function that `module` exports. Pickles then name it by that path."""

    def renamed(named: _Named) -> _Named:
        named.__module__ = module
        return named

    return renamed
