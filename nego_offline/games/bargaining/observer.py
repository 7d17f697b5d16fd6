"""The features that bargaining games share: the clock, and a summary of both sides' offers."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from ...core.bargaining import NO_OFFER, TURN_SCALE, Act, BargainingGame, BargainingState
from ...core.game import NO_MOVE, Array
from ...core.observer import Features, Observer
from ...core.rule_filter import TOLERANCE, Stakes
from ...core.view import View

B = TypeVar("B", bound=BargainingGame)


@dataclass(frozen=True)
class History:
    """One side's moves so far, oldest first: every field is [games, that side's turns].

    They are stored turn by turn, since NumPy is slow to reduce short rows.
    """

    acts: Array
    offers: Array

    @cached_property
    def offered(self) -> Array:
        return self.offers != NO_OFFER

    @cached_property
    def _turns(self) -> Array:
        """The turn numbers. They count from 1, so that 0 means never."""
        return np.arange(1, self.acts.shape[1] + 1, dtype=np.int16)

    def _latest(self, happened: Array) -> Array:
        return (happened * self._turns).max(axis=1)

    def _earliest(self, happened: Array) -> Array:
        return (len(self._turns) + 1 - self._latest(happened[:, ::-1])) % (len(self._turns) + 1)

    @cached_property
    def _played(self) -> Array:
        return self._latest(self.acts != NO_MOVE)

    def first(self, values: Array) -> Array:
        """`values` at the opening offer; zero without one."""
        return _pick(values, self._earliest(self.offered))

    def last(self, values: Array, back: int = 0) -> Array:
        """`values` at the latest offer, or `back` offers before it; zero without one."""
        turn = self._latest(self.offered)
        for _ in range(back):
            turn = self._latest(self.offered & (self._turns[:, None] < turn).T)
        return _pick(values, turn)

    def best(self, values: Array) -> Array:
        return np.where(self.offered, np.asfortranarray(values), 0).max(axis=1)

    def turns_since(self, happened: Array) -> Array:
        return self._played - self._latest(happened)

    def turns_since_record(self, values: Array) -> Array:
        """Turns since an offer last beat all earlier ones on `values`."""
        values = np.where(self.offered, np.asfortranarray(values), -2.0)
        return self._played - self._earliest(self.offered & (values >= values.max(axis=1)[:, None] - 1e-6))

    @cached_property
    def novel(self) -> Array:
        """Which turns made an offer that this side had not made before."""
        offers, earlier = self.offers.T, np.tri(len(self._turns), k=-1, dtype=bool)
        return self.offered & ~((offers[:, None] == offers) & earlier[:, :, None]).any(axis=1).T

    @cached_property
    def last_act(self) -> Array:
        return self.acts[np.arange(len(self.acts)), self._played - 1]


def _pick(values: Array, turns: Array) -> Array:
    picked = values[np.arange(len(turns)), turns - 1]
    picked[turns == 0] = 0
    return picked


class BargainingObserver(Observer[B]):
    def histories(self, state: BargainingState) -> tuple[History, History]:
        """The mover's history and the partner's."""
        moves = np.full((state.turn.max() // 2 * 2 + 2, len(state.turn)), NO_MOVE)
        moves[: self.game.deadline] = state.moves.T[: len(moves)]
        sides = (np.where(state.seat == seat, moves[::2], moves[1::2]).T for seat in (0, 1))
        own, partner = (History(*self.game.acts_and_offers(side)) for side in sides)
        return own, partner

    def offer_worth(self, state: BargainingState, offers: Array, proposer: Array) -> Array:
        """[games, n]: the mover's payoff from `offers`, or its best guess where it cannot know."""
        payoffs = self.game.offer_payoffs(state.scenarios, offers, proposer)
        return payoffs[np.arange(len(offers)), :, state.seat]

    @staticmethod
    def with_acts(acts: Array, about_deal: Features) -> Features:
        """Move features: one for each act, then `about_deal`, which is zero for a move that names none."""
        names_deal = ((acts == Act.ACCEPT) | (acts >= Act.PROPOSE)).astype(np.float32)
        kinds = {act.label: acts == act for act in Act}
        return kinds | {name: column * names_deal for name, column in about_deal.items()}

    def clock(self, turn: Array) -> Features:
        last_turn = self.game.deadline - 1
        return {"progress": turn / last_turn, "earliness": 0.7**turn, "lateness": 0.7 ** (last_turn - turn)}

    def protocol_features(self, state: BargainingState, own: History, partner: History) -> Features:
        """The clock and both sides' offers, valued by the mover."""
        asked = self.offer_worth(state, own.offers, state.seat)
        offered = self.offer_worth(state, partner.offers, 1 - state.seat)
        return {
            **self.clock(state.turn),
            "moved_first": state.seat == 0,
            "can_accept": state.proposer == 1 - state.seat,
            "has_asked": own.offered.any(axis=1),
            "was_offered": partner.offered.any(axis=1),
            **{f"own_{act.label}": own.last_act == act for act in (Act.REJECT, Act.TALK)},
            **{f"partner_{act.label}": partner.last_act == act for act in (Act.REJECT, Act.TALK, Act.FINAL)},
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


def observed_stakes(view: View, offers: Array, offered: Array, asked: Array, floor: Any = 0.0) -> Stakes:
    """The rule filter's `Stakes`, from the worth of each move and of each side's last offer, if any."""
    on_table = np.where(view.feature("can_accept") > 0, offered, -np.inf)[:, None]
    asked = np.where(view.feature("has_asked") > 0, asked, np.inf)[:, None]
    turn = np.rint(view.feature("progress") * (view.deadline - 1))
    may_leave = (turn > 1) | (view.feature("partner_final") > 0)
    return Stakes(offers, on_table, asked, floor, np.inf, may_leave[:, None], TOLERANCE / 10)


def surplus_share(worth: Array, limit: Array, best: Array) -> Array:
    """Rescale `worth` [games, ...] so that each game's minimum, `limit`, is 0 and its `best` is 1."""
    best = np.maximum(best, limit)
    return (1 - (best - worth.T) / np.maximum(best - limit, 0.002)).T
