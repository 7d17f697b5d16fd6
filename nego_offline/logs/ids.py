"""The ids of dialogues and listings, as the engine compares them."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from .batches import text_of
from .mapping import key_of
from .rows import Source

APART = "/"  # between the parts of an id that several columns make
_UNTIDY = r"[^\w:#/@. -]|_x|\.0$|^ | $"  # any other cell is its own text


def keys(source: Source, cells: Any) -> Any:
    """The `key_of` each cell."""
    return pc.ascii_lower(_tidied(source, cells, key_of))


def names(source: Source, parts: Sequence[Any], meanings: Mapping[str, str]) -> list[Any]:
    """Each part of the dialogues' ids."""
    return [_tidied(source, cells, partial(_name, meanings), bool(meanings)) for cells in parts]


def joined(parts: Sequence[Any]) -> Any:
    if len(parts) == 1:
        return parts[0]
    escaped = (pc.replace_substring(pc.replace_substring(p, "%", "%25"), APART, "%2F") for p in parts)
    return pc.binary_join_element_wise(*escaped, APART)


def _name(meanings: Mapping[str, str], cell: str) -> str:
    """A column of numbers with a gap is saved as 1.0, 2.0 and so on."""
    name = meanings.get(key_of(cell), cell)
    return name[:-2] if name.endswith(".0") and name[:-2].isdecimal() else name


def _tidied(source: Source, cells: Any, tidy: Callable[[str], str], every: bool = False) -> Any:
    if not every and pc.all(pc.ascii_is_alnum(cells)).as_py():
        return cells
    untidy = pc.match_substring_regex(cells, "" if every else _UNTIDY)
    odd = cells.filter(untidy).dictionary_encode()
    tidied = pa.array([tidy(text_of(source, cell)) for cell in odd.dictionary.to_pylist()], pa.string())
    return pc.replace_with_mask(cells, untidy, tidied.take(odd.indices))
