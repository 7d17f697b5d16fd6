"""d3rlpy's own dataset files: exporting a buffer as one, and summarising one without importing d3rlpy."""

from pathlib import Path
from typing import Any, NamedTuple

import h5py
import numpy as np

from ..buffer.contents import Buffer
from ..buffer.file import d3rlpy_layout, hdf5_kind, require_replaceable
from ..buffer.guards import open_hdf5, own_array
from ..core.game import Array
from ..display import Table, plural
from ..errors import DAMAGE, NegoError
from ..files import hdf5_draft

MOST_NUMBERS, MOST_EPISODES = 100_000_000, 1_000_000
LACKS = {
    "the game and its rules": "its observations cannot be read as offers, and no self-play is possible",
    "action masks": "a learner cannot tell which moves were legal",
    "scenarios": "there is nothing to fine-tune or evaluate on",
    "the number of actions": "it is known only up to the highest one that was taken",
    "transcripts": "an agent would have no wordings",
    "a held-out split": "every figure would be on training data",
}


class Episodes(NamedTuple):
    shapes: list[tuple[int, ...]]  # of an observation's parts
    actions: Array
    returns: Array
    terminated: Array
    lengths: Array
    unfinished: int = 0  # steps after the last end of an episode


def export_d3rlpy(buffer: Buffer, path: Path, split: str = "train", overwrite: bool = False) -> None:
    """Write the file that `d3rlpy.dataset.ReplayBuffer.load` reads. It has no masks and no action size."""
    if buffer.path and path.exists() and path.samefile(buffer.path):
        raise NegoError(f"{path} is the buffer to export, and is never replaced. Choose another --out.")
    require_replaceable(path, overwrite, "d3rlpy v2")
    replay = buffer.to_d3rlpy(split)
    with hdf5_draft(path) as file:
        replay.dump(file)


def is_d3rlpy_file(path: Path) -> bool:
    return path.is_file() and hdf5_kind(path).startswith("d3rlpy")


def summarise_d3rlpy(path: Path) -> dict[str, Any]:
    """Summarise one of d3rlpy's files. No observation is unpacked, so images take little memory."""
    try:
        with open_hdf5(path)[0] as file:
            layout, masked = d3rlpy_layout(file), "action_masks" in file
            found = (_read_v1 if layout == "v1" else _read_v2)(_Arrays(file))
        # d3rlpy takes no transition from a timed-out episode's last step, and so drops one of one step.
        kept = found.terminated | (found.lengths > 1)
        if not kept.any():
            raise NegoError(f"{path} holds no transition: each of its episodes timed out on its first step.")
        returns, terminated = found.returns[kept], found.terminated[kept]
        actions = found.actions[: found.lengths.sum()][kept.repeat(found.lengths)]
        if not (np.isfinite(returns).all() and np.isfinite(actions).all()):
            raise ValueError("its rewards or actions hold NaN or infinity")
        discrete = actions.shape[1] == 1 and bool((actions == np.rint(actions)).all())
    except NegoError:
        raise
    except DAMAGE as error:
        raise NegoError(f"{path} looks like a d3rlpy file, but is damaged or cut off: {error}.") from error
    lacks = dict(LACKS)
    if masked:
        del lacks["action masks"], lacks["the number of actions"]
    if not discrete:
        lacks["discrete actions"] = "every game here has a fixed set of moves"
    notes = []
    if found.unfinished == len(found.actions):
        notes.append(
            "Nothing marks the end of an episode, so its steps are counted as one, which is unfinished."
        )
    elif found.unfinished:
        notes.append(f"Left out: {plural(found.unfinished, 'more step')} of an unfinished last episode.")
    if dropped := int((~kept).sum()):
        notes.append(f"Left out, as by d3rlpy: {plural(dropped, 'episode')} that timed out after one step.")
    return {
        "path": str(path),
        "format": f"d3rlpy {layout}",
        "episodes": len(returns),
        "timeouts": int((~terminated).sum()),
        "transitions": len(actions),
        "unfinished_steps": found.unfinished,
        "notes": notes,
        "observation_shapes": [list(shape) for shape in found.shapes],
        "discrete": discrete,
        "actions_seen": len(np.unique(actions)) if discrete else None,
        "action_size": int(actions.max()) + 1 if discrete else actions.shape[1],
        "returns": {"mean": float(returns.mean()), "min": float(returns.min()), "max": float(returns.max())},
        "trainable": False,
        "lacks": lacks,
    }


