"""What a buffer holds, as plots."""

from collections import Counter

import numpy as np

from ..buffer.contents import Buffer
from ..buffer.split import Split
from ..games.bargaining import NO_OFFER, BargainingGame
from ..games.base import Array, Game
from ..games.multi_issue.bidding import TARGETS
from ..games.multi_issue.game import FIRST_TARGET
from ..games.price import LISTING, SELLER, SHARES, PriceGame
from ..games.trade.game import TradeGame
from ..games.trade.state import FIRST_TRADE, VALUES
from .buffer_tables import logged, move_counts
from .figures import BLUE, GREY, ORANGE, Plot, plotting, say_empty

FEWEST_OFFERS = 0.01  # a curve ends where it rests on less than this share of the opening offers
GRID = 30  # payoffs are gathered in so many steps along each axis


def outcomes(buffer: Buffer, split: str = "train") -> Plot:
    """How the dialogues ended."""
    counts = Counter(logged(buffer, split).dialogues["outcome"])
    names, numbers = zip(*counts.most_common()[::-1], strict=True)
    with plotting("Outcomes", buffer.provenance.simulated) as plot:
        axes = plot.add_subplot()
        bars = axes.barh(names, numbers, 0.6, color=[BLUE if name == "deal" else ORANGE for name in names])
        axes.bar_label(bars, [f"{n:,} ({n / counts.total():.0%})" for n in numbers], padding=3)
        axes.set(xlabel="dialogues", xlim=(0, 1.35 * max(numbers)), ylim=(-0.7, len(names) - 0.3))
        axes.locator_params("x", integer=True)
    return plot


def payoffs(buffer: Buffer, split: str = "train") -> Plot:
    """What the deals gave each side, or in a sale their prices."""
    dialogues, game = logged(buffer, split).dialogues, buffer.game
    deals = dialogues["agreed"]
    with plotting("Deals", buffer.provenance.simulated) as plot:
        axes = plot.add_subplot()
        if not deals.any():
            say_empty(axes, "No dialogue ended in a deal.")
        elif isinstance(game, PriceGame):
            shares = 100 * dialogues["price"][deals] / dialogues["scenario"][deals, LISTING]
            axes.hist(shares.clip(0, 130), np.arange(-2.5, 135, 5).tolist(), color=BLUE, rwidth=0.9)
            axes.set(xlabel="price, in % of the listing (130 or more at 130)", ylabel="deals")
            axes.locator_params("y", integer=True)
        else:
            points = dialogues["payoffs"][deals].astype(float) * game.points
            step = max(np.ceil(np.ptp(points) / GRID * 2) / 2, 0.5)
            cells, cell, counts = np.unique(
                np.rint(points / step) * step, return_inverse=True, return_counts=True, axis=0
            )
            optimal = np.bincount(cell, dialogues["pareto_optimal"][deals]) / counts
            sizes = 4 + 220 * counts / counts.max()
            dots = axes.scatter(
                cells[:, 0], cells[:, 1], s=sizes, c=optimal, vmin=0, vmax=1, cmap="viridis_r", linewidths=0
            )
            plot.colorbar(dots, label="share Pareto optimal")
            axes.set(xlabel="first mover's points (area: deals)", ylabel="second mover's points")
    return plot


