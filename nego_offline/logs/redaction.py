"""Keeps people's names out of what is shared: out of mined wordings, and on request out of a buffer."""

import re
from dataclasses import replace

import numpy as np

from ..buffer.contents import Buffer
from ..buffer.split import Split
from ..core.language import Templates
from ..language.reader import stored_weights

# The readers forgive typing slips, so that to them Ann is "and". Only words that are spelled so are safe.
_PLAIN_WORDS = frozenset(
    "a able about accept agree all am and any are around as at be but buy can come consider could deal do "
    "does down else everything fair final fine for get gets give go going got have hoping how i i'd i'll "
    "i'm if interested in is it it's just keep leave let let's like love me meet mine my need of offer ok "
    "okay on only other others pay please prefer propose really receive remaining rest sell settle sound "
    "sounds take that that's the then think thinking this to u up want was we we'll well what willing "
    "with work works would you you'd you'll you're you've your yours".split()
)
_SLOT_OR_PHRASE = re.compile(
    r"\{\w+\}|\b(?:(?:i|you|we) will|will (?:you|that|it)|(?:final|fair|the|my|a) price)\b"
)


def without_names(templates: Templates) -> Templates:
    """The wordings that are made of plain words alone. Will and Price count only in their usual phrases."""

    def is_plain(wording: str) -> bool:
        return set(re.split(r"[ ,.!?]+", _SLOT_OR_PHRASE.sub(" ", wording.lower()))) <= {*_PLAIN_WORDS, ""}

    return {key: {text: n for text, n in uses.items() if is_plain(text)} for key, uses in templates.items()}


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
    if weights and (shipped := stored_weights(buffer.game.spec.language.reader)):
        known = np.isin(weights["features"], shipped["features"])
        weights = weights | {name: weights[name][known] for name in ("features", "weights")}
    splits = {name: without_words(split) for name, split in buffer.splits.items()}
    return replace(buffer, splits=splits, provenance=provenance, reader_weights=weights)


def without_words(split: Split) -> Split:
    blank = np.full(len(split.dialogues["moves"]), "", object)
    messages = split.messages | {"text": np.full(len(split.messages["text"]), "", object)}
    return replace(split, dialogues=split.dialogues | {"origin": blank, "title": blank}, messages=messages)
