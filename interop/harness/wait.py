"""Polling with a deadline."""

import time
from collections.abc import Callable
from typing import TypeVar
from urllib.error import HTTPError

T = TypeVar("T")


def until(what: str, probe: Callable[[], T | None], seconds: float = 60) -> T:
    """The first truthy answer of `probe`."""
    deadline = time.monotonic() + seconds
    while not (answer := probe()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"waited {seconds} s for {what}")
        time.sleep(0.2)
    return answer


def until_accepted(what: str, request: Callable[[], object]) -> None:
    """Repeats a request to a server that listens before it is ready."""

    def is_accepted() -> bool:
        try:
            request()
        except HTTPError:
            return False
        return True

    until(what, is_accepted)
