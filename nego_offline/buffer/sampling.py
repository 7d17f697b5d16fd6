"""Draws training batches: whole episodes, where each next state is the next row, or single transitions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ..games.base import Array, Game
from ..games.view import View
from .split import SELF_PLAY, Split, Table


@dataclass(frozen=True)
class Batch:
    view: View
    slots: Array  # where in the view the move that was made lies
    rewards: Array
    terminals: Array
    no_deal: Array  # True at the end of an episode without a deal
    pareto_optimal: Array  # True at the end of an episode with such a deal
    episodes: Array  # their numbers, within each sampler's split
    successors: View | None = None  # the next states, unless they are the next rows


class Sampler:
    """Draws from a split's episodes: all of them, or only those that came from logs."""

    def __init__(self, split: Split, *, logged_only: bool = False) -> None:
        self._split = split
        self._lengths = np.diff(split.bounds)
        logged = (split.dialogues["source"] != SELF_PLAY)[split.episodes["dialogue"]]
        self._episodes = np.flatnonzero(logged | (not logged_only))
        self._no_deal = ~split.by_episode("agreed")
        self._pareto_optimal = split.by_episode("pareto_optimal")
        self.size = int(self._lengths[self._episodes].sum())

    def draw(self, transitions: int, rng: np.random.Generator) -> Table:
        """Episodes up to the first that brings the count to `transitions`."""
        episodes = rng.choice(self._episodes, transitions)
        return self.whole(episodes[: np.searchsorted(self._lengths[episodes].cumsum(), transitions) + 1])

    def whole(self, episodes: Array) -> Table:
        lengths = self._lengths[episodes]
        rows = np.repeat(self._split.bounds[episodes + 1] - lengths.cumsum(), lengths) + np.arange(
            lengths.sum()
        )
        return self._take(rows, np.repeat(episodes, lengths))

    def _take(self, rows: Array, episodes: Array) -> Table:
        table = {name: column[rows] for name, column in self._split.transitions.items()}
        table["episodes"] = episodes
        table["no_deal"] = table["terminals"] & self._no_deal[episodes]
        table["pareto_optimal"] = table["terminals"] & self._pareto_optimal[episodes]
        return table


class TransitionSampler(Sampler):
    """Draws single transitions: any alike, or from `rows` in proportion to their `weights`."""

    def __init__(self, split: Split, rows: Array | None = None, weights: Array | None = None) -> None:
        super().__init__(split)
        self._rows = self.size if rows is None else rows
        self._chances = None if weights is None else weights / weights.sum()

    def draw(self, transitions: int, rng: np.random.Generator) -> Table:
        rows = rng.choice(self._rows, transitions, p=self._chances)
        table = self._take(rows, np.searchsorted(self._split.bounds, rows, side="right") - 1)
        following = rows + ~table["terminals"]
        return table | {
            f"next_{name}": self._split.transitions[name][following]
            for name in ("observations", "action_masks")
        }


def draw_batch(game: Game, mix: Sequence[tuple[Sampler, int]], rng: np.random.Generator) -> Batch:
    """A batch with about so many transitions from each sampler. The samplers are of one kind."""
    parts = [sampler.draw(transitions, rng) for sampler, transitions in mix if transitions]
    return batch_of(game, {name: np.concatenate([part[name] for part in parts]) for name in parts[0]})


def batches(game: Game, split: Split, transitions: int = 2048) -> Iterator[Batch]:
    """Every episode once, in order, about so many transitions at a time."""
    sampler, starts = Sampler(split), split.bounds[:-1]
    for part in np.unique(starts // transitions):
        yield batch_of(game, sampler.whole(np.flatnonzero(starts // transitions == part)))


def batch_of(game: Game, table: Table) -> Batch:
    view = View.of(game, table["observations"], table["action_masks"])
    slots = (view.actions == table["actions"][:, None]).argmax(axis=1)
    successors = None
    if "next_observations" in table:
        successors = View.of(game, table["next_observations"], table["next_action_masks"])
    return Batch(
        view,
        slots,
        table["rewards"],
        table["terminals"],
        table["no_deal"],
        table["pareto_optimal"],
        table["episodes"],
        successors,
    )
