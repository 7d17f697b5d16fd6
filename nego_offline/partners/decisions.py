"""The logged partners' decisions, as the yes/no questions and features for fitting a model of people."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..buffer.split import Split, record
from ..core.bargaining import NO_OFFER, Act, BargainingGame
from ..core.game import NO_MOVE, Array
from ..core.mandate import Positions, turns_of
from ..core.observer import Features
from ..core.player import PLAIN, observer_of
from ..core.rule_filter import TOLERANCE
from ..core.view import View

# A move is a sequence of answers to these questions. Each is asked only if the earlier ones leave it open.
QUESTIONS = "accepts", "leaves", "waits", "refuses", "insists"
FEWEST_DECISIONS = 300  # the fewest decisions for a trustworthy model of people
LATER_TURNS, REPEATS = (1, 2, 3, 4, 6), (1, 2, 3)


@dataclass(frozen=True)
class Situation:
    """A batch of decisions, in terms that mean the same in every game of alternating offers."""

    observer = PLAIN

    view: View

    def flag(self, feature: str) -> Array:
        return self.view.feature(feature) > 0

    @cached_property
    def at(self) -> Positions:
        return self.view.game.spec.haggling.positions(self.view)

    @cached_property
    def acts(self) -> Array:
        return self.view.game.acts[self.view.actions]

    @cached_property
    def turn(self) -> Array:
        """How many moves the mover has made."""
        return np.rint(self.view.feature("progress") * (self.view.deadline - 1)) // 2

    @cached_property
    def just_offered(self) -> Array:
        """Whether the other side's last move was an offer."""
        return self.flag("was_offered") & ~(self.flag("partner_reject") | self.flag("partner_talk"))

    @cached_property
    def repeats(self) -> Array:
        """How many turns the other side has repeated itself for; 0 unless it has just made an offer."""
        return turns_of(self.view, "partner_repeats") * self.just_offered

    @cached_property
    def offerable(self) -> Array:
        """[games, slots]: the plausible proposals. Giving more than was asked would be a misread message."""
        apart = (self.at.offers > self.at.offered[:, None] - TOLERANCE) | ~self.flag("can_accept")[:, None]
        said_back = (self.view.move_feature("distance_to_partner") < TOLERANCE) & self.flag("can_accept")[
            :, None
        ]
        return self.view.allowed & (self.acts == Act.PROPOSE) & apart & ~said_back

    @cached_property
    def amounts(self) -> Features:
        """[games]: numeric features of both sides' positions, and of the offer that the mover faces."""
        at, accepting = self.at, (self.acts == Act.ACCEPT) & self.view.allowed
        return {
            "gap": at.asked - at.offered,
            "root of the gap": np.sqrt((at.asked - at.offered).clip(min=0)),
            "offered": at.offered,
            "conceded": at.conceded,
            "improved": at.improved,
            "given": at.given,
            **{name: (each * accepting).sum(axis=1) for name, each in at.noticed.items()},
        }

    @cached_property
    def events(self) -> Features:
        """[games]: what has happened, as true or false."""
        stalls = turns_of(self.view, "partner_stalls") * self.just_offered
        return {
            "met": self.flag("can_accept") & (self.amounts["gap"] < TOLERANCE),
            "refused": self.flag("partner_reject"),
            "unanswered": self.flag("partner_talk"),
            "final": self.flag("partner_final"),
            "waited": self.flag("own_reject") | self.flag("own_talk"),
            "not offered": ~self.flag("was_offered"),
            "time is up": self.view.feature("lateness") > 0.6,
            **{f"repeated {n}": self.repeats >= n for n in REPEATS},
            **{f"stalled {n}": stalls >= n for n in REPEATS},
            **{f"turn {n}": self.turn >= n for n in LATER_TURNS},
        }

    def about_offers(self, games: Array, slots: Array) -> tuple[Features, Features]:
        """[offers]: numeric features of these offers, and further features that predict which is chosen."""
        at, worth = self.at, self.at.offers[games, slots]
        step, gap = at.asked[games] - worth, self.amounts["gap"][games]
        share = (step / np.maximum(gap, 0.02)).clip(-1, 2) * self.flag("was_offered")[games]
        amounts = {"worth": worth, "step": step, "share of the gap": share}
        amounts |= {name: each[games, slots] for name, each in at.noticed.items()}
        urges = {name: self.amounts[name] for name in ("gap", "improved", "conceded")}
        urges |= {name: self.events[name] for name in ("refused", "unanswered", "repeated 1", "not offered")}
        urges |= {"turn": self.turn / 4}
        others = {f"step, by {name}": step * urge[games] for name, urge in urges.items()}
        return amounts, others | {"no step": np.abs(step) < TOLERANCE}