def d3rlpy_text(summary: dict[str, Any]) -> str:
    size, returns = summary["action_size"], summary["returns"]
    actions = f"continuous, {size:,} numbers each"
    if summary["discrete"]:
        actions = f"discrete, {summary['actions_seen']:,} seen, with ids up to {size - 1:,}"
    rows = [
        ["episodes", f"{summary['episodes']:,}, of which {summary['timeouts']:,} timed out"],
        ["transitions", f"{summary['transitions']:,}"],
        ["observation", " and ".join(map(str, summary["observation_shapes"]))],
        ["actions", actions],
        ["return", f"{returns['mean']:.3g} on average, from {returns['min']:.3g} to {returns['max']:.3g}"],
    ]
    lacks = "".join(f"\n  {what}: {why}" for what, why in summary["lacks"].items())
    advice = "Build a buffer from the dialogues instead, with `nego build-buffer --logs FILE`."
    note = "\n".join([*summary["notes"], f"It cannot be trained on here, because it lacks:{lacks}", advice])
    return Table(f"{summary['path']}: a {summary['format']} file", ["what", "value"], rows, note).text()


class _Arrays:
    """A reader of a file's own arrays, with a limit on their total size."""

    def __init__(self, file: h5py.File) -> None:
        self.file, self._numbers = file, 0

    def read(self, name: str) -> Array:
        data = own_array(self.file, name)
        self._numbers += data.size
        if self._numbers > MOST_NUMBERS:
            raise NegoError(f"{self.file.filename} has over {MOST_NUMBERS:,} actions and rewards, the limit.")
        if data.dtype.kind not in "biuf":
            raise ValueError(f"{name} holds no numbers")
        return np.asarray(data[()])


def _read_v1(arrays: _Arrays) -> Episodes:
    observations, actions = own_array(arrays.file, "observations"), arrays.read("actions")
    # D4RL's files have timeouts where d3rlpy's have episode_terminals.
    marks = [name for name in ("terminals", "episode_terminals", "timeouts") if name in arrays.file]
    rewards, terminals, *others = (arrays.read(name).ravel() for name in ("rewards", *marks))
    if len({len(column) for column in (observations, actions, rewards, terminals, *others)}) != 1:
        raise ValueError("its arrays differ in length")
    if not len(rewards):
        raise ValueError("it holds no step")
    ends = np.flatnonzero(np.any([terminals, *others], axis=0))
    unfinished = len(rewards) - 1 - int(ends.max(initial=-1))
    ends = ends if len(ends) else np.array([len(rewards) - 1])  # as in D4RL's mazes
    returns = np.add.reduceat(rewards[: ends[-1] + 1], np.r_[0, ends[:-1] + 1], dtype=float)
    actions, lengths = actions.reshape(len(actions), -1), np.diff(ends, prepend=-1)
    return Episodes([observations.shape[1:]], actions, returns, terminals[ends] > 0, lengths, unfinished)


def _read_v2(arrays: _Arrays) -> Episodes:
    if not 0 < (count := int(arrays.read("num_episodes"))) <= MOST_EPISODES:
        limits = f"From 1 to {MOST_EPISODES:,} are read."
        raise NegoError(f"{arrays.file.filename} has {count:,} episodes. {limits}")
    parts = ["observations_0"] if "observations_0" in arrays.file else []
    while (part := f"observations_0_{len(parts)}") in arrays.file:  # a tuple's
        parts.append(part)
    shapes = [own_array(arrays.file, part).shape[1:] for part in parts or ["observations_0"]]
    by_episode = [arrays.read(f"actions_{n}") for n in range(count)]
    actions, lengths = np.concatenate(by_episode), np.array([len(each) for each in by_episode])
    returns = np.array([arrays.read(f"rewards_{n}").sum(dtype=float) for n in range(count)])
    terminated = np.array([bool(arrays.read(f"terminated_{n}")) for n in range(count)])
    return Episodes(shapes, actions.reshape(len(actions), -1), returns, terminated, lengths)
