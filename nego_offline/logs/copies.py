"""Makes the tables of many dialogues from those of their parsed models, with each one's own amounts."""

from collections.abc import Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple, Self

import numpy as np

from ..buffer.split import AMOUNT, CONTEXT, Table, stack
from ..core.bargaining import BargainingGame
from ..core.corpus import Copies, Layout
from ..core.game import Array

NO_SLOT = -1
_LABELS = "origin", "outcome", "title"


class Models(NamedTuple):
    """Parsed dialogues. Each deal, move and message has its slot in `Dialogue.amounts`, or none."""

    dialogues: Table
    messages: Table

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        firsts = np.cumsum([0, *(len(part.dialogues["moves"]) for part in parts[:-1])])
        said = [
            p.messages | {"dialogue": p.messages["dialogue"] + n} for p, n in zip(parts, firsts, strict=True)
        ]
        return cls(stack([part.dialogues for part in parts]), stack(said))

    def take(self, rows: Array) -> "Models":
        return Models({name: column[rows] for name, column in self.dialogues.items()}, self.said_in(rows))

    def said_in(self, rows: Array) -> Table:
        """The messages of these dialogues, which may repeat, with the dialogues numbered anew."""
        bounds = self.messages["dialogue"].searchsorted(np.arange(len(self.dialogues["moves"]) + 1))
        counts = np.diff(bounds)[rows]
        dialogue = np.repeat(np.arange(len(rows)), counts)
        said = np.arange(len(dialogue)) + (bounds[rows] - _starts(counts))[dialogue]
        return {name: column[said] for name, column in self.messages.items()} | {"dialogue": dialogue}


def dialogues(game: BargainingGame, layout: Layout | None, models: Models, copies: Copies) -> Table:
    """The dialogues' numbers, and any cells of context."""
    own = copies.columns
    table = {name: each[own["model"]] for name, each in models.dialogues.items() if name not in _LABELS}
    if layout and (alike := own["size"] > 0).any():
        facts = {name: own.get(name, np.full(len(alike), np.nan))[alike] for name in layout.amounts}
        known = {name: table[name][alike] for name in ("scenario", "limits", "inferred")}
        for name, column in layout.copied(known, facts).items():
            table[name][alike] = column
    starts, (rows, turns) = _starts(own["size"]), np.nonzero(table["move_slots"] != NO_SLOT)
    offers = copies.offers[starts[rows] + table["move_slots"][rows, turns]]
    table["moves"][rows, turns] += offers - game.offers[table["moves"][rows, turns]]
    dealt = table["deal_slot"] != NO_SLOT
    table[AMOUNT][dealt] = copies.amounts[(starts + table["deal_slot"])[dealt]]
    return table | ({CONTEXT: own[CONTEXT]} if CONTEXT in own else {})


def labels(models: Models, copies: Copies) -> Table:
    """The dialogues' columns of text."""
    own, table = copies.columns, {name: models.dialogues[name][copies.columns["model"]] for name in _LABELS}
    if (alike := own["size"] > 0).any():
        places = zip(own["file"][alike].tolist(), own["line"][alike].tolist(), strict=True)
        table["origin"][alike] = np.array([f"{copies.files[file]}:{line}" for file, line in places], object)
        table["title"][alike] = own["title"][alike] if "title" in own else ""
    return table


def messages(models: Models, copies: Copies) -> Table:
    table = models.said_in(copies.columns["model"])
    offering = (slots := table.pop("slot")) != NO_SLOT
    places = (_starts(copies.columns["size"])[table["dialogue"]] + slots)[offering]
    table["offer"][offering], table[AMOUNT][offering] = copies.offers[places], copies.amounts[places]
    return table


def one_each(count: int) -> Copies:
    """So many dialogues, each its own model."""
    return Copies(
        {"model": np.arange(count), "size": np.zeros(count, np.int8)}, np.zeros(0), np.zeros(0, np.int16)
    )


def join(files: Sequence[Sequence[Copies]], models: Sequence[int], context: Sequence[str]) -> Copies:
    """The groups of some files end to end, given each file's number of `models`. It empties the groups."""
    for number, (own, first) in enumerate(zip(files, accumulate(models, initial=0), strict=False)):
        for group in own:
            group.columns["model"] += first
            group.columns["file"] = np.full(len(group.columns["model"]), number, np.min_scalar_type(number))
    if not (groups := [group for own in files for group in own]):
        return one_each(0)
    counts = [len(group.columns["model"]) for group in groups]

    def column(name: str, lacking: object) -> Array:
        parts = zip(groups, counts, strict=True)
        return np.concatenate([group.columns.pop(name, np.full(count, lacking)) for group, count in parts])

    cells = [column(f"{CONTEXT} {name}", None).astype(object) for name in context]
    names = dict.fromkeys(name for group in groups for name in group.columns)
    columns = {name: column(name, "" if name == "title" else np.nan) for name in names}
    columns |= {CONTEXT: np.column_stack(cells)} if cells else {}
    amounts, offers = [group.amounts for group in groups], [group.offers for group in groups]
    return Copies(columns, np.concatenate(amounts), np.concatenate(offers))


def select(copies: Copies, mask: Array) -> Copies:
    kept, columns = (
        np.repeat(mask, copies.columns["size"]),
        {name: each[mask] for name, each in copies.columns.items()},
    )
    return Copies(columns, copies.amounts[kept], copies.offers[kept], copies.files)


def cut(copies: Copies, most: int) -> Iterator[Copies]:
    first = 0
    for start in range(0, len(copies.columns["model"]), most):
        columns = {name: column[start : start + most] for name, column in copies.columns.items()}
        slots = slice(first, first := first + int(columns["size"].sum()))
        yield Copies(columns, copies.amounts[slots], copies.offers[slots], copies.files)


def renumbered(copies: Copies) -> tuple[Array, Copies]:
    """The models that are used, in the order of their first use, and the copies as copies of those alone."""
    import pandas  # slow to import

    places, used = pandas.factorize(copies.columns["model"])
    return used, copies._replace(columns=copies.columns | {"model": places.astype(np.int32)})


def _starts(sizes: Array) -> Array:
    return sizes.cumsum(dtype=int) - sizes
