"""Progress reports from long jobs. They are silent unless a caller, such as the command, listens."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, NamedTuple, TypeVar

Track = Callable[[range, str], Iterable[int]]  # (steps, description) -> the same steps
Item = TypeVar("Item")


def untracked(steps: range, description: str) -> Iterable[int]:
    return steps


class Listener(NamedTuple):
    """The callbacks that a long job reports to."""

    track: Track = untracked
    say: Callable[[str], None] = lambda text: None
    note: Callable[[str], None] = lambda text: None  # as `say`, for what is no part of the result
    label: Callable[[bool], None] = lambda simulated: None  # told whether the work rests on simulated data
    status: Callable[[str], None] = lambda text: None  # how the latest of the tracked steps went


_LISTENER = ContextVar("listener", default=Listener())  # noqa: B039 (a tuple)


def listener() -> Listener:
    return _LISTENER.get()


@contextmanager
def listening(**callbacks: Any) -> Iterator[None]:
    """Replace some of the listener's callbacks within the block. None leaves one as it is."""
    token = _LISTENER.set(listener()._replace(**{name: call for name, call in callbacks.items() if call}))
    try:
        yield
    finally:
        _LISTENER.reset(token)


def tracked(results: Iterable[Item], count: int, description: str) -> list[Item]:
    """The results as a list, with progress reported as each comes."""
    steps = listener().track(range(count), description) if count else ()
    return [result for _, result in zip(steps, results, strict=True)]
