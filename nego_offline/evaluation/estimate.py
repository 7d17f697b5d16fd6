"""Estimates whether the agent would have done better than the logged side, by replaying the logs.

Its opponents are drawn from the posterior of a partner model.
"""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from ..arena.play import advance
from ..buffer.columns import by_pieces
from ..buffer.contents import Buffer
from ..buffer.split import AMOUNT, CONTEXT, MOST_PARTNERS, Split, Table, join, record, stack
from ..core.game import NO_MOVE, Array, State
from ..core.player import AnyPlayer, memory_of, observer_of
from ..core.registry import presenter_of
from ..core.view import View
from ..partners.decisions import FEWEST_DECISIONS, Decisions, partners_in
from ..partners.model import PartnerModel
from ..progress import tracked
from .evaluation import evaluation_for
from .metrics import Interval

DRAWS, MOST_DIALOGUES = 16, 6000  # posterior draws of the partner; roughly the most dialogues for each
FEWEST_DIALOGUES = 200  # for any verdict
MOST_DOUBT = 0.5  # in log odds of a yes; a position with more doubt counts as not covered by the logs
CAUTION = 0.5  # the partner model's caution, since an agent learns to exploit the fit's errors
LEVEL, Z = 0.9, 1.645
MOST_UNCOVERED = 0.1  # the share of uncovered dialogues above which the estimate warns
# The partner model may be misspecified, which its posterior does not show. These extra standard errors are
# shares of the agent's total: the first always applies, the second in full if every dialogue is uncovered.
MISFIT, UNCOVERED_MISFIT = 0.02, 0.1
ASSUMES = "partners answer as a model that is fitted to the logs, and the logged side knew no more of them"


def estimate_from_logs(
    player: AnyPlayer, buffer: Buffer, split: str = "validation", seed: int = 0
) -> dict[str, Any]:
    """Compare the player's deals and earnings with the logged ones, by role, on "train" and `split`."""
    game, rng, estimates = buffer.game, np.random.default_rng([seed, *b"estimate"]), {}
    splits = [buffer.split(name) for name in dict.fromkeys(("train", split))]
    by_role = [_by_role(buffer, each) for each in splits]
    for role in by_role[0]:
        logs = [(each, own[role]) for each, own in zip(splits, by_role, strict=True) if role in own]
        partners = join([partners_in(game, *each) for each in logs])
        partner = PartnerModel.fit(Decisions.of_partners(game, partners), rng)
        logged = stack([_episodes(*each, part) for part, each in enumerate(logs)])
        estimates[role] = _compare(_Rematch(game, player, rng), partner, logged)
        if any(len(episodes) > MOST_PARTNERS for _, episodes in logs):
            sample = (
                f"{len(partners.episodes['seat']):,} of the {len(logged['seat']):,} episodes, evenly spaced"
            )
            estimates[role]["samples"].append(f"The model of the partners is fitted to {sample}.")
    return estimates


def _by_role(buffer: Buffer, split: Split) -> dict[str, Array]:
    episodes = split.logged_episodes
    roles = presenter_of(buffer.game).roles(
        split.by_episode("scenario")[episodes], split.episodes["seat"][episodes]
    )
    return {role: episodes[rows] for role, rows in roles.items() if rows.any()}


def _episodes(split: Split, episodes: Array, part: int) -> Table:
    """The episodes' columns. Of their moves only the first is kept, since the rest are played anew."""
    names = {"scenario", "limits", "agreed", "payoffs", AMOUNT, CONTEXT} & split.dialogues.keys()
    dialogues, seats = (np.asarray(split.episodes[name])[episodes] for name in ("dialogue", "seat"))
    table = {name: np.asarray(split.dialogues[name])[dialogues] for name in names}
    openings = by_pieces(split.dialogues["moves"], lambda moves: moves[:, :1].copy())[dialogues]
    return table | {"moves": openings, "seat": seats, "dialogue": 2 * dialogues + part}


@dataclass
class _Rematch:
    """The player, and the games that it has played against the latest partner."""

    game: Any
    player: AnyPlayer
    rng: np.random.Generator
    partner: Any = None
    played: list[tuple[State, Array]] = field(default_factory=list)

    def __call__(self, games: Table) -> tuple[Array, Array]:
        """Play each dialogue again. A partner's opening move stands, since no policy could change it."""
        game, seats = self.game, games["seat"]
        start = game.replay(games["scenario"], np.where(seats == 1, games["moves"][:, 0], NO_MOVE)[:, None])
        memory = memory_of(seats, "limit", games["limits"][np.arange(len(seats)), seats])
        sides = (seats[:, None] != np.arange(2)).astype(int)
        end = advance(game, start, [self.player, self.partner], sides, memory, self.rng)
        self.played.append((end, seats))
        outcome = {"agreed": game.agreed(end), "payoffs": game.payoffs(end), **game.deal_columns(end)}
        return outcome["agreed"], presenter_of(game).earnings(games | outcome)[0]

    def uncovered(self, partner: PartnerModel) -> float:
        """The share of the games in which the partner had to answer something that the logs hardly show."""
        games = stack([{"scenario": n.scenarios, "moves": n.moves, "seat": seat} for n, seat in self.played])
        observer = observer_of(PartnerModel, self.game)
        theirs = record(
            observer, games["scenario"], games["moves"], source="simulated", seats=1 - games["seat"]
        )
        if not len(theirs.episodes["seat"]):
            return 0.0
        view = View.of(observer, theirs.transitions["observations"], theirs.transitions["action_masks"])
        return len(np.unique(theirs.episode_numbers[partner.doubt(view) > MOST_DOUBT])) / len(games["seat"])


