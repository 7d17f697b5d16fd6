"""The pretrained sentence encoder, and the head that scores a message's parts from it, on ONNX Runtime."""

import os
import warnings
from functools import cache, lru_cache
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ..core.game import Array
from ..errors import NegoError
from ..files import sha256
from .pipeline import Message
from .scorer import salt

NAME, SETTING = "Xenova/all-MiniLM-L6-v2", "NEGO_ENCODER"
MODEL, TOKENIZER = "onnx/model_quantized.onnx", "tokenizer.json"
CHECKSUM = "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1"  # the head needs this file
WIDTH, TAGS = 384, 512  # the size of a word's vector; how many tags the head tells apart
_OPENS, _CLOSES = 101, 102  # the ids of [CLS] and [SEP]
_CALL = 6  # each sentence costs as much time as this many extra word pieces
MOST_PIECES = 510  # word pieces. A longer message would take too long, and is left to the built-in scorer


def session(model: Path) -> Any:
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # a server has a thread for each talk
    return onnxruntime.InferenceSession(model, options, ["CPUExecutionProvider"])


def unit_length(vectors: Array) -> Array:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(min=1e-6)


class Encoder:
    def __init__(self, model: Path, tokenizer: Path) -> None:
        from tokenizers import Tokenizer

        if sha256(model) != CHECKSUM:
            raise NegoError(f"{model} is not the file of {NAME} that the reader was trained on.")
        self._session, self._tokenizer = session(model), Tokenizer.from_file(tokenizer).compile()
        self._pieces = lru_cache(20_000)(self._pieces_of)
        self._states = lru_cache(256)(self._encode)  # an agent says the same sentences again and again
        self.meaning = lru_cache(4096)(self._meaning)

    def _pieces_of(self, text: str) -> tuple[int, ...]:
        plain = text.encode(errors="replace").decode()
        found = self._tokenizer.encode(plain, add_special_tokens=False, padding=None, truncation=None)
        return tuple(found.ids)

    def _encode(self, pieces: tuple[int, ...]) -> Array:
        ids = np.array([[_OPENS, *pieces, _CLOSES]])
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": 0 * ids}
        return self._session.run(None, inputs)[0][0]

    def _meaning(self, text: str) -> Array:
        """The unit vector of a name or a fact."""
        return unit_length(self._encode(self._pieces(text[:300])).mean(axis=0))

    def vectors(self, message: Message) -> Array | None:
        """[words, WIDTH]: each word's vector within its sentence; None for a message that is too long."""
        words, vectors = message.words, np.zeros((len(message.words), WIDTH), np.float32)
        sentences = list(dict.fromkeys(clause.sentence for clause in message.clauses))
        ends = [0, *(word.end for word in words)]  # a mark that is no word goes with the word after it
        pieces = [self._pieces(message.text[start:end].strip()) for start, end in pairwise(ends)]
        if not sentences or sum(map(len, pieces)) + _CALL * len(sentences) > MOST_PIECES:
            return None
        for sentence in sentences:
            own = pieces[sentence.start : sentence.stop]
            sizes = np.array(list(map(len, own)))
            shares = np.eye(len(own), dtype=np.float32).repeat(sizes, axis=1) / sizes.clip(min=1)[:, None]
            vectors[sentence.start : sentence.stop] = shares @ self._states(tuple(chain(*own)))[1:-1]
        return vectors


def encoder() -> Encoder | None:
    """The encoder that NEGO_ENCODER names: a folder, "none", or by default the one on Hugging Face."""
    return _encoder(os.environ.get(SETTING, ""))


@cache
def _encoder(folder: str) -> Encoder | None:
    if folder.lower() == "none":
        return None
    if folder:
        files = [Path(folder, name).expanduser() for name in (MODEL, TOKENIZER)]
        if missing := [file for file in files if not file.is_file()]:
            raise NegoError(f"{SETTING} must be none, or a copy of {NAME}. There is no {missing[0]}.")
        return Encoder(*files)
    try:
        files = list(map(_fetched, (MODEL, TOKENIZER)))
    except Exception as error:  # the hub, the network and the disk each have errors of their own
        warnings.warn(
            f"The encoder {NAME} could not be fetched ({type(error).__name__}), so messages are read by the "
            f"small built-in scorer, which asks more often. Set {SETTING} to a folder with it, or to none.",
            stacklevel=1,
        )
        return None
    return Encoder(*files)


def _fetched(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    cached = try_to_load_from_cache(NAME, name)
    return Path(cached if isinstance(cached, str) else hf_hub_download(NAME, name, etag_timeout=5))


def head_inputs(analysis: Any, labels: list[str]) -> dict[str, Array]:
    """What the head takes: the words, and the span, subject and label of each part that has a span."""
    candidates, spans, subjects = analysis.candidates, dict[range, int](), {"": 0}
    which = [spans.setdefault(span, len(spans)) for span in candidates.spans.values()]
    about = [subjects.setdefault(candidates.subjects.get(n, ""), len(subjects)) for n in candidates.spans]
    occasion = salt(analysis.game + analysis.answers)
    return {
        "vectors": analysis.vectors,
        "tags": np.array([(salt(tag), occasion) for tag in analysis.tags]) % TAGS,
        "spans": np.array([(span.start, span.stop) for span in spans]),
        "subjects": np.stack([analysis.encoder.meaning(text) * bool(text) for text in subjects]),
        "which": np.array(which),
        "about": np.array(about),
        "labels": np.array([labels.index(candidates.labels[part]) for part in candidates.spans]),
    }


class Head:
    """The network that readers/head.py trains. Its file names the labels that it scores."""

    def __init__(self, path: Path) -> None:
        self._session = session(path)
        self._labels = self._session.get_modelmeta().custom_metadata_map["labels"].split(",")

    def scores(self, analysis: Any) -> Array:
        """Return a score for each part that has a span."""
        return self._session.run(None, head_inputs(analysis, self._labels))[0]
