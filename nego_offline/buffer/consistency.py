"""What is checked of a buffer's arrays as they are read."""

from collections.abc import Iterator

import numpy as np

from ..core.game import Array
from ..core.observer import Observer
from .columns import pieces
from .split import Split


def require_consistent(observer: Observer, split: Split) -> None:
    for name in ("transitions", "episodes", "dialogues", "messages"):
        if len({len(column) for column in getattr(split, name).values()}) != 1:
            raise ValueError(f"the arrays of its {name} differ in length")
    if len(split.bounds) - 1 != len(split.episodes["seat"]):
        raise ValueError("its terminals do not match its episodes")
    widths = {"observations": observer.feature_names, "action_masks": observer.game.action_names}
    for name, names in widths.items():
        if split.transitions[name].shape[1:] != (len(names),):
            raise ValueError(f"its {name} do not fit its game")


def checked(split: Split, table: str, name: str) -> Iterator[Array]:
    """A column's pieces. One pass serves these checks and the checksum, since a large column is on disk."""
    start = 0
    for piece in pieces(getattr(split, table)[name]):
        if name in ("observations", "rewards") and not np.isfinite(piece).all():
            raise ValueError(f"its {name} hold NaN or infinity")
        if name == "dialogue" and not 0 <= piece.min() <= piece.max() < len(split.dialogues["length"]):
            raise ValueError(f"its {table} belong to dialogues that it lacks")
        if name == "action_masks":
            actions = split.transitions["actions"][start : start + len(piece)]
            if not (0 <= actions.min() <= actions.max() < piece.shape[1] and _allowed(piece, actions)):
                raise ValueError("an action lies outside its mask")
        start += len(piece)
        yield piece


def _allowed(masks: Array, actions: Array) -> bool:
    return bool(masks[np.arange(len(actions)), actions].all())
