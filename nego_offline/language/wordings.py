"""Files of wordings: each occasion's sentences, with slots such as {price}."""

import re
from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path
from typing import Any

from ..core.language import Wordings
from ..errors import NegoError
from ..files import Place, read_toml

MOST_CHARACTERS = 100_000
_SLOT = re.compile(r"\{(\w*)\}")


def filled(wording: str, slots: Mapping[str, str]) -> str:
    return _SLOT.sub(lambda slot: slots.get(slot[1], ""), wording)


def built_in(path: Path) -> Callable[[], Wordings]:
    """Return a loader of a game's wordings: those in its file, which override the shared ones."""
    return partial(_over_shared, path)


@cache
def _over_shared(path: Path) -> Wordings:
    return _flat(_load(Path(__file__).with_name("wordings.toml"))) | _flat(_load(path))


def owners_wordings(given: Place | Mapping[str, Any], usual: Wordings) -> Wordings:
    """An owner's wordings, from a TOML file or a dictionary. They must fit the `usual` ones."""
    where = "The wordings" if isinstance(given, Mapping) else str(given)
    wordings = _flat(given if isinstance(given, Mapping) else _load(Path(given)))
    slots: dict[str, set[str]] = {}
    for key, sentences in usual.items():
        slots.setdefault(key.rpartition(".")[2], set()).update(*map(_SLOT.findall, sentences))
    anywhere = slots.pop("any")
    slots = {occasion: own | anywhere for occasion, own in slots.items()}
    roles = {key.rpartition(".")[0] for key in usual}
    for key, sentences in wordings.items():
        role, _, occasion = key.rpartition(".")
        if occasion not in slots or role not in roles:
            raise NegoError(f"{where}: there is no occasion {key!r}, only: {', '.join(slots)}.")
        if not (isinstance(sentences, list) and all(isinstance(each, str) for each in sentences)):
            raise NegoError(f"{where}: {key} must be a sentence in quotes, or a list of them.")
        if slips := [each for each in sentences if re.search(r"\{\w+(?![\w}])", each)]:
            raise NegoError(f"{where}: {key} has a slot without its closing brace, in {slips[0]!r}.")
        if unknown := {slot for each in sentences for slot in _SLOT.findall(each)} - slots[occasion]:
            known = ", ".join(f"{{{slot}}}" for slot in sorted(slots[occasion]))
            raise NegoError(f"{where}: {key} has no slot {{{min(unknown)}}}, only: {known}.")
    return wordings


def _load(path: Path) -> dict[str, Any]:
    if not path.is_file():
        raise NegoError(f"There is no file of wordings at {path}.")
    return read_toml(path, MOST_CHARACTERS)


def _flat(table: Mapping[str, Any], role: str = "") -> Wordings:
    """The table with keys such as "seller.hold", and a list under each."""
    wordings: Wordings = {}
    for key, value in table.items():
        name = role + re.sub(r"[ -]", "_", str(key).strip().lower())
        wordings |= (
            _flat(value, f"{name}.")
            if isinstance(value, Mapping)
            else {name: [value] if isinstance(value, str) else value}
        )
    return wordings
