"""The rules of the multi-issue game."""

from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import ClassVar

import numpy as np

from ...core.game import NO_MOVE, PADDING, Array, Game, State, stack_scenarios
from .bidding import SHOWN, TARGETS, Bids, Ladder, Position, band, ladder_of
from .domain import Domain, Profile, decode, encode
from .generator import draw_domain

ACCEPT, QUIT, FIRST_TARGET = 0, 1, 2
# Two recorded moves are not actions: an outside agent's failure, and a bid given as its outcome's number.
FORFEIT = FIRST_TARGET + len(TARGETS)
FIRST_BID = FORFEIT + 1
CACHED = 4096  # profiles, and frontiers


class Ladders:
    """The ladders of a batch's distinct profiles. They are built on first use, as scoring needs none."""

    def __init__(self, scenarios: Array) -> None:
        numbers: dict[bytes, int] = {}
        tables = scenarios.reshape(-1, *scenarios.shape[2:])
        seats = [numbers.setdefault(table.tobytes(), len(numbers)) for table in tables]
        self.seats = np.array(seats).reshape(-1, 2)
        self._tables = tables[np.unique(self.seats, return_index=True)[1]]

    @cached_property
    def stacked(self) -> Ladder:
        ladders = [ladder_of(profile_of(table)) for table in self._tables]
        return Ladder.stack(ladders, issues=self._tables.shape[1] - 1)


def profile_of(table: Array) -> Profile:
    """Return a seat's profile. It is cached, so that anything derived from it stays cached too."""
    return _profile(table.tobytes(), table.shape)


@lru_cache(CACHED)
def _profile(table: bytes, shape: tuple[int, ...]) -> Profile:
    return Profile.of_table(np.frombuffer(table, np.float32).reshape(shape))


@lru_cache(CACHED)
def _frontier(scenario: bytes, shape: tuple[int, ...]) -> Array:
    return Domain.of_scenario(np.frombuffer(scenario, np.float32).reshape(shape)).frontier


@dataclass(frozen=True)
class MultiIssueState(State):
    sizes: Array  # [games, issues]; 1 where a game has fewer issues
    choices: Array  # [games, turns, issues]: each turn's bid
    worth: Array  # [games, turns, 2]: and each seat's undiscounted utility of it
    ladder: Array  # [games, 2]: which of `ladders` each seat has
    ladders: Ladders  # shared by the batch

    @property
    def last_move(self) -> Array:
        return self.moves[np.arange(len(self.turn)), self.turn - 1]


