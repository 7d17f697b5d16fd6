"""Mandates: an agent's minimum, firmness and style, and the rules that enforce them under pressure."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from ..errors import NegoError
from .bargaining import TURN_SCALE, Act
from .game import Array
from .language import is_amount
from .observer import Features
from .player import Wrapper
from .rule_filter import TOLERANCE, Stakes, bargain_in_good_faith
from .view import View

INPUTS = 11  # how many network inputs encode a mandate
HIGHEST = 1.2  # times the firmness: the highest threshold, as a share of the surplus
GOODWILL = 0.3  # the share of its surplus that an agent may concede before the partner concedes anything
USUAL_LUCK = 0.5
PATIENCE = 4  # turns that a partner may spend below the agent's minimum without conceding


@dataclass(frozen=True)
class Mandate:
    """The instructions that an agent plays under. Each field is one number, or one for each game.

    Attributes:
        firmness: From 0, where the agent takes any gain over no deal, to 1.
        alpha: The risk style.
        limit: The agent's minimum, on its game's scale of worth; NaN for none.
        luck: A private random number from 0 to 1, which sets the agent's threshold.
        goodwill: The share of its surplus that the agent may concede for nothing in return.
    """

    firmness: Any = 0.0
    alpha: Any = 0.5
    limit: Any = np.nan
    luck: Any = USUAL_LUCK
    goodwill: Any = GOODWILL


@dataclass(frozen=True)
class Standing:
    """The offers in a batch of games, as shares of the mover's surplus: 0 at its minimum, 1 at its best."""

    offers: Array  # [games, slots]: the deal that each move names
    insulting: Array  # [games, slots]: whether that offer is extreme enough to embarrass the agent's owner
    opening: Array  # [games], as are the rest: the mover's first offer, or 1
    asked: Array  # the mover's last offer, or 1
    offered: Array  # the partner's last offer, or 0
    given: Array  # how far the partner has come from its first offer
    stalls: Array  # the partner's turns since it last conceded


class Positions(NamedTuple):
    """Both sides' offers in a batch of games, valued by their worth to the mover, ignoring its minimum."""

    offers: Array  # [games, slots]: the deal that each move names
    asked: Array  # [games], as are the rest: the mover's last offer, or before that its best deal
    offered: Array  # the partner's last offer, or else the same as `asked`
    conceded: Array  # how far the mover has come from its first offer
    improved: Array  # how much better the partner's last offer is than the one before
    given: Array  # how much better the partner's last offer is than its first
    role: Array  # the index of the mover's role, where the sides differ
    noticed: Features  # [games, slots]: other features of a deal that people respond to


class Haggling(ABC):
    """A bargaining game's interface to the firmness rules. Its observers must have the protocol features.

    Attributes:
        roles: The number of different roles in the game.
        firmness: A model's default firmness.
        lowest_threshold: The lowest threshold, as a multiple of the firmness.
        reciprocal: Whether a firm agent concedes only its goodwill to a partner who stalls or asks too much.
        matching: The least share of a partner's concessions that a firm agent gives in return.
    """

    roles: ClassVar[int] = 1
    firmness: ClassVar[float] = 0.5
    lowest_threshold: ClassVar[float] = 0.65
    reciprocal: ClassVar[bool] = True
    matching: ClassVar[float] = 0.0

    @abstractmethod
    def standing(self, view: View, limit: Array, stakes: Stakes | None = None) -> Standing:
        """Return the `Standing` for these minimums. `stakes` gives the exact worth of off-grid offers."""

    def best(self, view: View) -> Array:
        """The worth of the mover's best deal in each game."""
        return np.ones(len(view.actions))

    def adjusted(self, mandate: Mandate, view: View) -> Mandate:
        """Return the mandate, adjusted for what the mover could get elsewhere."""
        return mandate

    @abstractmethod
    def draw_limits(self, view: View, draws: Array) -> Array:
        """Turn uniform `draws` into a minimum for each training game, or NaN for none."""

    @abstractmethod
    def positions(self, view: View) -> Positions:
        """Return the `Positions` that the model of people takes as input."""


