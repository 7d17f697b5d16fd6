"""The head on the encoder."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import torch
from torch import Tensor, nn

from nego_offline.core.game import Array
from nego_offline.language.encoder import TAGS, WIDTH
from nego_offline.language.fitting import Evidence

INNER = 96
Inputs = dict[str, Array]  # as `head_inputs` gives them


class Head(nn.Module):
    """Reads the words' vectors both ways, and scores each part by its label and the states of its span."""

    def __init__(self, labels: int) -> None:
        super().__init__()
        self.words = nn.Sequential(nn.Dropout(0.2), nn.Linear(WIDTH, 2 * INNER), nn.GELU())
        self.tags = nn.Embedding(TAGS, 32)
        self.reader = nn.LSTM(2 * INNER + 32, INNER, batch_first=True, bidirectional=True)
        self.spans = nn.Sequential(nn.Dropout(0.2), nn.Linear(10 * INNER, 128), nn.GELU())
        self.labels = nn.Embedding.from_pretrained(0.05 * torch.randn(labels, 128), freeze=False)
        self.subjects = nn.Sequential(nn.Dropout(0.1), nn.Linear(WIDTH, 128, bias=False))
        self.likeness = nn.Parameter(
            torch.zeros(WIDTH)
        )  # what each dimension of a match with a subject is worth
        self.scale = 1.0

    def batched(
        self,
        vectors: Tensor,
        tags: Tensor,
        rows: Tensor,
        spans: Tensor,
        subjects: Tensor,
        which: Tensor,
        about: Tensor,
        labels: Tensor,
    ) -> Tensor:
        """`rows` has the message of each span."""
        words = self.words(vectors)
        states = self.reader(torch.cat([words, self.tags(tags).sum(dim=2)], dim=2))[0]
        start, stop = spans[:, 0], spans[:, 1]

        def means(each: Tensor) -> Tensor:
            sums = nn.functional.pad(each.cumsum(dim=1), (0, 0, 1, 0))
            return (sums[rows, stop] - sums[rows, start]) / (stop - start)[:, None]

        parts = [
            means(torch.cat([words, states], dim=2)),
            states[rows, start],
            states[rows, stop - 1],
            states.amax(dim=1)[rows],
        ]
        meant = self.labels(labels) + self.subjects(subjects)[about]
        matches = (means(vectors) * self.likeness * 10) @ subjects.T
        return self.scale * (
            (self.spans(torch.cat(parts, dim=1))[which] * meant).sum(dim=1) + matches[which, about]
        )

    def forward(self, vectors: Tensor, tags: Tensor, spans: Tensor, *others: Tensor) -> Tensor:
        return self.batched(vectors[None], tags[None], spans[:, 0] * 0, spans, *others)


def stacked(evidence: Sequence[Evidence], inputs: Sequence[Inputs]) -> tuple[list[Tensor], Array]:
    """Several messages' inputs as `Head.batched` takes them, and which of all their parts it scores."""

    def padded(name: str) -> Tensor:
        return nn.utils.rnn.pad_sequence([torch.from_numpy(each[name]) for each in inputs], batch_first=True)

    counts = [len(each["spans"]) for each in inputs]
    first_parts = np.cumsum([0, *(len(each.candidates.labels) for each in evidence)])

    def joined(name: str, into: str = "") -> Array:
        """All the messages' arrays. Places `into` another are shifted as that one's rows are."""
        firsts = np.cumsum([0, *(len(each[into]) if into else 0 for each in inputs)]).tolist()
        return np.concatenate([each[name] + first for each, first in zip(inputs, firsts, strict=False)])

    flat = [np.arange(len(inputs)).repeat(counts), joined("spans"), joined("subjects")]
    flat += [joined("which", "spans"), joined("about", "subjects"), joined("labels")]
    headed = np.concatenate(
        [
            np.add(list(each.candidates.spans), first)
            for each, first in zip(evidence, first_parts, strict=False)
        ]
    )
    return [padded("vectors"), padded("tags"), *map(torch.from_numpy, flat)], headed


def export(head: Head, example: Inputs, labels: list[str], path: Path) -> None:
    given = tuple(torch.from_numpy(each) for each in example.values())
    axes = {
        name: {
            0: {"vectors": "words", "tags": "words", "spans": "spans", "subjects": "subjects"}.get(
                name, "parts"
            )
        }
        for name in example
    }
    torch.onnx.export(head, given, path, input_names=list(example), dynamic_axes=axes, dynamo=False)
    model = onnx.load(path)
    onnx.helper.set_model_props(model, {"labels": ",".join(labels)})
    onnx.save(model, path)
