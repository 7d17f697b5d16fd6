"""The columns of a division in users' logs, and the partner's values where they lack them."""

import math
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np

from ...core.bargaining import Act
from ...core.corpus import NOBODY, Dialogue, Facts, Layout, Setup, Unusable, shared_fact
from ...core.game import PADDING, Array
from ...errors import NegoError
from . import belief
from .game import MOST_KINDS, NAMES_APART, POINTS, DivisionGame, Share, slot_names, value_spreads
from .observer import PlainObserver

MOST_NAMES = 500  # of items, in all the dialogues
MOST_LOGGED_SPLITS = 4096  # a buffer stores a mask of them all with each move
UNLIKE_US = 0.2  # the prior's weight on spreads of values that the known sides never have
_CHUNK = 1024  # dialogues
_PER_ITEM = ("count", "value", "got")


class DivisionLayout(Layout):
    """A dialogue's items are those with a count. Until `assemble`, the others are PADDING."""

    needs = "count_<item>, value_<item> and got_<item> for a division"

    def __init__(self, items: Sequence[str]) -> None:
        self._items = tuple(items)
        self._counts, self.private, self.deal_columns, self.offer_columns = (
            [f"{kind}_{item}" for item in items] for kind in (*_PER_ITEM, "offer")
        )
        self.required = [*self._counts, *self.private]
        self.columns = [*self.required, *self.deal_columns]

    @classmethod
    def find(cls, columns: Sequence[str]) -> Self | None:
        named = (name.partition("_") for name in columns)
        items = list(dict.fromkeys(item for kind, _, item in named if kind in _PER_ITEM and item))
        return cls(items) if items else None

    def check(self, source: str) -> None:
        if not 2 <= len(self._items) <= MOST_NAMES:
            limits = f"a dialogue takes two to eight, and all together {MOST_NAMES}"
            raise NegoError(f"{source} has {len(self._items):,} kinds of item, but {limits}.")
        if wordless := [item for item in self._items if not re.search(r"[^\W\d_]", item)]:
            raise NegoError(
                f"{source}: the item {wordless[0]!r} needs a name with letters, as messages have."
            )

    def value(self, column: str, cell: str, read_number: Callable[[str], float]) -> float:
        if not (number := read_number(cell)).is_integer() and column.startswith(("count", "got")):
            raise ValueError("is not a whole number")
        return number

    def read(self, sides: Sequence[Facts]) -> Setup:
        counts = [shared_fact(sides, column) for column in self._counts]
        values: list[list[Any]] = [[side.get(column) for column in self.private] for side in sides]
        unknown = next((seat for seat, own in enumerate(values) if set(own) == {None}), NOBODY)
        if unknown != NOBODY:
            values[unknown] = values[1 - unknown]
        items = list(zip(counts, *values, strict=True))
        if any(None in item and (item[0] or (item[0] is None and any(item))) for item in items):
            raise Unusable("a count or a value is missing")
        present = np.array([None not in item for item in items])
        if not 2 <= present.sum() <= len(items) or sum(map(bool, counts)) > MOST_KINDS:
            raise Unusable("it has under two kinds of item, or over eight")
        scenario = np.array([(PADDING,) * 3 if None in item else item for item in items]).T
        if scenario[:, present].min() < 0 or scenario.max() > 1e30:
            raise Unusable("a count or a value is negative, or beyond any real one")
        scenario = scenario.astype(np.float32)
        if not (scenario[1:, present] @ scenario[0, present]).all():
            raise Unusable("nothing is worth anything to one side")

        table = self._share(scenario[0], scenario)
        shares = [[side.get(column) for column in self.deal_columns] for side in sides]
        if all(got is None for share in shares for got in share):
            return Setup(scenario, None, unknown, terms=table)
        got, pool = np.array([[each or 0 for each in share] for share in shares]), scenario[0].clip(min=0)
        if unknown != NOBODY and set(shares[unknown]) == {None}:
            got[unknown] = pool - got[1 - unknown]
        if got.min() < 0 or (got.sum(axis=0) != pool).any():
            raise Unusable("the shares do not add up to the counts")
        return Setup(scenario, self._share(got[0], scenario), unknown, terms=table)

    def offer(self, cells: Facts, counts: Share, before: Share | None) -> Share:
        kept = zip(self._items, (cells[column] or 0 for column in self.offer_columns), strict=True)
        return {item: n if n % 1 else int(n) for item, n in kept if n or item in counts}

    def fault(self, offer: Share, counts: Share) -> str:
        if all(0 <= kept <= counts.get(item, 0) and not kept % 1 for item, kept in offer.items()):
            return ""
        return "an offer keeps more than is on the table, less than none, or a part of an item"

    def _share(self, kept: Array, scenario: Array) -> Share:
        return {self._items[at]: int(kept[at]) for at in self._listed(scenario)}

    def _listed(self, scenario: Array) -> Array:
        """Return the indices of a dialogue's items. In a file of many items, a count of 0 means absent."""
        return np.flatnonzero(scenario[0] >= (len(self._items) > MOST_KINDS))

    def _game(self, scenarios: Array) -> DivisionGame:
        values = scenarios[:, 1:]
        ten_points = (values % 1 == 0).all() and ((values * scenarios[:, :1]).sum(axis=2) == POINTS).all()
        most = tuple(int(count) for count in scenarios[:, 0].max(axis=0).clip(min=1))
        return DivisionGame(items=slot_names(len(most)), max_counts=most, ten_points=bool(ten_points))

    def assemble(self, dialogues: list[Dialogue]) -> tuple[DivisionGame, list[Dialogue]]:
        """Return the game for the file's items. If dialogues have different items, each gets slots."""
        listed = [self._listed(dialogue.scenario) for dialogue in dialogues]
        if not (named := all(len(places) == len(self._items) for places in listed)):
            slots = max(2, *map(len, listed))
            dialogues = [self._in_slots(*pair, slots) for pair in zip(dialogues, listed, strict=True)]
        scenarios = np.array([dialogue.scenario for dialogue in dialogues])
        for most, dialogue in zip(np.maximum.accumulate(scenarios[:, 0]).tolist(), dialogues, strict=True):
            if (splits := math.prod(max(int(count), 1) + 1 for count in most)) > MOST_LOGGED_SPLITS:
                limit = f"over the limit of {MOST_LOGGED_SPLITS:,}; count in larger units"
                raise NegoError(
                    f"{dialogue.origin}: the counts so far make {splits:,} possible splits, {limit}."
                )
        game = self._game(scenarios)
        return replace(game, items=self._items) if named else game, dialogues

    def _in_slots(self, dialogue: Dialogue, places: Array, slots: int) -> Dialogue:
        """Move a dialogue's items into slots, the most numerous first, which keeps the game's splits few."""
        places = places[np.argsort(-dialogue.scenario[0, places], kind="stable")]
        scenario = np.pad(dialogue.scenario[:, places], ((0, 0), (0, slots - len(places))))
        return replace(dialogue, scenario=scenario, title=NAMES_APART.join(self._items[at] for at in places))

    def infer(self, game: Any, logged: Mapping[str, Array], rng: np.random.Generator) -> Array:
        """Draw each partner's values from the belief that the known side would hold at the end."""
        scenarios, seats = logged["scenario"].copy(), logged["inferred"]
        rows, counts = np.arange(len(seats)), scenarios[:, 0]
        worths = counts * scenarios[rows, 2 - seats]
        totals = worths.sum(axis=1, keepdims=True)
        habits = 0 if game.ten_points else _log_habits(worths / totals)
        for part in np.split(rows, range(_CHUNK, len(rows), _CHUNK)):
            log_weight = habits + _log_posterior(game, {name: each[part] for name, each in logged.items()})
            drawn = (log_weight + rng.gumbel(size=log_weight.shape)).argmax(axis=1)
            worths[part] = value_spreads(counts.shape[1])[drawn] * totals[part] / POINTS
        scenarios[rows, 1 + seats] = worths / np.maximum(counts, 1)
        return scenarios


