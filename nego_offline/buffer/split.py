"""One split of a buffer: four tables, made by replaying moves through the game."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ..core.corpus import NOBODY
from ..core.game import NO_MOVE, Array, keep_freed_memory, stack_scenarios
from ..core.observer import Observer

Table = dict[str, Array]

SELF_PLAY = "self-play"
# The stored name of the column for an offer or a deal that is a number. Any other is NaN there.
AMOUNT = "price"
CONTEXT = "context"  # a column of the dialogues, in a game with `context_names` alone
MESSAGE_COLUMNS = {
    "dialogue": int,
    "speaker": int,
    "text": object,
    "act": object,
    "intent": object,
    "offer": int,
    AMOUNT: float,
}
MOST_PARTNERS = 20_000  # sides that are replayed, to learn how the partners behave
_CHUNK = 4096  # games replayed at once, which bounds the memory that observing takes


@dataclass(frozen=True)
class Split:
    """The four tables of one split. docs/buffer-format.md lists their columns."""

    transitions: Table
    episodes: Table
    dialogues: Table
    messages: Table

    @cached_property
    def bounds(self) -> Array:
        """Where episodes start: episode e is transitions bounds[e] to bounds[e + 1]."""
        return np.r_[0, np.flatnonzero(self.transitions["episode_terminals"]) + 1]

    def by_episode(self, dialogue_column: str) -> Array:
        """A column of the dialogues, with a row for each episode."""
        return np.asarray(self.dialogues[dialogue_column])[np.asarray(self.episodes["dialogue"])]

    @property
    def episode_numbers(self) -> Array:
        """Each transition's episode."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    def recorded_moves(self) -> tuple[Array, Array, Array]:
        """Each transition's scenario, its seat, and its move as the game recorded it."""
        episode = self.episode_numbers
        dialogue, seats = self.episodes["dialogue"][episode], self.episodes["seat"][episode]
        turn = seats + 2 * (np.arange(len(episode)) - self.bounds[episode])
        return self.dialogues["scenario"][dialogue], seats, self.dialogues["moves"][dialogue, turn]

    def observed_by(self, observer: Observer) -> "Split":
        """The split with its observations derived again from its moves."""
        wanted, parts = 2 * self.episodes["dialogue"] + self.episodes["seat"], []
        for played in _replays(
            observer, *(self.dialogues[name] for name in ("scenario", "moves", "remarks"))
        ):
            sides = 2 * played["dialogue"] + played["seat"]
            order = np.argsort(sides, kind="stable")
            parts.append(played["observations"][order[np.isin(sides[order], wanted)]])
        return replace(self, transitions=self.transitions | {"observations": np.concatenate(parts)})

    @cached_property
    def logged_episodes(self) -> Array:
        """The numbers of the episodes that are not from self-play."""
        return np.flatnonzero((self.dialogues["source"] != SELF_PLAY)[self.episodes["dialogue"]])

    @property
    def is_one_sided(self) -> bool:
        """Whether most of its logged dialogues have the episode of only one side."""
        dialogues = self.episodes["dialogue"][self.logged_episodes]
        return len(dialogues) < 1.5 * int(np.count_nonzero(np.bincount(dialogues)))

    def other_sides(self, episodes: Array | None = None) -> tuple[Array, Array, Array, Array]:
        """The scenarios, moves, remarks and partners' seats of some episodes, by default of the logged ones.

        Of many it takes a sample.
        """
        episodes = thinned(self.logged_episodes if episodes is None else episodes, MOST_PARTNERS)
        rows, seats = self.episodes["dialogue"][episodes], 1 - self.episodes["seat"][episodes]
        scenarios, moves, remarks = (self.dialogues[name][rows] for name in ("scenario", "moves", "remarks"))
        return scenarios, moves, remarks, seats

    def partners(self, observer: Observer, episodes: Array | None = None) -> "Split":
        """The `other_sides`, as transitions."""
        scenarios, moves, remarks, seats = self.other_sides(episodes)
        return record(observer, scenarios, moves, source="logs", seats=seats, remarks=remarks)

    def select(self, episodes: Array) -> "Split":
        """The episodes where the mask is true, with their dialogues numbered anew."""
        kept = np.bincount(self.episodes["dialogue"][episodes], minlength=len(self.dialogues["moves"])) > 0
        numbers = kept.cumsum() - 1

        def rows_of(table: Table, rows: Array) -> Table:
            renumbered = {"dialogue": numbers[table["dialogue"]]} if "dialogue" in table else {}
            return {name: column[rows] for name, column in (table | renumbered).items()}

        return Split(
            rows_of(self.transitions, np.repeat(episodes, np.diff(self.bounds))),
            rows_of(self.episodes, episodes),
            rows_of(self.dialogues, kept),
            rows_of(self.messages, kept[self.messages["dialogue"]]),
        )


