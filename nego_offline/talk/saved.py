"""The stored form of a talk: its setup and its log, as plain JSON with a version and a checksum."""

import hashlib
import json
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import fields
from numbers import Real
from typing import Any

import numpy as np

from ..core.mandate import Mandate
from ..core.registry import find_game
from ..core.turn import Notes, Turn
from ..errors import DAMAGE, NegoError, check_format_version
from ..language.closing import Yes
from .events import AgentSpoke, Amended, Event, HandedBack, OwnerSpoke, PartnerSpoke, Reason, TookOver
from .migration import from_format_1
from .state import Setup, State, fold

FORMAT = "nego-offline conversation"
FORMAT_VERSION = 3
KINDS: dict[str, type[Event]] = {
    "partner": PartnerSpoke,
    "agent": AgentSpoke,
    "owner": OwnerSpoke,
    "take_over": TookOver,
    "hand_back": HandedBack,
    "amend": Amended,
}
_NAMES = {kind: name for name, kind in KINDS.items()}
Record = Mapping[str, Any]


def pack(state: State) -> dict[str, Any]:
    """The saved form. Offers and counts are lists of pairs, since a database may reorder an object's keys."""
    setup, mandate = state.start, state.start.mandate
    contents = vars(setup) | {
        "brief": _with_pairs(setup.brief),
        "mandate": mandate and {name: getattr(mandate, name) for name in ("firmness", "alpha", "luck")},
        "events": list(map(_packed, state.events)),
    }
    try:
        contents = json.loads(json.dumps(contents, default=_plain_number, allow_nan=False))
    except (TypeError, ValueError) as error:
        raise NegoError(f"A player's memory must be plain JSON to be saved: {error}.") from error
    memories = [event["memory"] for event in contents["events"] if "memory" in event]
    if memories and memories[-1] != state.memory:
        raise NegoError("A player's memory must be plain JSON to be saved: lists for tuples, text for keys.")
    return {"format": FORMAT, "format_version": FORMAT_VERSION, **contents, "checksum": _checksum(contents)}


def unpack(saved: Any) -> State:
    """The state of a saved talk of any format, if it is whole."""
    if not isinstance(saved, Mapping) or saved.get("format") != FORMAT:
        raise NegoError("This is no saved conversation, or a damaged one. Give what `talk.save()` gave.")
    try:
        check_format_version(version := saved["format_version"], FORMAT_VERSION, "The saved conversation")
        stored = {key: saved[key] for key in saved.keys() - {"format", "format_version", "checksum"}}
        if saved["checksum"] != _checksum(stored) or version < 1:
            raise ValueError("it was altered or cut, and its checksum differs")
        language: Any = find_game(stored["game"]).language
        stored["brief"] = language.brief(**_with_mappings(stored["brief"]))
        if mandate := stored.get("mandate"):
            stored["mandate"] = Mandate(mandate["firmness"], mandate["alpha"], luck=mandate["luck"])
        if version == 1:
            return from_format_1(stored, [Turn(**_with_mappings(turn)) for turn in stored["turns"]])
        events = [_unpacked(event, language.brief) for event in stored.pop("events")]
        return fold(Setup(**stored), events)
    except NegoError:
        raise
    except DAMAGE as error:
        cause = f"it has no {error}" if isinstance(error, KeyError) else error
        raise NegoError(f"The saved conversation is damaged: {cause}.") from error


def _packed(event: Event) -> dict[str, Any]:
    """Return an event as a dictionary, without its empty fields."""
    told = {name: value for name, value in vars(event).items() if value or value == {}}
    if "turn" in told:
        told["turn"] = _with_pairs(told["turn"])
    if isinstance(event, Amended):  # a minimum of 0 must be kept
        told |= {"brief": _with_pairs(event.brief), "minimum": event.minimum}
    if notes := {name: value for name, value in vars(told.pop("notes", Notes())).items() if value}:
        told["notes"] = notes
    return {"kind": _NAMES[type(event)]} | told


def _unpacked(record: Record, brief: Any) -> Event:
    kinds: dict[str, Any] = {
        "brief": lambda given: brief(**_with_mappings(given)),
        "shortage": Reason,
        "turn": lambda turn: Turn(**_with_mappings(turn)),
        "notes": lambda notes: Notes(**{name: _with_tuples(value) for name, value in notes.items()}),
        "reason": Reason,
        "takes": Yes,
    }
    told: dict[str, Any] = {name: kinds.get(name, deepcopy)(value) for name, value in record.items()}
    return KINDS[told.pop("kind")](told.pop("time", None), **told)


def _with_pairs(record: Any) -> dict[str, Any]:
    def pairs(value: Any) -> Any:
        return [(key, pairs(inner)) for key, inner in value.items()] if isinstance(value, Mapping) else value

    return {field.name: pairs(getattr(record, field.name)) for field in fields(record)}


def _with_mappings(record: Record) -> dict[str, Any]:
    def mapping(value: Any) -> Any:
        return {key: mapping(inner) for key, inner in value} if isinstance(value, list) else value

    return {name: mapping(value) for name, value in record.items()}


def _with_tuples(value: Any) -> Any:
    return tuple(map(_with_tuples, value)) if isinstance(value, list) else value


def _plain_number(number: Any) -> Any:
    if not isinstance(number, Real | np.bool_):
        raise TypeError(f"it holds a {type(number).__name__}")
    return number.item() if isinstance(number, np.generic) else float(number)


def _checksum(contents: Record) -> str:
    """A checksum that survives what other JSON tools do: reordering keys, and writing 150.0 as 150."""
    plain = json.loads(json.dumps(contents), parse_int=float)
    return hashlib.sha256(json.dumps(plain, sort_keys=True).encode()).hexdigest()[:16]
