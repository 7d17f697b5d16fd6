"""Alternating offers: the protocol that games share, whatever an offer is about."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property

import numpy as np

from .base import NO_MOVE, Array, Game, State

NO_OFFER = -1
TURN_SCALE = 4  # features that count turns are divided by this, to stay near 1


class Act(IntEnum):
    """The first four values are action ids too. Proposals follow them, then final offers."""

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
    proposer: Array  # its seat, or -1
    final: Array
    agreed: Array


@dataclass(frozen=True)
class History:
    """One side's moves so far, oldest first: every field is [games, that side's turns]."""

    acts: Array
    offers: Array

    @cached_property
    def offered(self) -> Array:
        return self.offers != NO_OFFER

    def first(self, values: Array) -> Array:
        """`values` at the opening offer; zero without one."""
        return _pick(values, self.offered & (self.offered.cumsum(axis=1) == 1))

    def last(self, values: Array, back: int = 0) -> Array:
        """`values` at the latest offer, or `back` offers before it; zero without one."""
        later = self.offered.sum(axis=1, keepdims=True) - self.offered.cumsum(axis=1)
        return _pick(values, self.offered & (later == back))

    def best(self, values: Array) -> Array:
        return np.where(self.offered, values, 0).max(axis=1)

    def turns_since(self, happened: Array) -> Array:
        played = self.acts != NO_MOVE
        return (played & (happened[:, ::-1].cumsum(axis=1)[:, ::-1] == 0)).sum(axis=1)

    def turns_since_record(self, values: Array) -> Array:
        """Turns since an offer last beat all earlier ones on `values`."""
        record = np.maximum.accumulate(np.where(self.offered, values, -2.0), axis=1)
        return self.turns_since(np.diff(record, axis=1, prepend=-2.0) > 1e-6)

    @cached_property
    def novel(self) -> Array:
        """Which turns made an offer that this side had not made before."""
        same = self.offers[:, :, None] == self.offers[:, None, :]
        return self.offered & ~np.tril(same, k=-1).any(axis=2)

    def last_act_is(self, act: Act) -> Array:
        played = self.acts != NO_MOVE
        return (self.turns_since(self.acts == act) == 0) & played.any(axis=1)


def _pick(values: Array, chosen: Array) -> Array:
    return np.einsum("gt...,gt->g...", values, chosen.astype(np.float32))


@dataclass(frozen=True)
class BargainingGame(Game[BargainingState]):
    """Only the partner's standing offer can be accepted. A final offer leaves only accept or quit."""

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

    def init(self, scenarios: Array) -> BargainingState:
        games = len(scenarios)
        no, unset = np.zeros(games, bool), np.full(games, NO_OFFER)
        moves = np.full((games, self.deadline), NO_MOVE, np.int16)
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
        moves = state.moves.copy()
        rows = np.flatnonzero(live)
        moves.put(rows * self.deadline + state.turn[rows], actions[rows])
        turn = state.turn + live
        return replace(
            state,
            moves=moves,
            turn=turn,
            done=state.done | accepting | (actions == Act.QUIT) | (turn == self.deadline),
            offer=np.where(offering, self.offers[actions], state.offer),
            proposer=np.where(offering, state.seat, state.proposer),
            final=state.final | (self.acts[actions] == Act.FINAL),
            agreed=state.agreed | accepting,
        )

    def agreed(self, state: BargainingState) -> Array:
        return state.agreed

    def payoffs(self, state: BargainingState) -> Array:
        standing = self.offer_payoffs(state.scenarios, state.offer[:, None], state.proposer)[:, 0]
        return np.where(state.agreed[:, None], standing, 0.0)

    def pareto_optimal(self, state: BargainingState) -> Array:
        possible = self.possible_offers(state.scenarios)
        every_offer = np.broadcast_to(np.arange(possible.shape[1]), possible.shape)
        gains = (
            self.offer_payoffs(state.scenarios, every_offer, state.proposer) - self.payoffs(state)[:, None]
        )
        better = possible & (gains > -1e-6).all(axis=2) & (gains > 1e-6).any(axis=2)
        return state.agreed & ~better.any(axis=1)

    def histories(self, state: BargainingState) -> tuple[History, History]:
        """The mover's history and the partner's."""
        padded = np.pad(state.moves, ((0, 0), (0, self.deadline % 2)), constant_values=NO_MOVE)
        by_seat = padded.reshape(len(padded), -1, 2)[:, : state.turn.max() // 2 + 1]
        rows = np.arange(len(padded))
        own, partner = by_seat[rows, :, state.seat], by_seat[rows, :, 1 - state.seat]
        return History(self.acts[own], self.offers[own]), History(self.acts[partner], self.offers[partner])

    def offer_worth(self, state: BargainingState, offers: Array, proposer: Array) -> Array:
        """[games, n]: the mover's payoff from `offers`, or its best guess where it cannot know."""
        return self.offer_payoffs(state.scenarios, offers, proposer)[np.arange(len(offers)), :, state.seat]

    @staticmethod
    def with_acts(acts: Array, about_deal: dict[str, Array]) -> dict[str, Array]:
        """Move features: one for each act, then `about_deal`, which is zero for a move that names none."""
        names_deal = (acts == Act.ACCEPT) | (acts >= Act.PROPOSE)
        return {
            **{act.label: acts == act for act in Act},
            **{name: column * names_deal for name, column in about_deal.items()},
        }

    def clock(self, turn: Array) -> dict[str, Array]:
        last_turn = self.deadline - 1
        return {"progress": turn / last_turn, "earliness": 0.7**turn, "lateness": 0.7 ** (last_turn - turn)}

    def protocol_features(self, state: BargainingState, own: History, partner: History) -> dict[str, Array]:
        """The clock and both sides' offers, valued by the mover."""
        asked = self.offer_worth(state, own.offers, state.seat)
        offered = self.offer_worth(state, partner.offers, 1 - state.seat)
        return {
            **self.clock(state.turn),
            "moved_first": state.seat == 0,
            "can_accept": state.proposer == 1 - state.seat,
            "has_asked": own.offered.any(axis=1),
            "was_offered": partner.offered.any(axis=1),
            **{f"own_{act.label}": own.last_act_is(act) for act in (Act.REJECT, Act.TALK)},
            **{f"partner_{act.label}": partner.last_act_is(act) for act in (Act.REJECT, Act.TALK, Act.FINAL)},
            "asked_first": own.first(asked),
            "asked_last": own.last(asked),
            "conceded_most": own.best(1 - asked),
            "offered_first": partner.first(offered),
            "offered_before": partner.last(offered, back=1),
            "offered_last": partner.last(offered),
            "offered_best": partner.best(offered),
            "own_repeats": own.turns_since(own.novel) / TURN_SCALE,
            "own_stalls": own.turns_since_record(-asked) / TURN_SCALE,
            "partner_repeats": partner.turns_since(partner.novel) / TURN_SCALE,
            "partner_stalls": partner.turns_since_record(offered) / TURN_SCALE,
        }