def turns_of(view: View, feature: str) -> Array:
    """[games]: the whole number of turns that a feature counts."""
    return np.rint(view.feature(feature) * TURN_SCALE)


def usual_firmness(firmness: float, alpha: Any) -> Any:
    """Return a style's default firmness. A cautious style has less, since the worst outcome is no deal."""
    return np.round(firmness * np.minimum(0.5 + alpha, 1), 6)


def require_share(name: str, number: Any) -> None:
    if not (is_amount(number) and number <= 1):
        raise NegoError(f"The {name} must be a number from 0 to 1, not {number!r}.")


def _drawn(firmness: Any, luck: Any, lowest: float) -> Array:
    """Return the threshold: the share of its surplus that an agent holds out for."""
    return np.minimum(firmness * (HIGHEST + luck * (lowest - HIGHEST)), 1)


def concealed(mandate: Mandate, view: View) -> Mandate:
    """Return a mandate with the same threshold, from which the true minimum cannot be worked out.

    Moves that depend on both the minimum and the luck reveal the minimum. So the agent plays with the usual
    luck, and with a stand-in minimum that gives the same threshold. A partner can learn only the threshold.
    """
    if not (haggling := view.game.spec.haggling):
        return mandate
    mandate = haggling.adjusted(mandate, view)
    own, usual, most = (
        1 - _drawn(mandate.firmness, luck, haggling.lowest_threshold)
        for luck in (mandate.luck, USUAL_LUCK, 1)
    )
    surplus, secret = (haggling.best(view) - mandate.limit).clip(min=0), ~np.isnan(mandate.limit)
    return replace(
        mandate,
        limit=mandate.limit + surplus * (1 - own / usual),
        luck=np.where(secret, USUAL_LUCK, mandate.luck),
        # The stand-in's surplus may be the larger, and goodwill must stay within its share of the true one.
        goodwill=mandate.goodwill * np.where(secret, usual / most, 1),
    )


def allowed_moves(view: View, mandate: Mandate | None, stakes: Stakes | None = None) -> View:
    """Return the view with only the moves that good faith and the mandate allow.

    Training, the arena and conversations all call this. A conversation gives the exact `stakes`; elsewhere
    the game's conduct takes them from the features. The view also gets the mandate as a network's input.
    """
    if stakes:
        view = bargain_in_good_faith(view, stakes)
    if mandate is None:
        return view
    games = len(view.actions)
    mandate = Mandate(*(np.broadcast_to(field, games) for field in vars(mandate).values()))
    inputs = np.zeros((games, INPUTS), np.float32)
    inputs[:, 0] = 2.5 * (mandate.alpha - 0.5)
    if not (haggling := view.game.spec.haggling):
        return replace(view, mandate=inputs)
    if not view.filtered:
        view = view.game.spec.conduct(view)
    standing = haggling.standing(view, mandate.limit, stakes)
    threshold = _drawn(mandate.firmness, mandate.luck, haggling.lowest_threshold)
    shares = (share.clip(-1, 1.5) for share in (standing.asked, standing.offered, standing.given))
    terms = (
        mandate.firmness > 0,
        mandate.firmness,
        threshold,
        ~np.isnan(mandate.limit),
        np.abs(np.nan_to_num(mandate.limit)),
    )
    inputs[:, 1:] = np.column_stack([*terms, *shares, standing.stalls == 0, standing.offered >= threshold])
    kept = _firm_moves(view, standing, mandate, threshold)
    return replace(view.only(kept | ~kept.any(axis=1, keepdims=True)), mandate=inputs)