def _compare(play: _Rematch, partner: PartnerModel, logged: Table) -> dict[str, Any]:
    replay, rng, count = evaluation_for(play.game).replay(play.game, logged), play.rng, len(logged["seat"])
    earned, unit = presenter_of(play.game).earnings(logged)
    actual = np.array([np.bincount(replay.groups, each) for each in (logged["agreed"], earned)])
    chosen, draws = rng.permutation(actual.shape[1]) < actual.shape[1] * MOST_DIALOGUES / count, []
    for _ in tracked(range(DRAWS), DRAWS, "estimating"):
        play.partner, play.played = replace(partner.drawn(rng), caution=CAUTION), []
        draws.append(replay.totals(play, chosen, rng)[:, chosen])
    agent, uncovered = np.array(draws), play.uncovered(partner)
    misfit = float(np.hypot(MISFIT, UNCOVERED_MISFIT * uncovered))

    def figures(groups: Array) -> dict[str, Any]:
        units, total = (
            _Sums(actual[n, groups], agent[:, n, groups[chosen]], chosen[groups], misfit) for n in (0, 1)
        )
        return {"deals": units.intervals(), "total": total.intervals(), "change": total.change()}

    whole, dialogues = (
        figures(np.ones(len(chosen), bool)),
        int(np.count_nonzero(np.bincount(logged["dialogue"]))),
    )
    names = [] if replay.categories is None else sorted(set(replay.categories[chosen]))
    means = {"deal_rate": whole["deals"], "payoff": whole["total"]}
    played = f"{chosen.sum():,} of the {len(chosen):,} {replay.kind}s"
    return {
        "verdict": _verdict(whole["total"]["lead"], dialogues),
        **whole,
        "by_category": {name: figures(replay.categories == name) for name in names},
        "dialogues": dialogues,
        **{f"{replay.kind}s": len(chosen)},
        "unit": unit,
        "level": LEVEL,
        **{who: {name: _scaled(means[name][who], count) for name in means} for who in ("logged", "agent")},
        "lead": _scaled(whole["total"]["lead"], count),
        "uncovered": uncovered,
        "samples": [f"The logged totals count all. The agent plays {played}, at random."]
        * (not chosen.all()),
        "assumes": [ASSUMES, *replay.assumes],
        "warnings": _warnings(dialogues, uncovered, partner.decisions),
    }


class _Sums:
    """The sums over all groups, from the logged figures [groups] and the agent's [draws, played groups]."""

    def __init__(self, logged: Array, agent: Array, played: Array, misfit: float) -> None:
        self._logged, self._agent, self._paired = logged, agent.mean(axis=0), logged[played]
        leads = (agent - self._paired).mean(axis=1) * len(logged)
        self._total, self._lead = float(logged.sum()), float(leads.mean())
        self._of_model = leads.var(ddof=1) + (misfit * (self._total + self._lead)) ** 2

    def intervals(self) -> dict[str, Interval]:
        return {
            "logged": self._interval(self._total, self._logged, 0),
            "agent": self._interval(self._total + self._lead, self._agent, self._of_model),
            "lead": self._interval(self._lead, self._agent - self._paired, self._of_model),
        }

    def change(self) -> Interval:
        """The lead as a share of the logged total, which has an error of its own."""
        residuals = self._agent - (1 + self._lead / (self._total or 1)) * self._paired
        return _scaled(self._interval(self._lead, residuals, self._of_model), self._total)

    def _interval(self, mean: float, groups: Array, variance: float) -> Interval:
        if len(groups) < 2:
            return Interval(mean=mean, low=None, high=None)
        margin = Z * float(np.sqrt(groups.var(ddof=1) * len(self._logged) ** 2 / len(groups) + variance))
        return Interval(mean=mean, low=mean - margin, high=mean + margin)


def _scaled(interval: Any, unit: float) -> Any:
    """Divide an interval by `unit`. Every value is None if `unit` is not positive."""
    return {name: None if end is None or unit <= 0 else end / unit for name, end in interval.items()}


def _verdict(lead: Interval, dialogues: int) -> str:
    if dialogues < FEWEST_DIALOGUES or lead["low"] is None or lead["high"] is None:
        return "cannot tell"
    return "yes" if lead["low"] > 0 else "no" if lead["high"] < 0 else "cannot tell"


def _warnings(dialogues: int, uncovered: float, decisions: int) -> list[str]:
    warnings = []
    if dialogues < FEWEST_DIALOGUES or decisions < FEWEST_DECISIONS:
        warnings.append(
            f"The logs hold only {dialogues:,} dialogues with {decisions:,} moves of the partners, "
            "too few to trust an estimate."
        )
    if uncovered > MOST_UNCOVERED:
        warnings.append(
            f"In {uncovered:.0%} of its dialogues the agent leaves what the logs cover. There the partner's "
            "answer is a guess, so try the agent on a few real ones first."
        )
    return warnings
