"""The steps of a test, which pytest shows if it fails."""

import time

_BEGAN = time.monotonic()


def heading(title: str) -> None:
    print(f"\n\n{title}", flush=True)


def say(who: str, what: str) -> None:
    print(f"{time.monotonic() - _BEGAN:5.0f} s  {who:<10} {what}", flush=True)
