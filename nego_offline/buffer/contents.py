"""The `Buffer` class: recorded games, with their summary and their views as DataFrames."""

import io
import pkgutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from ..core.game import Array
from ..core.language import Reader
from ..core.observer import Observer
from ..core.presenter import Presenter
from ..core.registry import presenter_of
from ..core.scenarios import Scenarios
from ..display import Table
from ..errors import DAMAGE, NegoError
from .split import Split

if TYPE_CHECKING:
    from d3rlpy.dataset import ReplayBuffer
    from pandas import DataFrame

_COUNTS = "dialogues", "episodes", "transitions"
_MEANS = {"agreement": "agreement", "points_per_deal": "points a deal", "length": "length"}


@dataclass(frozen=True)
class Provenance:
    """Where a buffer's data came from, and what building did to it."""

    dataset: str
    source: str  # of the dialogues that it was built from: "human", "logs" or "simulated"
    credit: str
    licence: str
    checksums: dict[str, str]
    notes: list[str]
    report: dict[str, dict[str, Any]]  # by split: what was kept, repaired and dropped
    dropped_ids: dict[str, list[str]]  # by reason: the dialogues dropped from a user's logs
    repaired_ids: dict[str, list[str]] = field(default_factory=dict)  # and those whose rows were repaired
    redacted: bool = False

    @property
    def simulated(self) -> bool:
        return self.source == "simulated"


CURRENT_WEIGHTS = "nego_offline.logs.training:current_weights"  # a later layer's, which is seldom needed


