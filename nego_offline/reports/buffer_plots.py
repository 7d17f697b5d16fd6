"""What a buffer holds, as plots."""

from collections import Counter

import numpy as np

from ..buffer.contents import Buffer
from ..buffer.split import Split
from ..core.game import Game
from ..core.registry import presenter_of
from .buffer_tables import logged, move_counts
from .figures import BLUE, GREY, ORANGE, PALETTE, Plot, plotting, say_empty

FEWEST_OFFERS = 0.01  # a curve ends where it rests on less than this share of the opening offers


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
        else:
            presenter_of(game).plot_deals(axes, {name: column[deals] for name, column in dialogues.items()})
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
    presenter = presenter_of(game)
    asked, label = presenter.demands(*split.recorded_moves())
    episode, asked = split.episode_numbers[np.isfinite(asked)], asked[np.isfinite(asked)]
    number = np.arange(len(episode)) - np.searchsorted(episode, episode)
    curves = presenter.curves(
        split.by_episode("scenario"), split.episodes["seat"], split.by_episode("agreed")
    )
    with plotting(title, simulated) as plot:
        axes = plot.add_subplot()
        for (name, episodes), colour in zip(curves.items(), PALETTE, strict=False):
            if (rows := episodes[episode]).any():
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