def _log_posterior(game: DivisionGame, logged: Mapping[str, Array]) -> Array:
    """[games, spreads]: the log posterior, given what the partner asked for, refused, accepted and said."""
    state, partner = game.init(logged["scenario"]), logged["inferred"].astype(int)
    for moves, remarks in zip(logged["moves"].T, logged["remarks"].T, strict=True):
        state = game.step(game.hear(state, remarks), moves)  # type: ignore[assignment]
    took = state.agreed & (state.proposer != partner)
    as_owner = replace(state, turn=game.deadline // 2 * 2 - 1 - partner)
    counts, shares, (theirs, asked), (own, given) = PlainObserver(game).facts(as_owner)
    open_to_them = (own.offers != state.offer[:, None]) | (state.proposer == partner)[:, None]
    left = (theirs.last_act == Act.QUIT)[:, None]
    prior = belief.log_prior(counts, shares, game.ten_points)
    log_weight = belief.after_offers(
        prior, counts, (asked, theirs.novel), (given, own.novel & (open_to_them | left))
    )
    said = belief.of_remarks(state.remarks[np.arange(len(partner)), partner])
    return log_weight + said + took[:, None] * belief.of_acceptance(own.last(given))


def _log_habits(shares: Array) -> Array:
    """[spreads]: a log prior that partners' values follow the known sides' patterns, in any item order."""
    patterns, pattern = np.unique(np.sort(belief.spread_shares(shares.shape[1])), return_inverse=True, axis=0)
    nearest = (np.square(patterns).sum(axis=1) - 2 * np.sort(shares) @ patterns.T).argmin(axis=1)
    like_us = np.bincount(nearest, minlength=len(patterns)) / len(shares) / np.bincount(pattern)
    return np.log((1 - UNLIKE_US) * like_us[pattern] + UNLIKE_US / len(pattern))