@dataclass(frozen=True)
class Buffer:
    """A dataset of recorded games, in splits such as "train" and "validation".

    The moves are the truth. The observations are `observer`'s, and can be derived again.
    """

    observer: Observer
    splits: dict[str, Split] = field(repr=False)
    provenance: Provenance = field(repr=False)
    path: Path | None = None  # where it was read or written
    forfeits: Mapping[str, Mapping[str, int]] = field(default_factory=dict, repr=False)  # in `collect`
    reader_weights: dict[str, Array] | None = field(default=None, repr=False)  # as they are stored

    @cached_property
    def reader(self) -> Reader | None:
        """The reader of its messages, in a spoken game. An older release's is trained again, in memory."""
        language = self.game.spec.language
        return language and language.reader_with(pkgutil.resolve_name(CURRENT_WEIGHTS)(self))

    @property
    def game(self) -> Any:
        """The game that was played."""
        return self.observer.game

    def observed_by(self, observer: type[Observer] | str) -> "Buffer":
        """The buffer with another observer's observations, derived in memory. Its file stays as it is."""
        if (other := self.game.spec.observer(self.game, observer)).id() == self.observer.id():
            return self
        splits = {name: split.observed_by(other) for name, split in self.splits.items()}
        return replace(self, observer=other, splits=splits)

    def filter(self, keep: "str | ArrayLike | Callable[[DataFrame], Any]", split: str = "train") -> "Buffer":
        """A new buffer with some of a split's episodes, which can be trained on. Other splits stay whole.

        `keep` is a query on `episodes()` such as `"payoff > 0.7"`, a mask over its rows, or a function from
        it to such a mask.
        """
        episodes = self.episodes(split)
        try:
            if isinstance(keep, str):
                mask = np.asarray(episodes.eval(keep, level=1))  # so that @name is the caller's variable
            else:
                mask = np.asarray(keep(episodes) if callable(keep) else keep)
        except (NameError, SyntaxError, *DAMAGE) as error:
            raise NegoError(f"The filter failed: {error}. The columns are: {list(episodes)}.") from error
        if mask.dtype != bool or mask.shape != (len(episodes),):
            raise NegoError(f"A filter must give True or False for each of the {len(episodes):,} episodes.")
        if not mask.any():
            raise NegoError(f"The filter keeps no {split} episode.")
        notes = [*self.provenance.notes, f"Filtered to {mask.sum():,} of {len(mask):,} {split} episodes."]
        splits = self.splits | {split: self.splits[split].select(mask)}
        return replace(self, splits=splits, provenance=replace(self.provenance, notes=notes), path=None)

    def split(self, name: str) -> Split:
        """The split of this name, with its arrays."""
        if name not in self.splits:
            raise NegoError(
                f"{self.path or 'The buffer'} has no {name} split, only: {', '.join(self.splits)}. "
                "Build it from a folder that holds that split."
            )
        return self.splits[name]

    def part(self, titles: Sequence[str]) -> "Buffer":
        """The buffer's games on these domains, whatever the letter case. A split without any is left out."""
        known = dict.fromkeys(self.split("train").dialogues["title"])
        if not self.game.spec.read_domains:
            raise NegoError(f"{self.path} holds the {self.game.name} game, which has no domains.")
        wanted = {title.casefold() for title in titles}
        if not (chosen := [title for title in known if title.casefold() in wanted]):
            asked, domains = ", ".join(titles), ", ".join(known)
            raise NegoError(f"{self.path} has no games on {asked}, and its domains are: {domains}.")
        kept = {name: np.isin(split.by_episode("title"), chosen) for name, split in self.splits.items()}
        splits = {name: self.splits[name].select(rows) for name, rows in kept.items() if rows.any()}
        return replace(self, splits=splits)

    def scenarios(self, split: str) -> Scenarios:
        """A split's scenarios, one for each dialogue."""
        dialogues = self.split(split).dialogues
        titles = set(dialogues["title"]) - {""}
        name = titles.pop() if len(titles) == 1 and self.game.spec.read_domains else self.provenance.dataset
        return Scenarios(name, np.asarray(dialogues["title"]), np.asarray(dialogues["scenario"]))

    def episodes(self, split: str = "train") -> "DataFrame":
        """One row for each side of each dialogue, with that side's brief and how the dialogue ended."""
        data, presenter = self.split(split), presenter_of(self.game)
        rows, seat = np.arange(len(data.episodes["seat"])), data.episodes["seat"]
        shared = ("source", "opponent", "origin", "outcome", "agreed", "pareto_optimal", "length")
        stored = {name: name for name in shared} | dict(presenter.episode_columns)
        outcomes = {
            "episode": rows,
            **data.episodes,
            **{name: data.by_episode(column) for name, column in stored.items()},
            "steps": np.diff(data.bounds),
            "payoff": data.by_episode("payoffs")[rows, seat],
            "partner_payoff": data.by_episode("payoffs")[rows, 1 - seat],
        }
        briefs = presenter.brief_table(
            data.by_episode("scenario"), np.asarray(seat), data.by_episode("title")
        )
        briefs = {f"{name}_in_brief" if name in outcomes else name: each for name, each in briefs.items()}
        return _frame(**outcomes | briefs)

    def transitions(self, split: str = "train") -> "DataFrame":
        """One row for each decision, with its offer in words and a column for each feature."""
        data, presenter = self.split(split), presenter_of(self.game)
        table, episode, made = data.transitions, data.episode_numbers, data.recorded_moves()
        worth = presenter.offer_payoffs(*made)[np.arange(len(episode)), made[1]]
        presenters, places = self._presenters(data.by_episode("title")[episode])
        said = np.empty(len(episode), object)
        groups = np.split(places.argsort(), np.bincount(places).cumsum()[:-1])
        for own, rows in zip(presenters, groups, strict=True):
            said[rows] = own.moves(*(each[rows] for each in made))
        columns = {
            "episode": episode,
            "step": np.arange(len(episode)) - data.bounds[episode],
            "action": table["actions"],
            "move": np.array(self.game.action_names, object)[table["actions"]],
            "offer": np.where(np.isfinite(worth), said, ""),
            "offer_payoff": worth,
            "reward": table["rewards"],
            "terminal": table["terminals"],
        }
        features = dict(zip(self.observer.feature_names, table["observations"].T, strict=True))
        return _frame(**columns | features)

    def messages(self, split: str = "train") -> "DataFrame":
        """The transcripts, with the move that was read in each message, and its offer in words as `terms`."""
        messages, titles = self.split(split).messages, self.split(split).dialogues["title"]
        presenters, places = self._presenters(titles[messages["dialogue"]])
        offers = zip(places, messages["offer"], messages["price"], strict=True)
        terms = [presenters[place].terms(offer, price) for place, offer, price in offers]
        return _frame(**messages, terms=np.array(terms, object))

    def _presenters(self, titles: Array) -> tuple[list[Presenter], Array]:
        """A presenter for each set of names that these titles give, and each title's place among those."""
        games = {title: self.game.titled(title) for title in dict.fromkeys(titles)}
        distinct = {id(game): game for game in games.values()}
        numbers = {key: number for number, key in enumerate(distinct)}
        places = np.array([numbers[id(games[title])] for title in titles], int)
        return list(map(presenter_of, distinct.values())), places

    def to_d3rlpy(self, split: str = "train") -> "ReplayBuffer":
        """A split as d3rlpy's replay buffer, with the right number of actions."""
        import d3rlpy  # takes seconds, and prints a notice

        table = self.split(split).transitions
        with redirect_stdout(io.StringIO()):  # it logs the shapes that it finds
            return d3rlpy.dataset.MDPDataset(
                *(np.asarray(table[name]) for name in ("observations", "actions", "rewards", "terminals")),
                action_space=d3rlpy.ActionSpace.DISCRETE,
                action_size=len(self.game.action_names),
            )

    def summary(self) -> dict[str, Any]:
        """The buffer's provenance, game and counts by split, as `nego inspect --json` prints them."""
        return {
            "path": str(self.path),
            **asdict(self.provenance),
            "simulated": self.provenance.simulated,
            "game": self.game.describe(),
            "observer": self.observer.id(),
            "features": len(self.observer.feature_names),
            "actions": len(self.game.action_names),
            "splits": {name: self._summarise(split) for name, split in self.splits.items()},
        }

    def table(self) -> Table:
        """The summary as a table, which is how a notebook shows the buffer."""
        return splits_table(self.summary())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self.table()))

    def _summarise(self, split: Split) -> dict[str, Any]:
        dialogues, episode_sources = split.dialogues, split.by_episode("source")
        sources: dict[str, dict[str, Any]] = {}
        for source in dict.fromkeys(dialogues["source"]):
            rows, episodes = dialogues["source"] == source, episode_sources == source
            deals = rows & dialogues["agreed"]
            per_deal = float(dialogues["payoffs"][deals].mean()) * self.game.points if deals.any() else None
            sources[source] = {
                "dialogues": int(rows.sum()),
                "episodes": int(episodes.sum()),
                "transitions": int(np.diff(split.bounds)[episodes].sum()),
                "agreement": float(deals.sum() / rows.sum()),
                "points_per_deal": per_deal,
                "length": float(dialogues["length"][rows].mean()),
            }
        totals = {key: sum(figures[key] for figures in sources.values()) for key in _COUNTS}
        return {**totals, "sources": sources}


def splits_table(summary: Mapping[str, Any]) -> Table:
    """A buffer's summary as a table, with a row for each split and source."""
    game, rows = summary["game"], []
    for split, contents in summary["splits"].items():
        for source, figures in contents["sources"].items():
            means = ("-" if figures[name] is None else f"{figures[name]:.2f}" for name in _MEANS)
            rows.append([split, source, *(f"{figures[name]:,}" for name in _COUNTS), *means])
    rules = (
        f"The {game['name']} game, {game['deadline']} turns: {summary['features']} features, "
        f"{summary['actions']} actions. Splits found: {', '.join(summary['splits'])}."
    )
    title = f"{summary['dataset']}, {summary['credit']}, {summary['licence']}"
    header = ["split", "source", *_COUNTS, *_MEANS.values()]
    return Table(title, header, rows, "\n".join([rules, *summary["notes"]]), summary["simulated"])


def _frame(**columns: Any) -> "DataFrame":
    import pandas  # training never needs it

    return pandas.DataFrame({name: np.asarray(column) for name, column in columns.items()})