@dataclass(frozen=True)
class MultiIssueGame(Game[MultiIssueState]):
    """The game of alternating bids. A move names a target utility, accepts the latest bid, or quits.

    The state records the bid that each target became, so a replay does not depend on the opponent model.
    """

    name: ClassVar[str] = "multi-issue"
    deadline: int = 60

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0, 1

    @cached_property
    def action_names(self) -> list[str]:
        return ["accept", "quit", *(f"target {target:.3f}" for target in TARGETS)]

    def is_like(self, other: Game) -> bool:
        return isinstance(other, MultiIssueGame)  # time is observed as a share of the deadline

    def draw_scenarios(self, count: int, rng: np.random.Generator) -> Array:
        return stack_scenarios([draw_domain(rng).scenario()[None] for _ in range(count)])

    def swap_seats(self, scenarios: Array) -> Array:
        return scenarios[:, ::-1]

    def conceal(self, scenarios: Array, seats: Array) -> Array:
        return np.broadcast_to(scenarios[np.arange(len(seats)), seats, None], scenarios.shape)

    def init(self, scenarios: Array) -> MultiIssueState:
        scenarios = np.asarray(scenarios, np.float32)
        games, sizes, ladders = len(scenarios), issue_sizes(scenarios), Ladders(scenarios)
        moves = np.full((games, self.deadline), NO_MOVE, np.int32)
        turn, done = np.zeros(games, int), np.zeros(games, bool)
        choices = np.zeros((*moves.shape, sizes.shape[1]), np.min_scalar_type(scenarios.shape[3] - 1))
        worth = np.zeros((*moves.shape, 2), np.float32)
        return MultiIssueState(scenarios, moves, turn, done, sizes, choices, worth, ladders.seats, ladders)

    def legal(self, state: MultiIssueState) -> Array:
        reachable = state.ladders.stacked.reachable[state.ladder[np.arange(len(state.turn)), state.seat]]
        return legal_actions(state.turn > 0, reachable) & ~state.done[:, None]

    def step(self, state: MultiIssueState, actions: Array) -> MultiIssueState:
        live = ~state.done
        played = np.where(live, actions, NO_MOVE)
        if len(aiming := np.flatnonzero((played >= FIRST_TARGET) & (played < FORFEIT))):
            played[aiming] = self._bid_for(state.take(aiming), played[aiming] - FIRST_TARGET)
        moves, choices, worth = state.moves.copy(), state.choices.copy(), state.worth.copy()
        moves[live, state.turn[live]] = played[live]
        bidding = np.flatnonzero(played >= FIRST_BID)
        at = bidding, state.turn[bidding]
        choices[at], worth[at] = read_bids(state.scenarios, state.sizes, bidding, played[bidding])
        turn = state.turn + live
        done = (played < FIRST_BID) | (turn == self.deadline)
        return replace(state, moves=moves, turn=turn, done=done, choices=choices, worth=worth)

    def as_actions(self, state: MultiIssueState, moves: Array) -> Array:
        """The moves as actions. A bid counts as the highest target that it meets."""
        actions, bidding = np.where(moves == FORFEIT, QUIT, moves), np.flatnonzero(moves >= FIRST_BID)
        seats = state.seat[bidding]
        worth = read_bids(state.scenarios, state.sizes, bidding, moves[bidding])[1]
        met = band(worth[np.arange(len(bidding)), seats])
        reachable = state.ladders.stacked.reachable[state.ladder[bidding, seats]]
        # An outside agent may find a bid in a band that the sample of a large domain missed.
        distance = np.where(reachable, np.abs(np.arange(len(TARGETS)) - met[:, None]), np.inf)
        actions[bidding] = FIRST_TARGET + distance.argmin(axis=1)
        return actions

    def _bid_for(self, state: MultiIssueState, targets: Array) -> Array:
        ladders = state.ladder[np.arange(len(targets)), state.seat]
        choices = state.ladders.stacked.choose(ladders, targets, self.position(state))
        return FIRST_BID + encode(choices, state.sizes)

    def agreed(self, state: MultiIssueState) -> Array:
        return state.last_move == ACCEPT

    def payoffs(self, state: MultiIssueState) -> Array:
        reservation, discount = state.scenarios[:, :, 0, 0], state.scenarios[:, :, 0, 1]
        # Rounds count from 0: a deal in the first loses nothing, and running out costs the whole discount.
        closing_turn = state.turn - (state.last_move < FIRST_BID)
        worth = np.where(self.agreed(state)[:, None], self.undiscounted_payoffs(state), reservation)
        forfeited = (state.last_move == FORFEIT)[:, None] & (closing_turn[:, None] % 2 == np.arange(2))
        earned = worth * discount ** (closing_turn // 2 / self.rounds)[:, None]
        return np.where(state.done[:, None] & ~forfeited, earned, 0)

    def frontier(self, scenario: Array) -> Array:
        return _frontier(np.asarray(scenario, np.float32).tobytes(), scenario.shape)

    def undiscounted_payoffs(self, state: MultiIssueState) -> Array:
        return state.worth[np.arange(len(state.turn)), np.maximum(state.turn - 2, 0)]

    def position(self, state: MultiIssueState) -> Position:
        rows, seat = np.arange(len(state.turn)), state.seat

        def bids(latest: Array) -> Bids:
            turns = latest[:, None] - 2 * np.arange(max(SHOWN, (state.turn.max() + 1) // 2))
            made, at = turns >= 0, rows[:, None] * state.worth.shape[1] + np.maximum(turns, 0)
            choices = state.choices.reshape(-1, state.sizes.shape[1]).take(at, axis=0)  # faster than indexing
            return Bids(choices * made[:, :, None], state.worth.take(2 * at + seat[:, None]) * made, made)

        def preview(position: Position) -> tuple[Array, Array]:
            return state.ladders.stacked.preview(state.ladder[rows, seat], position)

        reservation, discount = state.scenarios[rows, seat, 0, :2].T
        sent, received, values = bids(state.turn - 2), bids(state.turn - 1), state.scenarios.shape[3]
        terms = state.turn, self.deadline, reservation, discount
        return Position(*terms, sent, received, values, state.sizes, preview)


def issue_sizes(scenarios: Array) -> Array:
    return np.maximum((scenarios[:, 0, 1:] != PADDING).sum(axis=2), 1)


def read_bids(scenarios: Array, sizes: Array, rows: Array, moves: Array) -> tuple[Array, Array]:
    """The choices of the bids made in `rows`, and each seat's utility of them."""
    choices = decode(moves - FIRST_BID, sizes[rows])
    adds = scenarios[rows[:, None], :, 1 + np.arange(choices.shape[1]), choices]
    return choices, adds.clip(min=0).sum(axis=1, dtype=float)


def legal_actions(can_accept: Array, reachable: Array) -> Array:
    return np.column_stack([can_accept, np.ones_like(can_accept), reachable])
