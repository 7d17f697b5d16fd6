"""A buffer, and its views as tables."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from ..display import Table
from ..errors import NegoError
from ..games import describe_game
from ..games.base import Game
from ..games.multi_issue.game import MultiIssueGame
from ..games.price import PriceGame
from ..games.scenarios import Scenarios
from .split import Split
from .summary import splits_table

if TYPE_CHECKING:
    from d3rlpy.dataset import ReplayBuffer
    from pandas import DataFrame


@dataclass(frozen=True)
class Provenance:
    dataset: str
    source: str  # of the dialogues that it was built from: "human", "logs" or "simulated"
    credit: str
    licence: str
    checksums: dict[str, str]
    notes: list[str]
    report: dict[str, dict[str, Any]]  # by split: what was kept, repaired and dropped
    dropped_ids: dict[str, list[str]]  # by reason: the dialogues dropped from a user's logs

    @property
    def simulated(self) -> bool:
        return self.source == "simulated"


@dataclass(frozen=True)
class Buffer:
    game: Game
    splits: dict[str, Split] = field(repr=False)
    provenance: Provenance = field(repr=False)
    path: Path | None = None  # where it was read or written

    def split(self, name: str) -> Split:
        if name not in self.splits:
            raise NegoError(
                f"{self.path or 'The buffer'} has no {name} split, only: {', '.join(self.splits)}. "
                "Build it from a folder that holds that split."
            )
        return self.splits[name]

    def part(self, titles: Sequence[str]) -> "Buffer":
        """Only the games on these domains, whatever the letter case. A split without any is left out."""
        known = dict.fromkeys(self.split("train").dialogues["title"])
        if not isinstance(self.game, MultiIssueGame):
            raise NegoError(f"{self.path} holds the {self.game.name} game, which has no domains.")
        wanted = {title.casefold() for title in titles}
        if not (chosen := [title for title in known if title.casefold() in wanted]):
            raise NegoError(
                f"{self.path} has no games on {', '.join(titles)}, and its domains are: {', '.join(known)}."
            )
        kept = {name: np.isin(split.dialogues["title"], chosen) for name, split in self.splits.items()}
        return replace(
            self, splits={name: self.splits[name].select(rows) for name, rows in kept.items() if rows.any()}
        )

    def scenarios(self, split: str) -> Scenarios:
        """One for each dialogue."""
        dialogues = self.split(split).dialogues
        titles = set(dialogues["title"]) - {""}
        name = titles.pop() if len(titles) == 1 else self.provenance.dataset
        return Scenarios(name, np.asarray(dialogues["title"]), np.asarray(dialogues["scenario"]))

    def episodes(self, split: str = "train") -> "DataFrame":
        """One row for each side of each dialogue."""
        data = self.split(split)
        rows, seat = np.arange(len(data.episodes["seat"])), data.episodes["seat"]
        shared = ("source", "opponent", "origin", "outcome", "agreed", "pareto_optimal", "length")
        return _frame(
            episode=rows,
            **data.episodes,
            **{name: data.by_episode(name) for name in shared},
            **{
                name: data.by_episode(name) for name in ("title", "price") if isinstance(self.game, PriceGame)
            },
            **({"domain": data.by_episode("title")} if isinstance(self.game, MultiIssueGame) else {}),
            steps=np.diff(data.bounds),
            payoff=data.by_episode("payoffs")[rows, seat],
            partner_payoff=data.by_episode("payoffs")[rows, 1 - seat],
        )

    def transitions(self, split: str = "train") -> "DataFrame":
        """One row for each decision, with a column for each feature of its observation."""
        data = self.split(split)
        table = data.transitions
        episode = np.repeat(np.arange(len(data.bounds) - 1), np.diff(data.bounds))
        return _frame(
            episode=episode,
            step=np.arange(len(episode)) - data.bounds[episode],
            action=table["actions"],
            move=np.array(self.game.action_names, object)[table["actions"]],
            reward=table["rewards"],
            terminal=table["terminals"],
            **dict(zip(self.game.feature_names, table["observations"].T, strict=True)),
        )

    def messages(self, split: str = "train") -> "DataFrame":
        """The transcripts, with what the parser read in each message."""
        return _frame(**self.split(split).messages)

    def to_d3rlpy(self, split: str = "train") -> "ReplayBuffer":
        import d3rlpy  # takes seconds, and prints a notice

        table = self.split(split).transitions
        return d3rlpy.dataset.MDPDataset(
            *(np.asarray(table[name]) for name in ("observations", "actions", "rewards", "terminals")),
            action_space=d3rlpy.ActionSpace.DISCRETE,
            action_size=len(self.game.action_names),
        )

    def summary(self) -> dict[str, Any]:
        return {
            "path": str(self.path),
            **asdict(self.provenance),
            "simulated": self.provenance.simulated,
            "game": describe_game(self.game),
            "features": len(self.game.feature_names),
            "actions": len(self.game.action_names),
            "splits": {name: self._summarise(split) for name, split in self.splits.items()},
        }

    def table(self) -> Table:
        """The summary, as a notebook shows it."""
        return splits_table(self.summary())

    def _repr_html_(self) -> str:
        return self.table()._repr_html_()

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        printer.text(repr(self.table()))

    def _summarise(self, split: Split) -> dict[str, Any]:
        dialogues = split.dialogues
        episode_sources = split.by_episode("source")
        sources = {}
        for source in dict.fromkeys(dialogues["source"]):
            rows, episodes = dialogues["source"] == source, episode_sources == source
            deals = rows & dialogues["agreed"]
            sources[source] = {
                "dialogues": int(rows.sum()),
                "episodes": int(episodes.sum()),
                "transitions": int(np.diff(split.bounds)[episodes].sum()),
                "agreement": float(deals.sum() / rows.sum()),
                "points_per_deal": float(dialogues["payoffs"][deals].mean()) * self.game.points
                if deals.any()
                else None,
                "length": float(dialogues["length"][rows].mean()),
            }
        totals = {
            key: sum(s[key] or 0 for s in sources.values())
            for key in ("dialogues", "episodes", "transitions")
        }
        return {**totals, "sources": sources}


def _frame(**columns: Any) -> "DataFrame":
    import pandas  # training never needs it

    return pandas.DataFrame({name: np.asarray(column) for name, column in columns.items()})
