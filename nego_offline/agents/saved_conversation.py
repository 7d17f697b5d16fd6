"""The stored form of a conversation: plain JSON with a version and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import fields
from numbers import Real
from typing import Any

import numpy as np

from ..core.player import name_of
from ..core.registry import find_game
from ..core.turn import Turn
from ..errors import DAMAGE, NegoError, check_format_version

FORMAT = "nego-offline conversation"
FORMAT_VERSION = 1
Record = Mapping[str, Any]


def pack(
    talk: Record, parts: Record, brief: Any, turns: list[Turn], rng: np.random.Generator
) -> dict[str, Any]:
    """The saved form. Offers and counts are lists of pairs, since a database may reorder an object's keys."""
    contents = {
        **talk,
        "parts": _identities(parts),
        "brief": _with_pairs(brief),
        "turns": list(map(_with_pairs, turns)),
        "rng": json.dumps(rng.bit_generator.state),  # as text: its numbers are too long for most JSON readers
    }
    try:
        contents = json.loads(json.dumps(contents, default=_plain_number, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise NegoError(f"A player's memory must be plain JSON to be saved: {error}.") from error
    if contents["memory"] != talk["memory"]:
        raise NegoError("A player's memory must be plain JSON to be saved: lists for tuples, text for keys.")
    return {"format": FORMAT, "format_version": FORMAT_VERSION, **contents, "checksum": _checksum(contents)}


def unpack(saved: Any, parts: Record | None = None) -> dict[str, Any]:
    """What `pack` was given, if it is whole and was made with these parts. Without any, it is only read."""
    if not isinstance(saved, Mapping) or saved.get("format") != FORMAT:
        raise NegoError("This is no saved conversation, or a damaged one. Give what `talk.save()` gave.")
    try:
        check_format_version(saved["format_version"], FORMAT_VERSION, "The saved conversation")
        stored = {
            key: deepcopy(saved[key]) for key in saved.keys() - {"format", "format_version", "checksum"}
        }
        if saved["checksum"] != _checksum(stored) or saved["format_version"] != FORMAT_VERSION:
            raise ValueError("it was altered or cut, and its checksum differs")
        for part, given in _identities(parts).items() if parts else ():
            if (used := stored["parts"][part]) != given:
                raise NegoError(f"The saved conversation belongs to another {part}: {used}, not {given}.")
        language: Any = find_game(stored["game"]).language
        turns = [Turn(**_with_mappings(turn)) for turn in stored["turns"]]
        brief = language.brief(**_with_mappings(stored["brief"]))
        return stored | {"brief": brief, "turns": turns, "rng": json.loads(stored["rng"])}
    except NegoError:
        raise
    except DAMAGE as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise NegoError(f"The saved conversation is damaged: {cause}.") from error


def _identities(parts: Record) -> dict[str, str]:
    """Each part's fingerprint or name; "default" for one that was not replaced."""
    given = {name: parts.get(name) or "default" for name in ("model", "player", "reader", "speaker")}
    return {name: getattr(part, "fingerprint", name_of(part)) for name, part in given.items()}


def _with_pairs(record: Any) -> dict[str, Any]:
    def pairs(value: Any) -> Any:
        return [(key, pairs(inner)) for key, inner in value.items()] if isinstance(value, Mapping) else value

    return {field.name: pairs(getattr(record, field.name)) for field in fields(record)}


def _with_mappings(record: Record) -> dict[str, Any]:
    def mapping(value: Any) -> Any:
        return {key: mapping(inner) for key, inner in value} if isinstance(value, list) else value

    return {name: mapping(value) for name, value in record.items()}


def _plain_number(number: Any) -> Any:
    if not isinstance(number, Real | np.bool_):
        raise TypeError(f"it holds a {type(number).__name__}")
    return number.item() if isinstance(number, np.generic) else float(number)


def _checksum(contents: Record) -> str:
    """A checksum that survives what other JSON tools do: reordering keys, and writing 150.0 as 150."""
    plain = json.loads(json.dumps(contents), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]
