"""A buffer without anyone's words, names or ids."""

from dataclasses import replace

import numpy as np

from ..buffer.contents import Buffer
from ..buffer.split import Split
from ..language.learned import shipped_weights


def redacted(buffer: Buffer) -> Buffer:
    """The buffer with its moves, amounts and counts alone. Notes and the files' names go too."""
    before, weights = buffer.provenance, buffer.reader_weights
    checksums = {f"input {number}": each for number, each in enumerate(before.checksums.values(), 1)}
    notes = ["Redacted: it holds no message, title, name or id."]
    provenance = replace(
        before, checksums=checksums, notes=notes, dropped_ids={}, repaired_ids={}, redacted=True
    )
    if before.source == "logs":
        provenance = replace(provenance, dataset="logs", credit="redacted")
    # A feature is the hash of some words, so that one which training added could confirm a guess at a name.
    if weights and (shipped := shipped_weights(buffer.game.spec.language.reader)):
        known = np.isin(weights["features"], shipped["features"])
        weights = {name: array[known] for name, array in weights.items()}
    splits = {name: _without_words(split) for name, split in buffer.splits.items()}
    return replace(buffer, splits=splits, provenance=provenance, reader_weights=weights)


def _without_words(split: Split) -> Split:
    blank = np.full(len(split.dialogues["moves"]), "", object)
    messages = split.messages | {"text": np.full(len(split.messages["text"]), "", object)}
    return replace(split, dialogues=split.dialogues | {"origin": blank, "title": blank}, messages=messages)
