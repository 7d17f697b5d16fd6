"""Fits a scorer's weights, to messages with known readings or to dialogues with known deals."""

from collections.abc import Container, Mapping, Sequence
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from ..core.game import Array
from .scorer import Candidates, HashIndex, Weights

NEGLIGIBLE = 0.01  # weights under it are left out


class Evidence(NamedTuple):
    """One message, and the correct outcomes of some choices. `silent` lists the moves that make no offer."""

    candidates: Candidates
    wanted: Mapping[Any, Container[Any]]
    silent: Container[Any] = ()


class Design:
    """Messages as sparse matrices: features to parts, and parts to the derivations of the wanted choices."""

    def __init__(self, messages: Sequence[Evidence]) -> None:
        from scipy.sparse import csr_array  # only training needs SciPy

        def rows_of(sizes: Array, columns: Array, width: int) -> Any:
            starts = np.r_[0, sizes.cumsum()].astype(columns.dtype)
            return csr_array((np.ones(len(columns), np.float32), columns, starts), (len(sizes), width))

        counts = accumulate((len(each.candidates.labels) for each in messages), initial=0)
        choices = [
            (number, first, each.candidates.choices[choice], wanted, each.silent)
            for number, (each, first) in enumerate(zip(messages, counts, strict=False))
            for choice, wanted in each.wanted.items()
        ]
        self.message = np.array([number for number, *_ in choices])  # of each choice
        sizes = np.array([len(own) for _, _, own, _, _ in choices])
        self.choice, self.firsts = np.arange(len(sizes)).repeat(sizes), sizes.cumsum() - sizes
        outcomes = [(out in wanted, out in silent) for _, _, own, wanted, silent in choices for out, _ in own]
        self.is_wanted, self.is_silent = np.array(outcomes).T
        lengths = np.array([len(parts) for _, _, own, _, _ in choices for _, parts in own])
        numbers = (first + n for _, first, own, _, _ in choices for _, each in own for n in each)
        parts, unpacked = np.fromiter(numbers, int), (each.candidates.unpacked() for each in messages)
        hashes, widths = map(np.concatenate, zip(*unpacked, strict=True))
        used = np.bincount(parts, minlength=len(widths)) > 0
        ordered = np.sort(hashes := hashes[used.repeat(widths)])  # with the index, faster than `np.unique`
        self.features = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
        self.by_part = rows_of(widths * used, HashIndex(self.features).places(hashes), len(self.features))
        self.by_derivation = rows_of(lengths, parts, len(widths))

    def chances(self, by_part: Array) -> tuple[Array, Array]:
        """From the parts' scores, return each derivation's chance and each choice's chance of being right."""
        scores = (self.by_derivation @ by_part).astype(float)
        odds = np.exp(scores - np.maximum.reduceat(scores, self.firsts)[self.choice])
        chances = odds / np.add.reduceat(odds, self.firsts)[self.choice]
        return chances, np.add.reduceat(chances * self.is_wanted, self.firsts) + 1e-30


def fit(
    examples: Sequence[Sequence[Evidence]], prior: Weights, stiffness: float, noise: float, steps: int = 60
) -> Weights:
    """Fit weights so that some message of each example has the wanted reading, and no offer follows it.

    Args:
        examples: Each is a dialogue, or a single message.
        prior: The weights to start from, and to stay near.
        stiffness: The weight of the squared distance from `prior`.
        noise: The chance that an example is wrong, as where a deal was never put into words.
        steps: The most iterations of L-BFGS.
    """
    from scipy.optimize import minimize

    design = Design(list(chain.from_iterable(examples)))
    by_part, choice, firsts = design.by_part, design.choice, design.firsts
    leads = np.r_[True, np.diff(design.message) > 0]  # whether a choice is its message's first
    sizes = np.array([len(example) for example in examples])
    present = np.arange(sizes.max()) < sizes[:, None]
    start = np.array([prior.get(feature, 0.0) for feature in design.features.tolist()])

    def loss(weights: Array) -> tuple[float, Array]:
        chances, wanted = design.chances(by_part @ weights.astype(np.float32))
        silent = np.add.reduceat(chances * design.is_silent, firsts) + 1e-30
        all_wanted = np.multiply.reduceat(wanted, np.flatnonzero(leads))
        log_likelihood, decides, follows = _posterior(all_wanted, silent[leads], present, noise)
        decides, follows = decides[design.message], follows[design.message] * leads
        counted = design.is_wanted * (decides / wanted)[choice]
        counted += design.is_silent * (follows / silent)[choice]
        by_score = (chances * ((decides + follows)[choice] - counted)).astype(np.float32)
        moved = weights - start
        gradient = by_part.T @ (design.by_derivation.T @ by_score) + stiffness * moved
        return stiffness / 2 * np.square(moved).sum() - log_likelihood, gradient

    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps, "maxcor": 5}).x
    weights = prior | dict(zip(design.features.tolist(), fitted.tolist(), strict=True))
    return {key: weight for key, weight in weights.items() if abs(weight) >= NEGLIGIBLE}


def _posterior(wanted: Array, silent: Array, present: Array, noise: float) -> tuple[float, Array, Array]:
    """Return the log-likelihood, and each message's chance of being the deciding one, or coming after it."""
    decides, quiet = np.zeros(present.shape), np.ones(present.shape)
    decides[present], quiet[present] = wanted, silent
    decides[:, :-1] *= quiet[:, :0:-1].cumprod(axis=1)[:, ::-1]
    likelihood = decides.sum(axis=1, keepdims=True) + noise
    decides /= likelihood
    return float(np.log(likelihood).sum()), decides[present], (decides.cumsum(axis=1) - decides)[present]