def lengths(buffer: Buffer, split: str = "train") -> Plot:
    """How many moves the dialogues took."""
    dialogues = logged(buffer, split).dialogues
    length, agreed = dialogues["length"], dialogues["agreed"]
    edges = np.arange(0.5, length.max() + 1 + (step := 1 + length.max() // 60), step).tolist()
    with plotting("Lengths", buffer.provenance.simulated) as plot:
        axes, names = plot.add_subplot(), ["deal", "no deal"]
        axes.hist([length[agreed], length[~agreed]], edges, stacked=True, color=[BLUE, ORANGE], label=names)
        axes.set(xlabel="moves, of both sides", ylabel="dialogues")
        axes.locator_params(integer=True)
        axes.legend()
    return plot


def concessions(buffer: Buffer, split: str = "train") -> Plot:
    """What a side asks for, offer by offer: the mean, and the middle half."""
    return concession_curves(
        buffer.game, logged(buffer, split), "Concession curves", buffer.provenance.simulated
    )


def concession_curves(game: Game, split: Split, title: str, simulated: bool) -> Plot:
    episode = np.repeat(np.arange(len(split.bounds) - 1), np.diff(split.bounds))
    asked, label = _asked(game, split, episode)
    episode, asked = episode[np.isfinite(asked)], asked[np.isfinite(asked)]
    number = np.arange(len(episode)) - np.searchsorted(episode, episode)
    first, names = split.by_episode("agreed"), ("ended in a deal", "no deal")
    if isinstance(game, PriceGame):
        first, names = split.by_episode("scenario")[:, SELLER] == split.episodes["seat"], ("seller", "buyer")
    with plotting(title, simulated) as plot:
        axes = plot.add_subplot()
        for rows, name, colour in zip((first[episode], ~first[episode]), names, (BLUE, ORANGE), strict=True):
            if rows.any():
                counts = np.bincount(number[rows])
                kept = np.flatnonzero(counts >= FEWEST_OFFERS * counts[0])
                groups = np.split(asked[rows][np.argsort(number[rows])], counts.cumsum())[: len(kept)]
                low, high = np.transpose([np.percentile(group, [25, 75]) for group in groups])
                axes.plot(kept + 1, [group.mean() for group in groups], ".-", color=colour, label=name)
                axes.fill_between(kept + 1, low, high, color=colour, alpha=0.15, linewidth=0)
        if len(asked):
            axes.set(xlabel="a side's first, second, ... offer (band: the middle half)", ylabel=label)
            axes.locator_params("x", integer=True, min_n_ticks=1)
            axes.legend()
        else:
            say_empty(axes, "Nobody made an offer.")
    return plot


def coverage(buffer: Buffer, split: str = "train") -> Plot:
    """How often each move was made, the commonest first, and how many legal ones never were."""
    made, legal = move_counts(buffer, split)
    counts, never = np.sort(made[made > 0])[::-1], int(((made == 0) & (legal > 0)).sum())
    with plotting("Moves covered", buffer.provenance.simulated) as plot:
        axes = plot.add_subplot()
        axes.stairs(counts, baseline=0.5, fill=True, color=BLUE, label=f"{len(counts)} made")
        axes.axvspan(
            len(counts), len(counts) + never, color=GREY, alpha=0.3, label=f"{never} legal, never made"
        )
        axes.set(
            yscale="log", ylim=(0.5, 2 * counts[0]), xlabel="moves, the commonest first", ylabel="times made"
        )
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.tick_params("y", which="minor", labelleft=False)
        plot.legend(loc="outside lower center", ncols=2)
    return plot


def _asked(game: Game, split: Split, episode: Array) -> tuple[Array, str]:
    """What each transition's offer asks for, or NaN without one; and in what unit."""
    actions, seats = split.transitions["actions"], split.episodes["seat"][episode]
    if isinstance(game, BargainingGame):
        offers = game.offers[actions]
        if isinstance(game, PriceGame):
            return np.where(offers == NO_OFFER, np.nan, 100 * SHARES[offers]), "price, in % of the listing"
        worth = game.offer_payoffs(split.by_episode("scenario")[episode], offers[:, None], seats)
        offered, asked = offers != NO_OFFER, worth[np.arange(len(seats)), 0, seats]
    elif isinstance(game, TradeGame):
        values = split.by_episode("scenario")[episode, seats, VALUES]
        offered, asked = actions >= FIRST_TRADE, (game.trades[actions] * values).sum(axis=1)
    else:
        offered, asked = actions >= FIRST_TARGET, TARGETS[actions - FIRST_TARGET]
    return np.where(offered, asked * game.points, np.nan), "points asked for"