def _firm_moves(view: View, talk: Standing, mandate: Mandate, threshold: Array) -> Array:
    """Return the mask [games, slots] of the moves that the firmness and the minimum allow."""
    firm, limited, haggling = mandate.firmness > 0, ~np.isnan(mandate.limit), view.game.spec.haggling
    acts, turn = view.game.acts[view.actions], np.rint(view.feature("progress") * (view.deadline - 1))
    offering, accepting, leaving = acts >= Act.PROPOSE, acts == Act.ACCEPT, acts == Act.QUIT
    heard_offer, talked = view.feature("was_offered") > 0, view.feature("partner_talk") > 0

    def preferring(kept: Array, wanted: Array) -> Array:
        """The kept moves, with only the `wanted` offers where there are any."""
        return kept & (wanted | accepting | leaving | ~(kept & wanted).any(axis=1, keepdims=True))

    least_ask = least = np.where(firm, threshold, np.where(limited, 0, -np.inf))
    if haggling.reciprocal:
        # The agent never bids against itself. Only a new offer within its minimum unlocks its threshold.
        answering = heard_offer & ~talked & (view.feature("partner_reject") == 0)
        serious = answering & (talk.stalls == 0) & (talk.offered >= 0)
        may_concede = answering | (view.feature("has_asked") == 0)
        earned = np.minimum(talk.asked, np.where(may_concede, 1 - mandate.goodwill - talk.given, np.inf))
        least_ask = np.where(firm & ~serious, np.maximum(earned, least), least)
    kept = view.allowed & (~offering | (talk.offers >= least_ask[:, None] - TOLERANCE))
    kept &= ~accepting | (talk.offered >= least - TOLERANCE)[:, None]

    # The agent answers an offer with an offer. If there is none, it may ask for one, but not twice running.
    may_ask = (view.feature("can_accept") == 0) & (view.feature("own_talk") == 0)
    asking = (acts == Act.TALK) & may_ask[:, None]
    kept = preferring(preferring(kept, offering & ~talk.insulting | asking), offering | asking)
    if haggling.matching:
        owes = firm & (talk.stalls == 0) & (talk.given > TOLERANCE)
        fair = talk.offers <= (talk.opening - haggling.matching * talk.given)[:, None] + TOLERANCE
        kept = preferring(kept, offering & fair & owes[:, None])

    # The agent never loses an acceptable deal by leaving, by an ultimatum, or by running out of time.
    ending = leaving | (acts == Act.FINAL) | (turn >= view.deadline - 1)[:, None]
    kept &= accepting | ~(ending & (kept & accepting).any(axis=1, keepdims=True))
    kept &= ~leaving | heard_offer[:, None]  # nor does it leave before it has heard an offer
    hopeless = limited & heard_offer & ~talked & (talk.offered < -TOLERANCE) & (talk.stalls >= PATIENCE)
    return kept & (leaving | ~hopeless[:, None])


def is_last_of_patience(view: View, mandate: Mandate, stakes: Stakes) -> bool:
    """Whether the mover, in a single game, will leave if the partner stalls below its minimum once more."""
    if not (haggling := view.game.spec.haggling) or np.isnan(mandate.limit) or np.isinf(stakes.on_table):
        return False
    talk = haggling.standing(view, np.atleast_1d(mandate.limit), stakes)
    return bool(talk.offered[0] < -TOLERANCE and talk.stalls[0] == PATIENCE - 1)


def remembered(view: View, name: str, otherwise: Array) -> Array:
    """Return each game's number `name` from the mover's memory, storing `otherwise` on first use."""
    if view.memory is None:
        return otherwise
    return np.array(
        [notes.setdefault(name, n) for notes, n in zip(view.memory, otherwise.tolist(), strict=True)]
    )


def private_limits(view: View) -> Array:
    """Return the mover's minimum in each game, from its memory, or NaN."""
    return np.array(
        [np.nan] if view.memory is None else [notes.get("limit", np.nan) for notes in view.memory]
    )


@dataclass(frozen=True)
class Mandated(Wrapper):
    """A player whose moves are restricted by a mandate, unless the view already has one applied."""

    mandate: Callable[[View, np.random.Generator], Mandate]

    def act(self, view: View, rng: np.random.Generator) -> Array:
        if view.mandate is None:
            view = allowed_moves(view, self.mandate(view, rng))
        return self.player.act(view, rng)
