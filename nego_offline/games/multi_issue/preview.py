"""An observer that sees the bid which each target would become, and how the partner is likely to take it."""

import numpy as np

from ...core.game import Array
from ...core.observer import Features
from .bidding import SHOWN, TARGETS, TOLERANCE, Position, by_target, value_counts
from .game import FIRST_TARGET
from .observer import MultiIssueObserver

SIGNS = (
    "liking",
    "frequency",
    "familiar",
    "like_first",
    "like_nearest",
)  # of what a bid is worth to the partner
PREVIEWED = *SIGNS, "worth", "refusals"


class PreviewObserver(MultiIssueObserver):
    """An observer that adds a block of features for each of `PREVIEWED`, with a column for each target."""

    name = "multi-issue-preview"
    may_refuse = True

    def position_features(self, position: Position) -> Features:
        return self.preview_features(position, *position.preview(position))

    def preview_features(self, position: Position, bids: Array, worth: Array) -> Features:
        sent, received = position.sent, position.received
        # Both sides' latest bids are judged too: they show what the partner settles for, and what not.
        judged = np.hstack([received.choices[:, :SHOWN], sent.choices[:, :SHOWN], bids])
        signs, turns_left = _signs(position, judged), position.deadline - 1 - position.turn
        refusals = (np.abs(worth[:, :, None] - sent.worth[:, None]) < TOLERANCE) & sent.made[:, None]
        blocks = [*(signs[name][:, 2 * SHOWN :] for name in SIGNS), worth, 1 - 0.5 ** refusals.sum(axis=2)]
        changes = (np.diff(np.sort(received.worth, axis=1), prepend=0) > TOLERANCE).sum(axis=1)
        return {
            **super().position_features(position),
            "urgency": 0.6 ** (turns_left // 2),
            "issues": 1 / np.maximum((position.sizes > 1).sum(axis=1), 1),
            "outcomes": np.tanh(np.log(position.sizes).sum(axis=1) / 6),
            "partner_variety": changes / np.maximum(received.count, 1),
            "partner_ideas": np.tanh(changes / 8),
            **{f"offered_{name}": received.mean(signs[name], SHOWN) for name in SIGNS[:2]},
            **{f"offered_1_{name}": signs[name][:, 0] for name in SIGNS[:2]},
            "offered_like_first": received.mean(signs["like_first"], SHOWN),
            **{
                f"asked_{n}": (signs[n][:, SHOWN : 2 * SHOWN] * sent.made[:, :SHOWN]).max(axis=1)
                for n in SIGNS
            },
            **by_target(PREVIEWED, blocks),
        }

    def move_features(self, observations: Array, actions: Array) -> Features:
        def seen(name: str) -> Array:
            return observations[:, self.feature_names.index(name), None]

        features, propose = super().move_features(observations, actions), actions >= FIRST_TARGET
        blocks = observations[:, -len(PREVIEWED) * len(TARGETS) :].reshape(-1, len(PREVIEWED), len(TARGETS))
        columns = np.take_along_axis(blocks, np.maximum(actions - FIRST_TARGET, 0)[:, None], axis=2)
        bid = dict(zip(PREVIEWED, columns.transpose(1, 0, 2) * propose, strict=True))
        worth = np.where(propose, bid.pop("worth"), features["own_payoff"])
        return {
            **features,
            **bid,
            "worth": 4 * (worth - 0.75),  # spread out, since hundredths decide
            "gain": 4 * (worth - np.maximum(seen("offered_best"), seen("reservation"))),
            "partners_own": bid["like_nearest"] > 1 - TOLERANCE,
            **{f"{n}_over_offered": 3 * propose * (bid[n] - seen(f"offered_{n}")) for n in SIGNS[:2]},
            **{f"{n}_over_asked": 3 * propose * (bid[n] - seen(f"asked_{n}")) for n in SIGNS},
        }


def _signs(position: Position, bids: Array) -> Features:
    """[games, n]: for each of `SIGNS`, how well `bids` [games, n, issues] suit the partner, from 0 to 1."""
    received, (counts, cells) = position.received, value_counts(position)
    peak = np.maximum(counts[cells + received.choices].max(axis=1, keepdims=True), TOLERANCE)
    real = (position.sizes > 1)[:, None] & (received.count > 0)[:, None, None]
    even, weights = (w / np.maximum(w.sum(axis=2, keepdims=True), TOLERANCE) for w in (real, real * peak))
    often = counts[cells + bids]
    likeness = np.zeros((*bids.shape[:2], received.made.shape[1]), np.float32)  # to each received bid
    for issue, weight in enumerate(weights.astype(np.float32).transpose(2, 0, 1)):
        likeness += (bids[:, :, None, issue] == received.choices[:, None, :, issue]) * weight[:, None]
    return {
        "liking": (np.sqrt(often / peak) * weights).sum(axis=2),
        "frequency": (np.log1p(2 * often) / np.log1p(2 * peak) * even).sum(axis=2),
        "familiar": ((often > 0) * weights).sum(axis=2),
        "like_first": likeness[np.arange(len(bids)), :, np.maximum(received.count - 1, 0)],
        "like_nearest": (likeness * received.made[:, None]).max(axis=2),
    }
