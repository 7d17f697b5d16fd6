"""What a buffer holds, as tables."""

import numpy as np

from ..buffer.contents import Buffer
from ..buffer.split import SELF_PLAY, Split
from ..core.game import Array
from ..display import Table, Tables
from ..files import sha256

MOST_NAMED = 15  # of the moves never made


def logged(buffer: Buffer, split: str) -> Split:
    """A split without fine-tuning's games, which come last and would drown the logs."""
    data = buffer.split(split)
    kept = data.by_episode("source") != SELF_PLAY
    return data if kept.all() or not kept.any() else data.select(kept)


def move_counts(buffer: Buffer, split: str) -> tuple[Array, Array]:
    """How often each action was made, and how often it was legal."""
    table = logged(buffer, split).transitions
    legal = table["action_masks"].sum(axis=0)
    return np.bincount(table["actions"], minlength=len(legal)), legal


def moves(buffer: Buffer, split: str = "train") -> Tables:
    """The moves that the logs cover, by kind, and those that they never show."""
    made, legal = move_counts(buffer, split)
    names = buffer.game.action_names
    kinds, never = np.array([name.split()[0] for name in names]), (made == 0) & (legal > 0)
    by_kind = [
        [kind, *(f"{column[kinds == kind].sum():,}" for column in (made, legal > 0, made > 0, never))]
        for kind in dict.fromkeys(kinds.tolist())
    ]
    missed = sorted(np.flatnonzero(never), key=lambda action: -legal[action])
    simulated = buffer.provenance.simulated
    covered = Table(
        "Moves by kind",
        ["kind", "times made", "legal moves", "seen", "never seen"],
        by_kind,
        "An offline learner can only guess what follows a move that the logs never show.",
        simulated,
    )
    unseen = Table(
        f"Never made, though legal: {len(missed)} moves",
        ["move", "times legal"],
        [[names[action], f"{legal[action]:,}"] for action in missed[:MOST_NAMED]],
        f"These are the {MOST_NAMED} that were legal most often." if len(missed) > MOST_NAMED else "",
        simulated,
    )
    return Tables([covered, unseen] if missed else [covered])


def repairs(buffer: Buffer) -> Table:
    """What building did to the dialogues, by reason."""
    rows = [
        [split, fate, f"{count:,}", reason]
        for split, report in buffer.provenance.report.items()
        for fate in ("repaired", "dropped")
        for reason, count in report[fate].items()
    ]
    note = "A dialogue may need several repairs." if rows else "Nothing was repaired or dropped."
    header = ["split", "fate", "records", "reason"]
    return Table("Repaired and dropped", header, rows, note, buffer.provenance.simulated)


def origin(buffer: Buffer) -> Table:
    """The data and the rules that made it."""
    provenance = buffer.provenance
    rows = [
        ["dataset", provenance.dataset],
        ["source", provenance.source],
        ["credit", provenance.credit],
        ["licence", provenance.licence],
        ["game", str(buffer.game)],
        ["observer", buffer.observer.id()],
        *([[f"SHA-256 of {buffer.path.name}", sha256(buffer.path)]] if buffer.path else []),
        *([f"SHA-256 of {name}", checksum] for name, checksum in provenance.checksums.items()),
    ]
    return Table("Data", ["what", "value"], rows, simulated=provenance.simulated)
