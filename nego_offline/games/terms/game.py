"""The rules of the terms game."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np

from ...core.bargaining import NO_OFFER, Act, BargainingGame, BargainingState
from ...core.game import NO_MOVE, Array, Game, stack_scenarios
from ..multi_issue.bidding import TARGETS, band
from ..multi_issue.domain import decode, encode
from ..multi_issue.game import MultiIssueGame, issue_sizes
from .generator import draw_contract, made_up_outline
from .menu import Menu, make_menu
from .outline import Outline

FIRST_PACKAGE = Act.PROPOSE + 2 * len(TARGETS)  # moves from here on are not actions: they name packages
_DOMAINS = MultiIssueGame()  # whose scenarios these are


@dataclass(frozen=True)
class TermsState(BargainingState):
    sizes: Array  # [games, issues]
    wishes: Array  # [games, seats, issues, values]: above 0 for a value a seat asked for, below if refused
    cares: Array  # [games, seats, issues]: 1 where it said that an issue matters, -1 that it does not


@dataclass(frozen=True)
class TermsGame(BargainingGame):
    """The game of a contract. As in the multi-issue game, scenarios are domains and offers are targets.

    A target becomes the package that meets it and seems best for the partner. A state records that
    package, as an offer whose number follows the targets'.
    """

    name: ClassVar[str] = "terms"
    outline: str = ""  # the terms that all its logs share, as `Outline.text`
    shortest: int = 0  # if set, each generated talk has its own deadline, from this many turns to the game's

    @cached_property
    def offer_names(self) -> list[str]:
        return [f"target {target:.3f}" for target in TARGETS]

    def is_like(self, other: Game) -> bool:
        return isinstance(other, TermsGame)  # its observer names no term, and sees time as a share

    def holds(self, scenarios: Array) -> bool:
        if not self.outline:  # contracts of any size
            return scenarios.ndim == 4 and scenarios.shape[1] == 2 and min(scenarios.shape[2:]) > 1
        own = issue_sizes(self.draw_scenarios(1, np.random.default_rng(0)))
        return super().holds(scenarios) and bool((issue_sizes(scenarios) == own).all())

    def titled(self, title: str) -> Self:
        has_terms = not self.outline and title.startswith("[[[")  # as `Outline.text` does
        return replace(self, outline=title) if has_terms else self

    def outline_of(self, scenario: Array) -> Outline:
        """A scenario's terms. They get made-up names unless the game has some."""
        return Outline.of_text(self.outline) if self.outline else made_up_outline(scenario)

    def __str__(self) -> str:
        return f"{self.name} (deadline {self.deadline})"

    def action(self, act: Act, offer: int = NO_OFFER) -> int:
        if offer < len(TARGETS):
            return super().action(act, offer)
        return FIRST_PACKAGE + 2 * (offer - len(TARGETS)) + (act == Act.FINAL)

    def acts_and_offers(self, moves: Array) -> tuple[Array, Array]:
        number, final = np.divmod(moves - FIRST_PACKAGE, 2)
        acts, offers = super().acts_and_offers(np.where(number < 0, moves, NO_MOVE))
        return np.where(number < 0, acts, Act.PROPOSE + final), np.where(
            number < 0, offers, len(TARGETS) + number
        )

    def as_actions(self, state: BargainingState, moves: Array) -> Array:
        """The moves as actions. A package counts as the highest target that it meets."""
        acts, offers = self.acts_and_offers(moves)
        worth = self.offer_payoffs(state.scenarios, offers[:, None], state.seat)[
            np.arange(len(moves)), 0, state.seat
        ]
        return np.where(
            moves < FIRST_PACKAGE, moves, Act.PROPOSE + (acts == Act.FINAL) * len(TARGETS) + band(worth)
        )

    def draw_scenarios(self, count: int, rng: np.random.Generator) -> Array:
        outline = Outline.of_text(self.outline) if self.outline else None
        scenarios = stack_scenarios([draw_contract(rng, outline)[None] for _ in range(count)])
        if self.shortest:
            low, high = np.log([self.shortest / 2 - 0.5, self.deadline / 2])
            rounds = np.exp(rng.uniform(low, high, count)).round()
            scenarios[:, :, 0, 1] = 2 * rounds[:, None] / self.deadline
        return scenarios

    def deadlines(self, scenarios: Array) -> Array:
        """Each talk's deadline. A scenario stores it as a share of the game's, in place of the discount."""
        return np.rint(scenarios[:, 0, 0, 1] * self.deadline).clip(min=2)

    def swap_seats(self, scenarios: Array) -> Array:
        return _DOMAINS.swap_seats(scenarios)

    def conceal(self, scenarios: Array, seats: Array) -> Array:
        return _DOMAINS.conceal(scenarios, seats)

    def frontier(self, scenario: Array) -> Array:
        return _DOMAINS.frontier(scenario)

    def pareto_optimal(self, state: BargainingState) -> Array:
        return Game.pareto_optimal(self, state)

    def init(self, scenarios: Array) -> TermsState:
        state = super().init(np.asarray(scenarios, np.float32))
        wishes = np.zeros(scenarios[:, :, 1:].shape, np.int8)
        start: dict[str, Any] = vars(state) | {"moves": state.moves.astype(np.int32)}
        return TermsState(**start, sizes=issue_sizes(scenarios), wishes=wishes, cares=wishes[..., 0].copy())

    def possible_offers(self, scenarios: Array) -> Array:
        return np.ones((len(scenarios), len(TARGETS)), bool)

    def offer_payoffs(self, scenarios: Array, offers: Array, proposer: Array) -> Array:
        choices = self.choices(issue_sizes(scenarios), offers)
        rows, issues = np.arange(len(offers))[:, None, None], 1 + np.arange(choices.shape[2])
        return scenarios[rows, :, issues, choices].clip(min=0).sum(axis=2).clip(max=1)

    @staticmethod
    def choices(sizes: Array, offers: Array) -> Array:
        """[games, n, issues]: the value of each issue in `offers` [games, n]. NO_OFFER has the first ones."""
        return decode(np.maximum(offers - len(TARGETS), 0), sizes[:, None])

    def offers_of(self, state: BargainingState, seats: Array) -> Array:
        """[games, turns]: the offers that `seats` have made, oldest first; NO_OFFER for other turns."""
        turns = seats[:, None] + 2 * np.arange(state.turn.max() // 2 + 1)
        moves = np.take_along_axis(state.moves, turns.clip(max=self.deadline - 1), axis=1)
        return self.acts_and_offers(np.where(turns < self.deadline, moves, NO_MOVE))[1]

    def menu(self, state: TermsState) -> Menu:
        """The package that each target stands for, from what the mover knows."""
        rows, seat = np.arange(len(state.turn)), state.seat
        sent, received = (
            (self.choices(state.sizes, o), o >= 0)
            for o in (self.offers_of(state, seat), self.offers_of(state, 1 - seat))
        )
        heard = state.wishes[rows, 1 - seat], state.cares[rows, 1 - seat]
        return make_menu(state.scenarios[rows, seat, 1:], sent, received, *heard)

    def step(self, state: BargainingState, actions: Array) -> BargainingState:
        assert isinstance(state, TermsState)
        moves = np.array(actions, np.int64)
        if len(rows := np.flatnonzero(~state.done & (moves >= Act.PROPOSE) & (moves < FIRST_PACKAGE))):
            acts, targets = self.acts_and_offers(moves[rows])
            choices = self.menu(state.take(rows)).choices[np.arange(len(rows)), targets]
            moves[rows] = FIRST_PACKAGE + 2 * encode(choices, state.sizes[rows]) + (acts == Act.FINAL)
        after = super().step(state, moves)
        return replace(after, done=after.done | (after.turn >= self.deadlines(state.scenarios)))

    def hear_wishes(self, state: TermsState, wishes: Sequence[Array], cares: Array) -> TermsState:
        """Note what the mover of a single game has said of each issue's values, and of what matters."""
        said, mattering, seat = state.wishes.copy(), state.cares.copy(), state.seat[0]
        for row, marks in zip(said[0, seat], wishes, strict=True):
            row[: len(marks)] = np.where(marks, marks, row[: len(marks)])
        mattering[0, seat] = np.where(cares, cares, mattering[0, seat])
        return replace(state, wishes=said, cares=mattering)
