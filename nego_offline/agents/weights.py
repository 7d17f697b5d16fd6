"""Networks as NumPy arrays, which is all that playing needs: torch takes seconds and 200 MB to import."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..core.game import Array
from ..core.observer import Observer
from ..core.view import View

Weights = dict[str, Array]  # by their names in a `state_dict`
D3RLPY_NETWORK = "peer"  # its name in a model's weights


@dataclass(frozen=True)
class Architecture:
    width: int = 96
    blocks: int = 2
    heads: int = 4
    move_width: int = 32

    def layers(self, observer: Observer, outputs: int) -> dict[str, tuple[int, int]]:
        """The inputs and outputs of each linear layer of a `MoveNetwork`, by name."""
        width, move_features = self.width, len(observer.move_feature_names)
        attention = {
            "query": (width, self.heads * move_features),
            "attended": (self.heads * move_features, width),
        }
        return {
            "embed": (observer.inputs, width),
            **(attention if self.heads else {}),
            **{f"blocks.{n}.{place}": (width, width) for n in range(self.blocks) for place in (0, 2)},
            "conditioning": (width, 2 * self.move_width),
            "move": (move_features, self.move_width),
            "move_output": (self.move_width, outputs),
            "state_output": (width, outputs),
        }


@dataclass(frozen=True)
class ArrayPlayer:
    """The NumPy version of `NetworkPlayer` for a `MoveNetwork`. It is read-only, so threads can share it."""

    weights: Weights
    temperature: float

    def act(self, view: View, rng: np.random.Generator) -> Array:
        log_policy = self.log_policy(view)
        return view.best(log_policy + self.temperature * rng.gumbel(size=log_policy.shape))

    def log_policy(self, view: View) -> Array:
        """[games, slots]: the log of the mean of the members' policies."""
        attended = view.scored
        state, (games, slots) = self._encode(view, attended), attended.nonzero()
        shift, gate = np.split(self._linear("conditioning", state), 2, axis=2)
        readout = (1 + gate) * self.weights["move_output.weight"].mT
        shared = self._linear("state_output", state) + self.weights["move_output.bias"]
        hidden = np.maximum(self._linear("move", view.describe(games, slots)) + shift[:, games], 0)
        scores = np.full((len(state), *attended.shape), -np.inf, np.float32)
        scores[:, games, slots] = np.einsum("mnh,mnh->mn", hidden, readout[:, games])
        each = _log_softmax(scores + shared)
        return np.logaddexp.reduce(each) - np.float32(np.log(len(each)))

    def _encode(self, view: View, attended: Array) -> Array:
        state = self._linear("embed", view.observations[:, : self.weights["embed.weight"].shape[1]])
        if "mandate" in self.weights and view.mandate is not None:
            state += view.mandate @ self.weights["mandate"]
        state = np.maximum(state, 0)
        if "query.weight" in self.weights:
            moves, (members, games, _) = view.moves.swapaxes(0, 1), state.shape
            queries = self._linear("query", state).reshape(members, games, -1, len(view.moves))
            attention = np.exp(_log_softmax(np.where(attended[:, None], queries @ moves, -np.inf)))
            state += self._linear("attended", (attention @ moves.mT).reshape(members, games, -1))
        for n in range(sum(name.endswith(".0.weight") for name in self.weights)):
            hidden = np.maximum(self._linear(f"blocks.{n}.0", _normalise(state)), 0)
            state += self._linear(f"blocks.{n}.2", hidden)
        return _normalise(state)

    def _linear(self, layer: str, rows: Array) -> Array:
        return rows @ self.weights[f"{layer}.weight"] + self.weights[f"{layer}.bias"]


def _normalise(state: Array) -> Array:
    centred = state - state.mean(axis=-1, keepdims=True)
    return centred / np.sqrt(np.square(centred).mean(axis=-1, keepdims=True) + 1e-5)


def _log_softmax(scores: Array) -> Array:
    scores = scores - scores.max(axis=-1, keepdims=True)
    return scores - np.log(np.exp(scores).sum(axis=-1, keepdims=True))


def within(named: Mapping[str, Any], prefix: str) -> dict[str, Any]:
    return {name.removeprefix(prefix): each for name, each in named.items() if name.startswith(prefix)}
