"""Would the agent have done better than the logged side? It plays held-out dialogues again, to find out.

Its opponents are drawn from the posterior of a partner model.
"""

from typing import Any

import numpy as np

from ..arena.play import advance
from ..buffer.contents import Buffer
from ..buffer.split import AMOUNT, Split, Table, join, record
from ..core.game import NO_MOVE, Array, State
from ..core.observer import Observer
from ..core.player import AnyPlayer, memory_of, observer_of
from ..core.registry import presenter_of
from ..core.view import View
from ..partners.decisions import FEWEST_DECISIONS, Decisions, partners_in
from ..partners.model import PartnerModel
from ..progress import tracked
from .metrics import Interval

DRAWS = 24  # of the partner
GAMES, MOST_DIALOGUES = 800, 4000  # against each draw: about so many games, on at most so many dialogues
MOST_DOUBT = 0.5  # in the log odds of a yes. A position with more is one that the logs do not cover
LEVEL, Z = 0.9, 1.645
MOST_UNCOVERED = 0.1  # beyond which it warns


def estimate_from_logs(
    player: AnyPlayer, buffer: Buffer, split: str = "validation", seed: int = 0
) -> dict[str, Any]:
    """By role, the held-out dialogues' deal rate and payoff beside the player's, with 90% intervals."""
    game, rng, held_out = buffer.game, np.random.default_rng([seed, *b"estimate"]), buffer.split(split)
    observer, estimates = observer_of(PartnerModel, game), {}
    for role, episodes in _by_role(buffer, held_out).items():
        logs = ((each, _by_role(buffer, each).get(role)) for each in (held_out, buffer.split("train")))
        partners = join([partners_in(game, each, rows) for each, rows in logs if rows is not None])
        partner = PartnerModel.fit(Decisions.of_partners(game, partners), rng)
        episodes = rng.permutation(episodes)[:MOST_DIALOGUES]
        names = "scenario", "moves", "limits", "agreed", "payoffs", AMOUNT
        logged = {name: held_out.by_episode(name)[episodes] for name in names}
        logged |= {
            "seat": held_out.episodes["seat"][episodes],
            "dialogue": held_out.episodes["dialogue"][episodes],
        }
        estimates[role] = _compare(player, partner, observer, logged, rng)
    return estimates


def _by_role(buffer: Buffer, split: Split) -> dict[str, Array]:
    episodes = split.logged_episodes
    roles = presenter_of(buffer.game).roles(
        split.by_episode("scenario")[episodes], split.episodes["seat"][episodes]
    )
    return {role: episodes[rows] for role, rows in roles.items() if rows.any()}


def _compare(
    player: AnyPlayer, partner: PartnerModel, observer: Observer, logged: Table, rng: np.random.Generator
) -> dict[str, Any]:
    game, presenter, count = observer.game, presenter_of(observer.game), len(logged["seat"])
    games = {name: np.concatenate([each] * min(-(-GAMES // count), 4)) for name, each in logged.items()}
    outcomes = []
    for _ in tracked(range(DRAWS), DRAWS, "estimating"):
        end = _play(player, partner.drawn(rng), game, games, rng)
        played = games | {
            "agreed": game.agreed(end),
            "payoffs": game.payoffs(end),
            **game.deal_columns(end),
        }
        outcomes.append([played["agreed"], presenter.earnings(played)[0]])
    deals, earned = np.array(outcomes).swapaxes(0, 1).reshape(2, DRAWS, -1, count).mean(axis=2)
    (actual, unit), clusters = (
        presenter.earnings(logged),
        np.unique(logged["dialogue"], return_inverse=True)[1],
    )
    uncovered = _uncovered(partner, observer, end, games["seat"])
    return {
        "dialogues": int(clusters.max()) + 1,
        "unit": unit,
        "level": LEVEL,
        "logged": {
            "deal_rate": _interval(logged["agreed"][None], clusters),
            "payoff": _interval(actual[None], clusters),
        },
        "agent": {"deal_rate": _interval(deals, clusters), "payoff": _interval(earned, clusters)},
        "lead": _interval(earned - actual, clusters),
        "uncovered": uncovered,
        "warnings": _warnings(uncovered, partner.decisions),
    }


def _play(
    player: AnyPlayer, partner: PartnerModel, game: Any, games: Table, rng: np.random.Generator
) -> State:
    """Play each dialogue again. A partner's opening move stands, since no policy could change it."""
    seats = games["seat"]
    start = game.replay(games["scenario"], np.where(seats == 1, games["moves"][:, 0], NO_MOVE)[:, None])
    memory = memory_of(seats, "limit", games["limits"][np.arange(len(seats)), seats])
    return advance(game, start, [player, partner], (seats[:, None] != np.arange(2)).astype(int), memory, rng)


def _uncovered(partner: PartnerModel, observer: Observer, end: State, seats: Array) -> float:
    """The share of the games in which the partner had to answer something that the logs hardly show."""
    theirs = record(observer, end.scenarios, end.moves, source="simulated", seats=1 - seats)
    if not len(theirs.episodes["seat"]):
        return 0.0
    view = View.of(observer, theirs.transitions["observations"], theirs.transitions["action_masks"])
    return len(np.unique(theirs.episode_numbers[partner.doubt(view) > MOST_DOUBT])) / len(seats)


def _interval(figures: Array, clusters: Array) -> Interval:
    """The mean of `figures` [draws, episodes]. Its error is that of the draws and that of the dialogues."""
    mean, count = float(figures.mean()), clusters.max() + 1
    if count < 2:
        return Interval(mean=mean, low=None, high=None)
    of_dialogues = np.square(np.bincount(clusters, figures.mean(axis=0) - mean)).sum() * count / (count - 1)
    of_draws = figures.mean(axis=1).var(ddof=1) if len(figures) > 1 else 0
    margin = Z * float(np.sqrt(of_draws + of_dialogues / len(clusters) ** 2))
    return Interval(mean=mean, low=mean - margin, high=mean + margin)


def _warnings(uncovered: float, decisions: int) -> list[str]:
    warnings = []
    if decisions < FEWEST_DECISIONS:
        warnings.append(
            f"The logs hold only {decisions:,} moves of the partners, too few to trust an estimate."
        )
    if uncovered > MOST_UNCOVERED:
        warnings.append(
            f"In {uncovered:.0%} of its dialogues the agent leaves what the logs cover. There the partner's "
            "answer is a guess, so try the agent on a few real ones first."
        )
    return warnings