def record(
    observer: Observer,
    scenarios: Array,
    moves: Array,
    *,
    source: str,
    seats: Array | None = None,
    agreed: Array | None = None,
    payoffs: Array | None = None,
    labels: Table | None = None,
    messages: Table | None = None,
    remarks: Array | None = None,
) -> Split:
    """Replay `moves` into transitions. People's dialogues and self-play both come through here.

    `seats` keeps one side of each game, or with NOBODY both. `agreed` is the recorded outcome: where it says
    no deal, each side earns that, whatever the moves say. `payoffs` are the recorded deals', where the moves
    only come near. `labels` sets the columns origin, opponent, outcome, title, AMOUNT, inferred, limits and
    CONTEXT.     `remarks` holds what was said beside each move, in the code that the game hears.
    """
    game, games = observer.game, len(scenarios)
    remarks = np.zeros(moves.shape, np.int16) if remarks is None else remarks
    played = stack(list(_replays(observer, scenarios, moves, remarks, seats)))
    end = game.replay(scenarios, moves[:, (moves != NO_MOVE).any(axis=0)])
    paid = np.ones(games, bool) if agreed is None else agreed
    payoffs = np.where(paid[:, None], game.payoffs(end) if payoffs is None else payoffs, game.no_deal_payoff)
    deals = game.agreed(end) & paid
    optimal = np.zeros(games, bool)
    for rows in filter(len, (rows[deals[rows]] for rows in _chunks(games))):
        optimal[rows] = game.pareto_optimal(end.take(rows))

    order = np.lexsort((played["seat"], played["dialogue"]))  # stable, so turns stay in order
    dialogue, seat, earned = (played[name][order] for name in ("dialogue", "seat", "earned"))
    last = np.diff(2 * dialogue + seat, append=-1) != 0
    first = np.roll(last, 1)
    rewards = np.where(last, payoffs[dialogue, seat], np.roll(earned, -1)) - np.where(first, 0, earned)
    return Split(
        transitions={
            **{name: played[name][order] for name in ("observations", "actions", "action_masks")},
            "rewards": rewards.astype(np.float32),
            "terminals": last,
            "timeouts": np.zeros_like(last),  # d3rlpy would drop a timed-out episode's last reward
            "episode_terminals": last,
        },
        episodes={"dialogue": dialogue[last], "seat": seat[last]},
        dialogues={
            "scenario": scenarios,
            "moves": moves,
            "remarks": remarks,
            "length": end.turn,
            "payoffs": payoffs.astype(np.float32),
            "agreed": deals,
            "pareto_optimal": optimal,
            "source": np.full(games, source, object),
            **{name: np.full(games, "", object) for name in ("origin", "opponent", "title")},
            "outcome": np.array(["no agreement", "deal"], object)[deals.astype(int)],
            AMOUNT: np.full(games, np.nan),
            "inferred": np.full(games, NOBODY, np.int8),
            "limits": np.full((games, 2), np.nan),
            **({CONTEXT: np.full((games, width), np.nan)} if (width := len(game.context_names)) else {}),
            **game.deal_columns(end),
            **(labels or {}),
        },
        messages=messages or {name: np.empty(0, kind) for name, kind in MESSAGE_COLUMNS.items()},
    )


def thinned(column: Array, most: int) -> Array:
    """At most `most` rows of a column, evenly spaced."""
    return column[:: max(math.ceil(len(column) / most), 1)]


def _chunks(games: int) -> list[Array]:
    return np.split(np.arange(games), range(_CHUNK, games, _CHUNK))


def _replays(
    observer: Observer, scenarios: Array, moves: Array, remarks: Array, seats: Array | None = None
) -> Iterator[Table]:
    keep_freed_memory()
    return (
        _replay(observer, scenarios[rows], moves[rows], remarks[rows], rows, seats)
        for rows in _chunks(len(scenarios))
    )


def _replay(
    observer: Observer, scenarios: Array, moves: Array, remarks: Array, ids: Array, seats: Array | None
) -> Table:
    """The decisions of the games with these `ids`: of both sides, or of those in `seats`."""
    game, turns = observer.game, []
    state = game.init(scenarios)
    while len(ids):
        rows = np.arange(len(ids))
        made, masks = moves[rows, state.turn], game.legal(state)
        actions = game.as_actions(state, made)
        if (actions < 0).any() or not masks[rows, actions].all():
            raise RuntimeError("A recorded game is unfinished or holds an illegal move.")
        earned = game.payoffs(state)[rows, state.seat]
        decisions = {"actions": actions.astype(np.int32), "action_masks": masks, "earned": earned}
        decisions |= {"dialogue": ids, "seat": state.seat}
        kept = rows if seats is None else np.flatnonzero(seats[ids] != 1 - state.seat)
        observations = observer.observe_rows(state, kept)
        turns.append({"observations": observations, **{name: each[kept] for name, each in decisions.items()}})
        said = remarks[rows, state.turn]
        state = game.step(game.hear(state, said) if said.any() else state, made)
        live = ~state.done
        state, moves, remarks, ids = state.take(live), moves[live], remarks[live], ids[live]
    return stack(turns)


def stack(tables: Sequence[Table]) -> Table:
    columns = {name: [table[name] for table in tables] for name in tables[0]}
    return {
        name: stack_scenarios(parts) if name == "scenario" else np.concatenate(parts)
        for name, parts in columns.items()
    }


def first_dialogues(splits: Sequence[Split]) -> Array:
    """The number of each split's first dialogue, once they lie end to end."""
    return np.cumsum([0, *(len(split.dialogues["moves"]) for split in splits[:-1])])


def join(splits: Sequence[Split]) -> Split:
    """The splits end to end, with their dialogues numbered anew."""
    offsets = first_dialogues(splits)

    def renumbered(tables: list[Table]) -> Table:
        return stack([t | {"dialogue": t["dialogue"] + n} for t, n in zip(tables, offsets, strict=True)])

    return Split(
        transitions=stack([split.transitions for split in splits]),
        episodes=renumbered([split.episodes for split in splits]),
        dialogues=stack([split.dialogues for split in splits]),
        messages=renumbered([split.messages for split in splits]),
    )
