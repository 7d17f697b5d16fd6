"""Alternating offers: the protocol that games share, whatever an offer is about."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from .game import NO_MOVE, Array, Game, State
from .pareto import additive_frontier

NO_OFFER = -1
TURN_SCALE = 4  # features that count turns are divided by this, to stay near 1


class Act(IntEnum):
    """The kind of a move. The first four are action ids too; proposals follow them, then final offers."""

    ACCEPT = 0
    REJECT = 1
    TALK = 2
    QUIT = 3
    PROPOSE = 4
    FINAL = 5

    @property
    def label(self) -> str:
        return self.name.lower()


@dataclass(frozen=True)
class BargainingState(State):
    offer: Array  # the latest offer, which stands until another replaces it
    proposer: Array  # the seat that made that offer, or -1
    final: Array
    agreed: Array


@dataclass(frozen=True)
class BargainingGame(Game[BargainingState]):
    """A game of alternating offers.

    Only the partner's standing offer can be accepted. A final offer leaves only accept or quit.
    """

    @property
    def reward_range(self) -> tuple[float, float]:
        return 0, 1

    @property
    @abstractmethod
    def offer_names(self) -> list[str]: ...

    @abstractmethod
    def possible_offers(self, scenarios: Array) -> Array:
        """[games, offers]: which offers a scenario allows."""

    @abstractmethod
    def offer_payoffs(self, scenarios: Array, offers: Array, proposer: Array) -> Array:
        """[games, n, 2]: what each seat would earn from `offers` [games, n] made by seat `proposer`."""

    @cached_property
    def action_names(self) -> list[str]:
        plain = [act.label for act in Act if act < Act.PROPOSE]
        return plain + [
            f"{act.label} {name}" for act in (Act.PROPOSE, Act.FINAL) for name in self.offer_names
        ]

    @cached_property
    def acts(self) -> Array:
        """The act of each action id. The extra last entry serves NO_MOVE."""
        offering = np.repeat([Act.PROPOSE, Act.FINAL], len(self.offer_names))
        return np.r_[np.arange(Act.PROPOSE), offering, NO_MOVE]

    @cached_property
    def offers(self) -> Array:
        """The offer of each action id. The extra last entry serves NO_MOVE."""
        return np.r_[np.full(Act.PROPOSE, NO_OFFER), np.tile(np.arange(len(self.offer_names)), 2), NO_OFFER]

    def action(self, act: Act, offer: int = NO_OFFER) -> int:
        if act < Act.PROPOSE:
            return int(act)
        return Act.PROPOSE + (act == Act.FINAL) * len(self.offer_names) + offer

    def acts_and_offers(self, moves: Array) -> tuple[Array, Array]:
        """The act and the offer of each recorded move."""
        return self.acts[moves], self.offers[moves]

    def said_back(self, scenarios: Array, offers: Array) -> Array:
        """[games, n]: the offers with which the other side would name the same deals."""
        return offers

    def init(self, scenarios: Array) -> BargainingState:
        games = len(scenarios)
        no, unset = np.zeros(games, bool), np.full(games, NO_OFFER)
        moves = np.full((games, self.deadline), NO_MOVE, np.int16 if len(self.acts) < 2**15 else np.int32)
        return BargainingState(scenarios, moves, np.zeros(games, int), no, unset, unset, no, no)

    def offer_masks(self, scenarios: Array, free: Array) -> Array:
        """[games, actions]: the proposals and final offers, in the games that are `free` to make one."""
        offers = self.possible_offers(scenarios) & free[:, None]
        return np.hstack([np.zeros((len(free), Act.PROPOSE), bool), offers, offers])

    def legal(self, state: BargainingState) -> Array:
        live = ~state.done
        answerable = live & (state.proposer == 1 - state.seat)
        free = live & ~state.final
        legal = self.offer_masks(state.scenarios, free)
        legal[:, Act.ACCEPT], legal[:, Act.REJECT] = answerable, answerable & free
        legal[:, Act.TALK], legal[:, Act.QUIT] = free, live
        return legal

    def step(self, state: BargainingState, actions: Array) -> BargainingState:
        live = ~state.done
        actions = np.where(live, actions, NO_MOVE)
        offering, accepting = actions >= Act.PROPOSE, actions == Act.ACCEPT
        acts, offers = self.acts_and_offers(actions)
        moves = state.moves.copy()
        rows = np.flatnonzero(live)
        moves.put(rows * self.deadline + state.turn[rows], actions[rows])
        turn = state.turn + live
        return replace(
            state,
            moves=moves,
            turn=turn,
            done=state.done | accepting | (actions == Act.QUIT) | (turn == self.deadline),
            offer=np.where(offering, offers, state.offer),
            proposer=np.where(offering, state.seat, state.proposer),
            final=state.final | (acts == Act.FINAL),
            agreed=state.agreed | accepting,
        )

    def agreed(self, state: BargainingState) -> Array:
        return state.agreed

    def payoffs(self, state: BargainingState) -> Array:
        standing = self.offer_payoffs(state.scenarios, state.offer[:, None], state.proposer)[:, 0]
        return np.where(state.agreed[:, None], standing, self.no_deal_payoff * state.done[:, None])

    def pareto_optimal(self, state: BargainingState) -> Array:
        possible = self.possible_offers(state.scenarios)
        every_offer = np.broadcast_to(np.arange(possible.shape[1]), possible.shape)
        payoffs = self.offer_payoffs(state.scenarios, every_offer, state.proposer)
        gains = np.moveaxis(payoffs - self.payoffs(state)[:, None], 2, 0)
        better = possible & (np.minimum(*gains) > -1e-6) & (np.maximum(*gains) > 1e-6)
        return state.agreed & ~better.any(axis=1)

    def frontier(self, scenario: Array) -> Array:
        offers = np.flatnonzero(self.possible_offers(scenario[None])[0])
        return additive_frontier(self.offer_payoffs(scenario[None], offers[None], np.zeros(1, int)))

    def deal_payoffs(self, scenarios: Array, deals: Array, limits: Array | None = None) -> Array | None:
        """[games, 2]: the payoffs of logged deals, in a game where deals can fall between its offers.

        `limits` holds each seat's logged minimum: [games, 2], NaN where the logs have none.
        """
        return None
