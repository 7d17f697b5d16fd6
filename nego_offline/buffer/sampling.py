"""Samplers of training batches: whole episodes, where each next state is the next row, or transitions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..core.game import Array
from ..core.observer import Observer
from ..core.view import View
from .split import Split, Table, stack

_OUTCOME = "agreed", "pareto_optimal", "payoffs"


@dataclass(frozen=True)
class Batch:
    """Transitions to learn from, a row for each.

    Attributes:
        view: The decisions.
        slots: Where in the view the move that was made lies.
        rewards: The payoff earned before the side's next decision.
        terminals: Whether it is an episode's last row.
        no_deal: True at the end of an episode without a deal.
        pareto_optimal: True at the end of an episode with such a deal.
        partner_payoffs: At the end of an episode the partner's payoff, and else 0.
        episodes: Their numbers, within each sampler's split.
        successors: The next states, unless they are the next rows.
    """

    view: View
    slots: Array
    rewards: Array
    terminals: Array
    no_deal: Array
    pareto_optimal: Array
    partner_payoffs: Array
    episodes: Array
    successors: View | None = None

    @classmethod
    def of(cls, observer: Observer, table: Table, outline: bool = False) -> Self:
        """The batch of a table that a sampler drew. With `outline`, its views are `View.outline`s."""
        view_of = View.outline if outline else View.of
        view, successors = view_of(observer, table["observations"], table["action_masks"]), None
        if "next_observations" in table:
            successors = view_of(observer, table["next_observations"], table["next_action_masks"])
        names = "rewards", "terminals", "no_deal", "pareto_optimal", "partner_payoffs", "episodes"
        columns = {name: table[name] for name in names}
        return cls(view, view.slots_of(table["actions"]), **columns, successors=successors)

    @cached_property
    def made_moves(self) -> Array:
        """[transitions, move features]: the moves that were made."""
        return self.view.describe(np.arange(len(self.slots)), self.slots)

    def made(self, move_feature: str) -> Array:
        """One move feature, by name, of the move that was made in each transition."""
        return self.made_moves[:, self.view.place_of(move_feature)]


class Sampler:
    """A source of whole episodes from a split: any of them, or only those that came from logs."""

    def __init__(self, split: Split, *, logged_only: bool = False) -> None:
        # Every epoch makes new samplers, so only a batch's own episodes are looked up.
        self._split = split
        self._episodes = split.logged_episodes if logged_only else len(split.bounds) - 1
        self.size = int(self._lengths(split.logged_episodes).sum() if logged_only else split.bounds[-1])

    def _lengths(self, episodes: Array) -> Array:
        return self._split.bounds[episodes + 1] - self._split.bounds[episodes]

    def draw(self, transitions: int, rng: np.random.Generator) -> Table:
        """Draw episodes until they hold at least so many `transitions`."""
        episodes = rng.choice(self._episodes, transitions)
        return self.whole(episodes[: np.searchsorted(self._lengths(episodes).cumsum(), transitions) + 1])

    def whole(self, episodes: Array) -> Table:
        lengths = self._lengths(episodes)
        starts = np.repeat(self._split.bounds[episodes + 1] - lengths.cumsum(), lengths)
        return self._take(starts + np.arange(lengths.sum()), np.repeat(episodes, lengths))

    def _take(self, rows: Array, episodes: Array) -> Table:
        table = {name: column[rows] for name, column in self._split.transitions.items()}
        dialogues, seats = (self._split.episodes[name][episodes] for name in ("dialogue", "seat"))
        agreed, optimal, payoffs = (self._split.dialogues[name][dialogues] for name in _OUTCOME)
        table["episodes"] = episodes
        table["no_deal"] = table["terminals"] & ~agreed
        table["pareto_optimal"] = table["terminals"] & optimal
        table["partner_payoffs"] = table["terminals"] * payoffs[np.arange(len(rows)), 1 - seats]
        return table


class TransitionSampler(Sampler):
    """A source of single transitions: any alike, or from `rows` in proportion to their `weights`."""

    def __init__(self, split: Split, rows: Array | None = None, weights: Array | None = None) -> None:
        super().__init__(split)
        self._rows = self.size if rows is None else rows
        self._chances = None if weights is None else weights / weights.sum()

    def draw(self, transitions: int, rng: np.random.Generator) -> Table:
        rows = rng.choice(self._rows, transitions, p=self._chances)
        table = self._take(rows, np.searchsorted(self._split.bounds, rows, side="right") - 1)
        following = rows + ~table["terminals"]
        for name in ("observations", "action_masks"):
            table[f"next_{name}"] = self._split.transitions[name][following]
        return table


Mix = Sequence[tuple[Sampler, int]]  # samplers of one kind, each with its number of transitions


def draw_tables(mix: Mix, rng: np.random.Generator) -> list[Table]:
    """The parts of one batch."""
    return [sampler.draw(transitions, rng) for sampler, transitions in mix if transitions]


def draw_batch(observer: Observer, mix: Mix, rng: np.random.Generator) -> Batch:
    return Batch.of(observer, stack(draw_tables(mix, rng)))


def batches(observer: Observer, split: Split, transitions: int = 2048) -> Iterator[Batch]:
    """Every episode once, in order, about so many transitions at a time."""
    sampler, starts = Sampler(split), split.bounds[:-1]
    for part in np.unique(starts // transitions):
        yield Batch.of(observer, sampler.whole(np.flatnonzero(starts // transitions == part)))
