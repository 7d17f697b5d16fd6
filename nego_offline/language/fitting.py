"""Fits a scorer's weights, to messages with known readings or to dialogues with known deals."""

from collections.abc import Container, Sequence
from itertools import accumulate, chain
from typing import NamedTuple

import numpy as np

from ..core.game import Array
from .scorer import Candidates, HashIndex, Reading, Weights, as_arrays, from_arrays, unpacked

NEGLIGIBLE = 0.01  # weights under it are left out


class Evidence(NamedTuple):
    """One message of an example."""

    candidates: Candidates
    wanted: Container[Reading]


def fit(
    examples: Sequence[Sequence[Evidence]],
    prior: Weights,
    stiffness: float,
    noise: float,
    dropout: float = 0.0,
    steps: int = 60,
) -> Weights:
    """The weights under which each example has a wanted reading in some message, and no offer after that.

    Args:
        examples: Each is a dialogue, or a single message.
        prior: The weights to start from, and to stay near.
        stiffness: The weight of the squared distance from those.
        noise: The chance that an example is wrong, as where a deal was never put into words.
        dropout: The share of features to hide, so that no reading rests on one word alone.
        steps: Of L-BFGS.
    """
    from scipy.optimize import minimize  # only training needs SciPy
    from scipy.sparse import csr_array

    def rows_of(starts: Sequence[int], columns: Array, width: int) -> csr_array:
        rows = np.array(starts, columns.dtype)
        return csr_array((np.ones(len(columns)), columns, rows), (len(rows) - 1, width))

    messages = list(chain.from_iterable(examples))
    parts = [part for message in messages for part in message.candidates.parts]
    hashes, starts = unpacked(parts)
    ordered = np.sort(hashes)  # with the index, several times as fast as `np.unique`
    features = ordered[np.r_[True, ordered[1:] != ordered[:-1]]]
    columns = HashIndex(features).places(hashes)
    by_part = rows_of(starts, columns, len(features))
    if dropout:
        by_part.data *= np.random.default_rng(0).random(len(columns)) >= dropout

    derivations = [
        (reading, own, each.wanted) for each in messages for reading, own in each.candidates.derivations
    ]
    counts = np.array([len(each.candidates.derivations) for each in messages])
    message, firsts = np.repeat(np.arange(len(messages)), counts), counts.cumsum() - counts
    first_part = np.cumsum([0, *(len(each.candidates.parts) for each in messages)])
    lengths = [len(own) for _, own, _ in derivations]
    own_parts = np.fromiter(chain.from_iterable(own for _, own, _ in derivations), int)
    own_parts += np.repeat(first_part[message], lengths)
    by_derivation = rows_of([0, *accumulate(lengths)], own_parts, len(parts))
    is_wanted = np.array([reading in wanted for reading, _, wanted in derivations])
    is_silent = np.array([reading[1] is None for reading, _, _ in derivations])
    sizes = np.array([len(example) for example in examples])
    present = np.arange(sizes.max()) < sizes[:, None]
    start = np.array([prior.get(feature, 0.0) for feature in features.tolist()])

    def loss(weights: Array) -> tuple[float, Array]:
        scores = by_derivation @ (by_part @ weights)
        odds = np.exp(scores - np.maximum.reduceat(scores, firsts)[message])
        chances = odds / np.add.reduceat(odds, firsts)[message]
        wanted, silent = (np.add.reduceat(chances * kind, firsts) + 1e-30 for kind in (is_wanted, is_silent))
        log_likelihood, decides, follows = _posterior(wanted, silent, present, noise)
        counted = is_wanted * (decides / wanted)[message] + is_silent * (follows / silent)[message]
        by_score = chances * ((decides + follows)[message] - counted)
        moved = weights - start
        gradient = by_part.T @ (by_derivation.T @ by_score) + stiffness * moved
        return stiffness / 2 * np.square(moved).sum() - log_likelihood, gradient

    fitted = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": steps, "maxcor": 5}).x
    weights = prior | dict(zip(features.tolist(), fitted.tolist(), strict=True))
    return from_arrays(as_arrays({key: w for key, w in weights.items() if abs(w) >= NEGLIGIBLE}))


def _posterior(wanted: Array, silent: Array, present: Array, noise: float) -> tuple[float, Array, Array]:
    """The log-likelihood, and the chance that each message decides its example, or follows that one."""
    decides, quiet = np.zeros(present.shape), np.ones(present.shape)
    decides[present], quiet[present] = wanted, silent
    decides[:, :-1] *= quiet[:, :0:-1].cumprod(axis=1)[:, ::-1]
    likelihood = decides.sum(axis=1, keepdims=True) + noise
    decides /= likelihood
    return float(np.log(likelihood).sum()), decides[present], (decides.cumsum(axis=1) - decides)[present]
