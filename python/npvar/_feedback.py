"""Warnings, progress, and the checks of plain arguments."""

import operator
import sys
import time
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

import numpy as np

Seed = int | np.random.RandomState | np.random.Generator | None
QUIET_SECONDS = 1.0  # a run that is over sooner shows no progress


class NpvarWarning(UserWarning):
    """A reason to doubt a result, or a note of something that was left out of the table."""


def warn(messages: Iterable[str]) -> None:
    """Warn at the line that called the public function which calls this."""
    for message in messages:
        warnings.warn(message, NpvarWarning, stacklevel=3)


def whole(name: str, value: int) -> int:
    """The value, if it is a whole number that is not negative."""
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} is {value!r}, and must be a whole number") from None
    if not 0 <= number < 2**64:
        raise ValueError(f"{name} is {number}, and must be from 0 to 2**64 - 1")
    return number


def as_seed(name: str, value: Seed) -> int:
    """The value if it is a number, or else a draw from it."""
    if isinstance(value, np.random.RandomState | np.random.Generator):
        return int.from_bytes(value.bytes(4), "little")
    return whole(name, value or 0)


@contextmanager
def progress_line(wanted: bool | None) -> Iterator[Callable[[str, int, int], None] | None]:
    """A function that keeps one line of standard error up to date. By default only a terminal or a notebook has it."""
    if not (wanted or (wanted is None and ("ipykernel" in sys.modules or (sys.stderr and sys.stderr.isatty())))):
        yield None
        return
    started, stages, width = time.monotonic(), dict[str, tuple[float, int]](), 0

    def show(stage: str, done: int, total: int) -> None:
        nonlocal width
        now = time.monotonic()
        since, first = stages.setdefault(stage, (now, done))
        if now - started > QUIET_SECONDS:
            left = f", about {(now - since) * (total - done) / (done - first):.0f} s left" if done > first else ""
            line = f"npvar: {stage} {done / max(total, 1):.0%}{left}".ljust(width)
            print(f"\r{line}", end="", file=sys.stderr, flush=True)
            width = len(line)

    try:
        yield show
    finally:
        if width:
            print("\r" + " " * width + "\r", end="", file=sys.stderr, flush=True)