@dataclass(frozen=True)
class Decisions(Situation):
    """Logged decisions: the situations, the moves that were made, and whose they were."""

    actions: Array
    sides: Array  # numbered from 0, and in order

    @classmethod
    def of(cls, game: Any, split: Split, episodes: Array | None = None) -> Self:
        """Return the partners' decisions in some episodes, by default the logged ones."""
        return cls.of_partners(game, partners_in(game, split, episodes))

    @classmethod
    def of_partners(cls, game: Any, partners: Split) -> Self:
        table = partners.transitions
        view = View.of(observer_of(cls, game), table["observations"], table["action_masks"])
        return cls(view, table["actions"], partners.episode_numbers)

    def take(self, rows: Array) -> Self:
        return type(self)(self.view.take(rows), self.actions[rows], self.sides[rows])

    @cached_property
    def answers(self) -> dict[str, tuple[Array, Array]]:
        """For each question, where it was asked and where the answer was yes."""
        act, can_accept = self.view.game.acts[self.actions], self.flag("can_accept")
        free, waits = (act != Act.ACCEPT) & ~self.flag("partner_final"), np.isin(act, (Act.REJECT, Act.TALK))
        return {
            "accepts": (can_accept, act == Act.ACCEPT),
            "leaves": (free, act == Act.QUIT),
            "waits": (free & (act != Act.QUIT), waits),
            "refuses": (waits & can_accept, act == Act.REJECT),
            "insists": (act >= Act.PROPOSE, act == Act.FINAL),
        }

    def offers(self, most: int) -> tuple[Array, Array, Array]:
        """Return the game and slot of each candidate offer in decisions that made one, and if it was chosen.

        With more than `most` candidates, only a sample of the games is used.
        """
        offers = self.view.game.offers
        made = self.offerable & (offers[self.view.actions] == offers[self.actions][:, None])
        games, slots = np.nonzero(self.offerable & made.any(axis=1, keepdims=True))
        kept = games % (len(games) // most + 1) == 0
        return games[kept], slots[kept], made[games, slots][kept]


def partners_in(game: Any, split: Split, episodes: Array | None = None) -> Split:
    """Return the partners' sides of some episodes, or of a sample of many, with their deals `settled`."""
    scenarios, moves, _, seats = split.other_sides(episodes)
    moves = settled(game, scenarios, moves)
    return record(observer_of(Situation, game), scenarios, moves, source="logs", seats=seats)


def settled(game: BargainingGame, scenarios: Array, moves: Array) -> Array:
    """Return the moves with each deal closed where it was agreed.

    People repeat a deal, or file it as a formal offer. That would look like a repeat that was accepted.
    """
    acts, offers = game.acts_and_offers(moves)
    offers[:, 1::2] = np.where(
        offers[:, 1::2] == NO_OFFER, NO_OFFER, game.said_back(scenarios, offers[:, 1::2])
    )
    moves, turns = moves.copy(), np.arange(moves.shape[1])
    deal = offers[np.arange(len(moves)), ((offers != NO_OFFER) * turns).argmax(axis=1), None]
    disputed = (((acts == Act.REJECT) | (offers != NO_OFFER) & (offers != deal)) * (turns + 1)).max(axis=1)
    said = (offers == deal) & (turns >= disputed[:, None]) & (acts == Act.ACCEPT).any(axis=1, keepdims=True)
    for row in np.flatnonzero(said.sum(axis=1) > 1):
        first, again = np.flatnonzero(said[row])[:2]
        yes = again - (again - first + 1) % 2  # the other side's turn
        moves[row, yes], moves[row, yes + 1 :] = Act.ACCEPT, NO_MOVE
    return moves


def move_probabilities(now: Situation, chances: dict[str, Array], offer_odds: Array) -> Array:
    """[games, slots]: each move's probability, from the questions' chances and the offers' log odds."""
    can_accept, may_offer = now.flag("can_accept"), now.offerable.any(axis=1)
    accepts, refuses = chances["accepts"] * can_accept, chances["refuses"] * can_accept
    stays = (1 - accepts) * (1 - chances["leaves"]) * ~now.flag("partner_final")
    waits = stays * np.where(may_offer, chances["waits"], 1)
    by_act = [accepts, waits * refuses, waits * (1 - refuses), 1 - accepts - stays]
    by_act += [(stays - waits) * share for share in (1 - chances["insists"], chances["insists"])]

    odds = np.where(now.offerable, offer_odds, -1e9)
    odds = np.exp(odds - odds.max(axis=1, keepdims=True)) * now.offerable
    game, (games, slots) = now.view.game, now.offerable.nonzero()
    by_offer = np.zeros((len(odds), len(game.offer_names) + 1))
    by_offer[games, game.offers[now.view.actions[games, slots]]] = (
        odds[games, slots] / odds.sum(axis=1)[games]
    )
    by_offer[:, NO_OFFER] = 1
    chance = np.take_along_axis(np.column_stack(by_act), now.acts, axis=1)
    return chance * np.take_along_axis(by_offer, game.offers[now.view.actions], axis=1) * now.view.allowed


def drawn_moves(view: View, probabilities: Array, rng: np.random.Generator) -> Array:
    return view.best(np.log(probabilities + 1e-30) + rng.gumbel(size=probabilities.shape))
