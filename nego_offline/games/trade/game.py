"""The rules of the trade game."""

from dataclasses import dataclass
from functools import cached_property
from itertools import product
from string import ascii_uppercase
from typing import ClassVar

import numpy as np

from ...core.game import MOST_ROUNDS, NO_MOVE, Array, Game, State
from ...core.pareto import additive_frontier
from ...errors import require_whole

LIMITS = {"items": (1, 6), "max_stock": (1, 20), "max_value": (1, 100), "deadline": (2, 2 * MOST_ROUNDS)}
ACCEPT, PASS, FIRST_TRADE = 0, 1, 2
STOCKS, VALUES = 0, 1  # a scenario is [2 seats, these two rows, items]


@dataclass(frozen=True)
class TradeState(State):
    stocks: Array  # [games, seats, items]
    offer: Array  # the standing proposal's action id, or PASS
    proposer: Array  # its seat, or -1

    @property
    def values(self) -> Array:
        return self.scenarios[:, :, VALUES]


@dataclass(frozen=True)
class TradeGame(Game[TradeState]):
    """A swap of goods from public stocks. A move proposes a trade, accepts the standing one, or passes.

    A proposal stands until it is accepted or another replaces it, and play goes on to the deadline.
    """

    name: ClassVar[str] = "trade"
    points: ClassVar[float] = 1.0  # a payoff is the change in the value of a side's stock
    declining: ClassVar[str] = "pass"

    deadline: int = 40
    items: int = 4
    max_stock: int = 5
    max_value: int = 10

    def __post_init__(self) -> None:
        for name, (least, most) in LIMITS.items():
            require_whole(f"The trade game's {name}", getattr(self, name), least, most)

    @property
    def reward_range(self) -> tuple[float, float]:
        everything = 2 * self.items * self.max_stock * self.max_value
        return -everything, everything

    @property
    def reward_scale(self) -> float:
        return 50 / (self.items * self.max_stock * self.max_value)

    @property
    def item_names(self) -> str:
        return ascii_uppercase[: self.items]

    @cached_property
    def trades(self) -> Array:
        """[actions, items]: the change in its maker's stock. Zero for accept, pass and, last, NO_MOVE."""
        changes = [change for change in product((-1, 0, 1), repeat=self.items) if any(change)]
        return np.pad(np.array(changes, np.float32), ((FIRST_TRADE, 1), (0, 0)))

    @cached_property
    def action_names(self) -> list[str]:
        def terms(trade: Array) -> str:
            return " ".join(f"{item}{n:+g}" for item, n in zip(self.item_names, trade, strict=True) if n)

        return ["accept", "pass", *(f"propose {terms(trade)}" for trade in self.trades[FIRST_TRADE:-1])]

    def is_like(self, other: Game) -> bool:
        return isinstance(other, TradeGame) and other.items == self.items  # the rest is observed as shares

    def draw_scenarios(self, count: int, rng: np.random.Generator) -> Array:
        least, most = [[0], [1]], [[self.max_stock], [self.max_value]]
        return rng.integers(least, most, (count, 2, 2, self.items), endpoint=True).astype(np.float32)

    def swap_seats(self, scenarios: Array) -> Array:
        return scenarios[:, ::-1]

    def conceal(self, scenarios: Array, seats: Array) -> Array:
        known = scenarios.copy()
        known[:, :, VALUES] = scenarios[np.arange(len(seats)), seats, VALUES][:, None]
        return known

    def init(self, scenarios: Array) -> TradeState:
        moves = np.full((len(scenarios), self.deadline), NO_MOVE, np.int16)
        zeros, stocks = np.zeros(len(scenarios), int), scenarios[:, :, STOCKS]
        return TradeState(scenarios, moves, zeros, zeros > 0, stocks, offer=zeros + PASS, proposer=zeros - 1)

    def legal(self, state: TradeState) -> Array:
        rows, trades = np.arange(len(state.turn)), self.trades[:-1].T
        empty = np.float32(1) * (state.stocks == 0)
        own, theirs = empty[rows, state.seat], empty[rows, 1 - state.seat]
        masks = own @ (trades < 0) + theirs @ (trades > 0) == 0
        # Only accepting changes the stocks, so a standing offer can always be carried out.
        masks[:, ACCEPT] = state.proposer == 1 - state.seat
        return masks & ~state.done[:, None]

    def step(self, state: TradeState, actions: Array) -> TradeState:
        live = ~state.done
        actions = np.where(live, actions, NO_MOVE)
        accepts, proposes = actions == ACCEPT, actions >= FIRST_TRADE
        moves, turn = state.moves.copy(), state.turn + live
        moves[live, state.turn[live]] = actions[live]
        direction = np.where(state.proposer[:, None] == np.arange(2), 1, -1) * accepts[:, None]
        stocks = state.stocks + direction[:, :, None].astype(np.float32) * self.trades[state.offer, None]
        offer = np.select([accepts, proposes], [PASS, actions], state.offer)
        proposer = np.select([accepts, proposes], [-1, state.seat], state.proposer)
        done = turn == self.deadline
        return TradeState(state.scenarios, moves, turn, done, stocks, offer, proposer, memo=state.memo)

    def payoffs(self, state: TradeState) -> Array:
        return ((state.stocks - state.scenarios[:, :, STOCKS]) * state.values).sum(axis=2, dtype=float)

    def agreed(self, state: TradeState) -> Array:
        return (state.moves == ACCEPT).any(axis=1)

    def frontier(self, scenario: Array) -> Array:
        items = zip(scenario[:, STOCKS].T, scenario[:, VALUES].T * [1, -1], strict=True)
        return additive_frontier(np.outer(np.arange(-own, other + 1), worth) for (own, other), worth in items)

    def optimal_gains(self, scenarios: Array) -> Array:
        """[games, 2]: the most that both sides together can gain, and the most where neither loses."""
        frontiers = map(self.frontier, scenarios)
        return np.array([[f.sum(axis=1).max(), f[(f >= 0).all(axis=1)].sum(axis=1).max()] for f in frontiers])
