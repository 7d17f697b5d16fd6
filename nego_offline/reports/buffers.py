"""Plots and tables of what a buffer holds."""

from collections import Counter
from dataclasses import replace

import numpy as np

from ..buffer.contents import Buffer
from ..buffer.split import SELF_PLAY, Split
from ..core.game import Array, Game
from ..core.registry import presenter_of
from ..display import Table, Tables, explained, plural
from ..files import sha256
from .figures import BLUE, GREY, ORANGE, PALETTE, Plot, plotting, say_empty
from .tables import MEANINGS

FEWEST_OFFERS = 0.01  # a curve ends where it rests on less than this share of the opening offers
MOST_NAMED = 15  # of the moves never made


def _left_out(buffer: Buffer, split: str) -> Array:
    """Mask the fine-tuning episodes, which would swamp the logs. Mask none if there are no others."""
    played = buffer.split(split).by_episode("source") == SELF_PLAY
    return played & ~played.all()


def logged(buffer: Buffer, split: str) -> Split:
    """A split without fine-tuning's games."""
    data, played = buffer.split(split), _left_out(buffer, split)
    return data.select(~played) if played.any() else data


def _titled(title: str, buffer: Buffer, split: str) -> str:
    """A title that says what `logged` leaves out."""
    played = int(_left_out(buffer, split).sum())
    return f"{title}, without {plural(played, 'self-play episode')}" if played else title


def move_counts(buffer: Buffer, split: str) -> tuple[Array, Array]:
    """How often each action was made, and how often it was legal."""
    table = logged(buffer, split).transitions
    legal = table["action_masks"].sum(axis=0)
    return np.bincount(table["actions"], minlength=len(legal)), legal


def finding(buffer: Buffer) -> list[str]:
    """Summarise the training dialogues, and how much of the logs was repaired or dropped."""
    dialogues, reports = logged(buffer, "train").dialogues, buffer.provenance.report.values()
    agreed, (made, legal) = dialogues["agreed"], move_counts(buffer, "train")
    worth = dialogues["payoffs"][agreed] * buffer.game.points
    gave = f", and a deal gave a side {worth.mean():.1f} points" if agreed.any() else ""
    repaired = sum(report["kept"] - report["kept_unrepaired"] for report in reports)
    dropped = sum(sum(report["dropped"].values()) for report in reports)
    return [
        f"Of {plural(len(agreed), 'training dialogue')}, {agreed.mean():.0%} ended in a deal.",
        f"On average a dialogue took {dialogues['length'].mean():.1f} moves{gave}. The dialogues show "
        f"{(made > 0).sum():,} of the {(legal > 0).sum():,} different moves that the rules allowed in them. "
        f"Over all splits, reading the logs repaired {plural(repaired, 'dialogue')} and dropped "
        f"{plural(dropped, 'record')}. The last table gives any reasons.",
    ]


def contents(buffer: Buffer) -> Table:
    table = buffer.table()
    key = {
        "split": 'An agent learns from "train". The other splits are held out, to measure it on.',
        "source": '"human" is a corpus, and "logs" your own file. "simulated" and "self-play" are programs.',
        "dialogues": "Whole negotiations.",
        "episodes": "One side's view of a dialogue. A dialogue gives one for each side that is learned from.",
        "transitions": "The moves in those episodes.",
        "agreement": MEANINGS["agreement"],
        "points a deal": "A side's points, as a mean over both sides of every deal.",
        "length": MEANINGS["length"],
        "features, actions": "The numbers that an agent sees at a turn, and the moves that it has.",
    }
    return replace(table, key=key)


def outcomes(buffer: Buffer, split: str = "train") -> Plot:
    """Plot how a buffer's dialogues ended."""
    counts = Counter(logged(buffer, split).dialogues["outcome"])
    names, numbers = zip(*counts.most_common()[::-1], strict=True)
    with plotting(_titled("Outcomes", buffer, split), buffer.provenance.simulated) as (plot, axes):
        bars = axes.barh(names, numbers, 0.6, color=[BLUE if name == "deal" else ORANGE for name in names])
        axes.bar_label(bars, [f"{n:,} ({n / counts.total():.0%})" for n in numbers], padding=3)
        axes.set(xlabel="dialogues", xlim=(0, 1.35 * max(numbers)), ylim=(-0.7, len(names) - 0.3))
        axes.locator_params("x", integer=True, nbins=5)
    plot.summary = ", ".join(f"{name}: {n:,}" for name, n in counts.most_common()) + "."
    plot.caption = "A bar counts the dialogues that ended that way: blue with a deal, and orange without."
    glossary = presenter_of(buffer.game).glossary
    plot.caption += "".join(f" {name.capitalize()}: {glossary[name]}" for name in names if name in glossary)
    return plot


