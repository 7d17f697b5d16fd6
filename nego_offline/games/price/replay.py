"""Plays a shop's listings again, buyer by buyer, until each is sold out or has had its last buyer."""

from typing import Any

import numpy as np

from ...buffer.split import CONTEXT, Table
from ...core.game import Array
from ...evaluation.replay import Play, Replay
from .demand import LAST, SWEEPS, UNKNOWN, Runs
from .game import LISTING, STATED
from .schema import terms_of
from .shop import HISTORY

NEIGHBOURS = 12  # dialogues with a similar context, from one of which a missing next buyer is borrowed


class SaleReplay(Replay):
    def __init__(self, game: Any, logged: Table) -> None:
        super().__init__(game, logged)
        self._runs, shop = None, game.shop
        if shop and shop.has_stock:
            self._runs = runs = Runs.of(logged[CONTEXT][:, -len(HISTORY) :], logged["agreed"])
            self.kind, self.groups, self._lenders = "listing", runs.run, self._neighbours(runs)
            self.assumes.append("a unit that is left over earns nothing")
            self.assumes.append("a listing that sold out would have had more buyers, as others like it had")
        elif game.side == "seller":
            self.assumes.append("the stock is endless, since the logs do not show each listing's stock")
        if game.for_profit and np.isnan(logged["limits"][np.arange(len(self.groups)), logged["seat"]]).any():
            self.assumes.append(f"a sale without a minimum costs {game.usual_cost:.0%} of its listing price")
        firsts = np.unique(self.groups, return_index=True)[1]
        for at, column in reversed(list(enumerate(shop.columns if shop else ()))):
            if column.categories:
                places = np.nan_to_num(logged[CONTEXT][firsts, at], nan=-1).astype(int)
                self.categories = np.array([*column.categories, "(others)"], object)[places]

    def _neighbours(self, runs: Runs) -> Array:
        """[dialogues, NEIGHBOURS]: similar dialogues for which the logs show if a next buyer came."""
        from sklearn.neighbors import NearestNeighbors

        terms, known = terms_of(self.game.shop.columns, self.logged[CONTEXT]), runs.telling
        terms += np.random.default_rng(0).normal(0, 1e-3, terms.shape)  # or ties would all go one way
        search = NearestNeighbors(n_neighbors=min(NEIGHBOURS, len(known))).fit(terms[known])
        return known[search.kneighbors(terms, return_distance=False)]

    def totals(self, play: Play, chosen: Array, rng: np.random.Generator) -> Array:
        if (runs := self._runs) is None:
            return super().totals(play, chosen, rng)
        firsts = runs.order[np.unique(runs.run[runs.order], return_index=True)[1]]
        listings, totals = np.flatnonzero(chosen), np.zeros((2, len(chosen)))
        buyers = own = firsts[listings]
        stock, prices = runs.stock[own], self.logged["scenario"][:, LISTING]
        for _ in range(SWEEPS + np.bincount(runs.run).max()):
            # A borrowed buyer keeps its opening and context, and faces this listing's price and cost.
            own = np.where(runs.run[buyers] == listings, buyers, own)
            sold, earned = play(self._sales(buyers, own, stock))
            totals[:, listings] += sold, earned * prices[own] / prices[buyers]
            lenders = self._lenders[buyers, rng.integers(self._lenders.shape[1], size=len(buyers))]
            is_over = (buyers == own) & runs.is_cut_off[own] & (runs.following[own] < 0)
            borrows = (runs.following[buyers] == UNKNOWN) | (runs.is_cut_off[buyers] & (buyers != own))
            buyers = runs.following[np.where(borrows, lenders, buyers)]
            stock = stock - sold
            goes_on = (buyers != LAST) & ~is_over & (stock > 0)
            if not goes_on.any():
                break
            listings, buyers, own, stock = (each[goes_on] for each in (listings, buyers, own, stock))
        return totals

    def _sales(self, buyers: Array, own: Array, stock: Array) -> Table:
        sales = {name: column[buyers] for name, column in self.logged.items()}
        seats, rows = self.logged["seat"], np.arange(len(own))
        sales["scenario"][:, STATED:] = self.game.shop.outlook(sales[CONTEXT], stock)
        sales["limits"][rows, seats[buyers]] = self.logged["limits"][own, seats[own]]
        return sales
