"""How long jobs show their progress, without knowing about terminals."""

from collections.abc import Callable, Iterable

Track = Callable[[range, str], Iterable[int]]  # (steps, description) -> the same steps


def untracked(steps: range, description: str) -> Iterable[int]:
    return steps
