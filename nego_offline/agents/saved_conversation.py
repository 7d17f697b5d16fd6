"""The stored form of a conversation: plain JSON with a version and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import fields
from typing import Any

import numpy as np

from ..core.player import name_of
from ..core.registry import games, language_of
from ..errors import DAMAGE, NegoError, check_format_version

FORMAT = "nego-offline conversation"
FORMAT_VERSION = 1


def pack(
    parts: Mapping[str, Any],
    brief: Any,
    minimum: float | None,
    turns: list[Any],
    rng: np.random.Generator,
    memory: Any,
) -> dict[str, Any]:
    """The saved form. Offers and counts are lists of pairs, since a database may reorder an object's keys."""
    contents = {
        "game": next(name for name, spec in games().items() if spec.language is language_of(brief)),
        "parts": _identities(parts),
        "brief": _with_pairs({field.name: getattr(brief, field.name) for field in fields(brief)}),
        "minimum": minimum,
        "turns": list(map(_with_pairs, turns)),
        "rng": json.dumps(rng.bit_generator.state),  # as text: its numbers are too long for most JSON readers
        "memory": memory,
    }
    try:
        contents = json.loads(json.dumps(contents, default=_plain_number, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise NegoError(
            f"The conversation cannot be saved: a player's memory must be plain JSON ({error})."
        ) from error
    return {"format": FORMAT, "format_version": FORMAT_VERSION, **contents, "checksum": _checksum(contents)}


def unpack(saved: Any) -> dict[str, Any]:
    """The contents that `pack` was given, if they are whole."""
    if not isinstance(saved, Mapping) or saved.get("format") != FORMAT:
        raise NegoError(
            "This is no saved conversation, or a damaged one. Give the dictionary from `talk.save()`."
        )
    try:
        check_format_version(saved["format_version"], FORMAT_VERSION, "The saved conversation")
        contents = {key: saved[key] for key in saved.keys() - {"format", "format_version", "checksum"}}
        if saved["checksum"] != _checksum(contents) or saved["format_version"] != FORMAT_VERSION:
            raise NegoError(
                "The saved conversation is damaged: it was altered or cut, and its checksum differs."
            )
        turns, rng = list(map(_with_mappings, saved["turns"])), json.loads(saved["rng"])
        return deepcopy(contents) | {"brief": _with_mappings(saved["brief"]), "turns": turns, "rng": rng}
    except NegoError:
        raise
    except DAMAGE as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise NegoError(f"The saved conversation is damaged: {cause}.") from error


def require_same_parts(stored: Mapping[str, str], parts: Mapping[str, Any]) -> None:
    for part, given in _identities(parts).items():
        if stored[part] != given:
            raise NegoError(f"The saved conversation belongs to another {part}: {stored[part]}, not {given}.")


def _identities(parts: Mapping[str, Any]) -> dict[str, str]:
    return {
        name: "the usual one"
        if (part := parts[name]) is None
        else getattr(part, "fingerprint", name_of(part))
        for name in ("model", "player", "reader", "speaker")
    }


def _with_pairs(record: Mapping[str, Any]) -> dict[str, Any]:
    return {
        key: list(value.items()) if isinstance(value, Mapping) else value for key, value in record.items()
    }


def _with_mappings(record: Mapping[str, Any]) -> dict[str, Any]:
    return {key: dict(value) if isinstance(value, list) else value for key, value in record.items()}


def _plain_number(number: Any) -> Any:
    return number.item() if isinstance(number, np.generic) else float(number)


def _checksum(contents: Mapping[str, Any]) -> str:
    """A checksum that survives what other JSON tools do: reordering keys, and writing 150.0 as 150."""
    plain = json.loads(json.dumps(contents), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]
