"""Trains the shipped reader on made-up messages, and on nothing else."""

import gc
from collections.abc import Iterable, Iterator

import click
import numpy as np
import safetensors.numpy
import torch
from head import Head, Inputs, export, stacked

from examples import Example, examples, written
from nego_offline.core.game import Array
from nego_offline.files import replacing
from nego_offline.language.encoder import encoder, head_inputs
from nego_offline.language.fitting import Design, Evidence
from nego_offline.language.reader import SHIPPED
from nego_offline.language.scorer import Weights, as_arrays, from_arrays

EPOCHS, BATCH_WORDS = 5, 700
RATE, HEAD_RATE = 0.1, 2e-3
# The share of features that an update does not see. More beside the head, which else has nothing to learn.
HIDDEN, HIDDEN_BY_HEAD = 0.2, 0.45
SHARE = 0.65  # of a score, that is the head's and its own weights' where there is an encoder
FEWEST_USES = 7  # batches that have a feature, for it to get a weight
NEGLIGIBLE = 0.05  # a smaller weight is left out


def batches_of(found: Iterable[Example]) -> Iterator[list[Example]]:
    """Batches of messages of nearly one length, which need no mask. A written one counts twice."""
    kept = [each for each in found if each.wanted and each.analysis.clauses for _ in range(1 + each.written)]
    lengths = np.array([len(each.analysis.words) for each in kept])
    order = np.argsort(lengths + np.random.default_rng(0).random(len(kept)))
    for rows in np.split(order, np.flatnonzero(np.diff((lengths[order] + 8).cumsum() // BATCH_WORDS)) + 1):
        yield [kept[row] for row in rows]


class Scorer:
    """The weights of all the batches' features, which learn by AdaGrad."""

    def __init__(self, batches: list[list[Evidence]], hidden: float) -> None:
        self.designs, self._rng = list(map(Design, batches)), np.random.default_rng(0)
        self._features, uses = np.unique(
            np.concatenate([each.features for each in self.designs]), return_counts=True
        )
        self._hidden = hidden
        self._is_common = uses >= FEWEST_USES
        self._places = [self._features.searchsorted(each.features) for each in self.designs]
        self._weights, self._squares = (np.full(len(self._features), n, np.float32) for n in (0, 0.05))

    def order(self) -> Array:
        return np.concatenate([self._rng.permutation(len(self.designs)) for _ in range(EPOCHS)])

    def update(self, batch: int, added: Array | float = 0.0) -> Array:
        """Learn from a batch whose parts have so much `added` to their scores. Returns their gradient."""
        design, own = self.designs[batch], self._places[batch]
        seen = (
            (self._rng.random(len(own), np.float32) >= self._hidden)
            * self._is_common[own]
            / np.float32(1 - self._hidden)
        )
        chances, wanted = design.chances(design.by_part @ (self._weights[own] * seen) + added)
        by_score = (chances * (1 - design.is_wanted / wanted[design.choice])).astype(np.float32)
        gradient = design.by_part.T @ (by_part := design.by_derivation.T @ by_score) * seen
        self._squares[own] += gradient**2
        self._weights[own] -= RATE * gradient / np.sqrt(self._squares[own])
        return by_part

    def weights(self) -> Weights:
        return dict(zip(self._features.tolist(), self._weights.tolist(), strict=True))


def evidence_in(batch: list[Example]) -> list[Evidence]:
    return [Evidence(each.analysis.candidates, each.wanted) for each in batch]


def save(name: str, weights: Weights) -> None:
    kept = {feature: weight for feature, weight in weights.items() if abs(weight) >= NEGLIGIBLE}
    with replacing(SHIPPED / f"{name}.safetensors") as draft:
        draft.write_bytes(safetensors.numpy.save(as_arrays(kept)))
    click.echo(f"{name}: {len(kept):,} weights")


def train_scorer(found: Iterable[Example]) -> None:
    scorer = Scorer(list(map(evidence_in, batches_of(found))), HIDDEN)
    for batch in scorer.order():
        scorer.update(batch)
    save("scorer", scorer.weights())


def train_head(found: Iterable[Example]) -> None:
    """Train the head beside weights of its own, and store those as a correction to the scorer's."""
    batches = list(batches_of(each for each in found if each.analysis.vectors is not None))
    parts = (each.analysis.candidates for batch in batches for each in batch)
    labels = sorted({own.labels[part] for own in parts for part in own.spans})

    def inputs_of(batch: list[Example]) -> list[Inputs]:
        return [head_inputs(each.analysis, labels) for each in batch]

    torch.manual_seed(0)
    scorer, head = Scorer(list(map(evidence_in, batches)), HIDDEN_BY_HEAD), Head(len(labels))
    inputs = [stacked(evidence_in(batch), inputs_of(batch)) for batch in batches]
    optimiser = torch.optim.AdamW(head.parameters(), HEAD_RATE, weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, HEAD_RATE, EPOCHS * len(batches), pct_start=0.1)
    for batch in scorer.order():
        (given, headed), added = inputs[batch], np.zeros(scorer.designs[batch].by_part.shape[0], np.float32)
        added[headed] = (scores := head.batched(*given)).detach().numpy()
        optimiser.zero_grad()
        scores.backward(torch.from_numpy(scorer.update(batch, added)[headed]))
        torch.nn.utils.clip_grad_norm_(head.parameters(), 30)
        optimiser.step()
        schedule.step()
    head.scale = SHARE
    export(head.eval(), inputs_of(batches[-1])[0], labels, SHIPPED / "head.onnx")
    own, alone = scorer.weights(), from_arrays(safetensors.numpy.load_file(SHIPPED / "scorer.safetensors"))
    save("correction", {key: SHARE * (own.get(key, 0) - alone.get(key, 0)) for key in own.keys() | alone})


@click.command(help=__doc__)
@click.option("--only", type=click.Choice(["scorer", "head"]), help="A new scorer needs a new head after it.")
@click.option("--check", is_flag=True, help="Keep some briefs back, to choose settings on.")
def main(only: str | None, check: bool) -> None:
    torch.set_num_threads(1)
    gc.disable()  # the examples are millions of objects, and none is garbage
    labelled = written(False if check else None)
    if only != "head":
        train_scorer(examples(labelled, None))
    if only != "scorer":
        train_head(examples(labelled, encoder()))


if __name__ == "__main__":
    main()