def payoffs(buffer: Buffer, split: str = "train") -> Plot:
    """Plot what a buffer's deals gave each side, or in a sale their prices."""
    dialogues, game = logged(buffer, split).dialogues, buffer.game
    deals = dialogues["agreed"]
    with plotting(_titled("Deals", buffer, split), buffer.provenance.simulated) as (plot, axes):
        if not deals.any():
            say_empty(plot, "No dialogue ended in a deal.")
        else:
            columns = {name: column[deals] for name, column in dialogues.items()}
            plot.caption = presenter_of(game).plot_deals(axes, columns)
            first, second = columns["payoffs"].mean(axis=0) * game.points
            plot.summary = (
                f"{plural(deals.sum(), 'deal')}, which gave the first mover {first:.1f} points on average, "
                f"and the second {second:.1f}."
            )
    return plot


def lengths(buffer: Buffer, split: str = "train") -> Plot:
    """Plot how many moves a buffer's dialogues took."""
    dialogues = logged(buffer, split).dialogues
    length, agreed = dialogues["length"], dialogues["agreed"]
    edges = np.arange(0.5, length.max() + 1 + (step := 1 + length.max() // 60), step).tolist()
    with plotting(_titled("Lengths", buffer, split), buffer.provenance.simulated) as (plot, axes):
        groups = [length[agreed], length[~agreed]]
        axes.hist(groups, edges, stacked=True, color=[BLUE, ORANGE], label=["deal", "no deal"])
        axes.set(xlabel="moves, of both sides", ylabel="dialogues")
        axes.locator_params(integer=True)
        axes.legend()
    plot.summary = f"From {length.min()} to {length.max()} moves, with a median of {np.median(length):g}."
    plot.caption = "A bar counts the dialogues of that length. Those without a deal stand on top of the rest."
    return plot


def concessions(buffer: Buffer, split: str = "train") -> Plot:
    """Plot what a side asks for in a buffer, offer by offer: the mean, and the middle half."""
    data, title = logged(buffer, split), _titled("Concession curves", buffer, split)
    return concession_curves(buffer.game, data, title, buffer.provenance.simulated)


def concession_curves(game: Game, split: Split, title: str, simulated: bool) -> Plot:
    presenter = presenter_of(game)
    asked, label = presenter.demands(*split.recorded_moves())
    episode, asked = split.episode_numbers[np.isfinite(asked)], asked[np.isfinite(asked)]
    number = np.arange(len(episode)) - np.searchsorted(episode, episode)
    scenarios, agreed = split.by_episode("scenario"), split.by_episode("agreed")
    curves = presenter.curves(scenarios, split.episodes["seat"], agreed)
    with plotting(title, simulated) as (plot, axes):
        for (name, episodes), colour in zip(curves.items(), PALETTE, strict=False):
            if (rows := episodes[episode]).any():
                counts = np.bincount(number[rows])
                kept = np.flatnonzero(counts >= FEWEST_OFFERS * counts[0])
                groups = np.split(asked[rows][np.argsort(number[rows])], counts.cumsum())[: len(kept)]
                low, high = np.transpose([np.percentile(group, [25, 75]) for group in groups])
                means = [group.mean() for group in groups]
                axes.plot(kept + 1, means, ".-", color=colour, label=name)
                plot.summary += f"{name.capitalize()}: from {means[0]:.1f} to {means[-1]:.1f} ({label}). "
                axes.fill_between(kept + 1, low, high, color=colour, alpha=0.15, linewidth=0)
        if len(asked):
            axes.set(xlabel="a side's first, second, ... offer", ylabel=label)
            plot.caption = (
                "A line is the mean of what a side asked for, offer by offer, and its band holds the middle "
                "half of those offers. Only long dialogues reach the right end, so it rests on few."
            )
            axes.locator_params("x", integer=True, min_n_ticks=1)
            plot.legend(loc="outside lower center", ncols=2)
        else:
            say_empty(plot, "Nobody made an offer.")
    return plot


def coverage(buffer: Buffer, split: str = "train") -> Plot:
    """Plot how often each move was made, the commonest first, and how many legal ones never were."""
    made, legal = move_counts(buffer, split)
    counts = np.sort(made[made > 0])[::-1]
    seen, never = len(counts), int(((made == 0) & (legal > 0)).sum())
    with plotting(_titled("Moves covered", buffer, split), buffer.provenance.simulated) as (plot, axes):
        axes.stairs(counts, baseline=0.5, fill=True, color=BLUE, label=f"{seen} made")
        axes.axvspan(seen, seen + never, color=GREY, alpha=0.3, label=f"{never} legal, never made")
        axes.set(yscale="log", ylim=(0.5, 2 * counts[0]))
        axes.set(xlabel="moves, the commonest first", ylabel="times made")
        axes.yaxis.set_major_formatter("{x:,g}")
        axes.tick_params("y", which="minor", labelleft=False)
        plot.legend(loc="outside lower center", ncols=2)
    plot.summary = f"{plural(seen, 'different move')} made, and {never:,} legal but never made."
    plot.caption = (
        "Each different move, such as one particular offer, has a thin blue bar for how often it was made. "
        "The scale is logarithmic. Only the width of the grey area matters: it counts the moves that nobody "
        "made."
    )
    return plot


def moves(buffer: Buffer, split: str = "train") -> Tables:
    """Tabulate the moves that a buffer's logs cover, by kind, and those that they never show."""
    made, legal = move_counts(buffer, split)
    names = buffer.game.action_names
    kinds, never = np.array([name.split()[0] for name in names]), (made == 0) & (legal > 0)
    by_kind = [
        [kind, *(f"{column[kinds == kind].sum():,}" for column in (made, legal > 0, made > 0, never))]
        for kind in dict.fromkeys(kinds.tolist())
    ]
    missed = sorted(np.flatnonzero(never), key=lambda action: -legal[action])
    simulated = buffer.provenance.simulated
    header = ["kind", "times made", "legal moves", "seen", "never seen"]
    note = "An offline learner can only guess what follows a move that the logs never show."
    key = {
        "times made": "How often a move of that kind was made.",
        "legal moves": "How many different moves of that kind the rules ever allowed. Each offer is one.",
        "seen": "How many of those were made at least once.",
        "never seen": "How many were not.",
        **explained(kinds.tolist(), presenter_of(buffer.game).glossary),
    }
    covered = Table(_titled("Moves by kind", buffer, split), header, by_kind, note, simulated, key)

    title = _titled(f"Never made, though legal: {plural(len(missed), 'move')}", buffer, split)
    rows = [[names[action], f"{legal[action]:,}"] for action in missed[:MOST_NAMED]]
    note = f"These are the {MOST_NAMED} that were legal most often." if len(missed) > MOST_NAMED else ""
    key = {"times legal": "The turns at which a side could have made that move."}
    unseen = Table(title, ["move", "times legal"], rows, note, simulated, key)
    return Tables([covered, unseen] if missed else [covered])


def repairs(buffer: Buffer) -> Table:
    """Tabulate the dialogues that building a buffer repaired or dropped, by reason."""
    rows = [
        [split, fate, f"{count:,}", reason]
        for split, report in buffer.provenance.report.items()
        for fate in ("repaired", "dropped")
        for reason, count in report[fate].items()
    ]
    note = "A dialogue may need several repairs." if rows else "Nothing was repaired or dropped."
    header = ["split", "fate", "records", "reason"]
    key = {
        "fate": "A repaired record was changed to fit the rules, and kept. A dropped one is left out.",
        "records": "How many of the source's records had that fate, for that reason.",
    }
    return Table("Repaired and dropped", header, rows, note, buffer.provenance.simulated, key if rows else {})


def origin(buffer: Buffer) -> Table:
    """Tabulate where a buffer came from: its dataset, licence, game and checksums."""
    provenance = buffer.provenance
    rows = [
        ["dataset", provenance.dataset],
        ["source", provenance.source],
        ["credit", provenance.credit],
        ["licence", provenance.licence],
        ["game", str(buffer.game)],
        ["observer", buffer.observer.id()],
        *([[f"SHA-256 of {buffer.path.name}", sha256(buffer.path)]] if buffer.path else []),
        *([f"SHA-256 of {name}", checksum] for name, checksum in provenance.checksums.items()),
    ]
    key = {
        "observer": "The version of what an agent sees of the game.",
        "SHA-256": "A file's checksum, which tells whether another copy is the same.",
    }
    return Table("Data", ["what", "value"], rows, simulated=provenance.simulated, key=key)
