"""A recording taken apart into named arrays and JSON, and put together again without loss."""

import json
from collections.abc import Collection, Mapping
from dataclasses import fields
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter

from pursuitlab.records.arrays import Floats
from pursuitlab.records.recording import Recording, Target

_BY_EYE = ("eyes_deg", "pupils_mm", "eye_positions_mm")
#: Whoever holds a recording names it. Every other field that is no array is a fact about it.
_NAMES = ("source", "trial", "subject", "lines")
_FACTS = [
    f.name for f in fields(Recording) if f.name not in ("time_s", "target", *_BY_EYE, *_NAMES)
]


def arrays_of(recording: Recording) -> dict[str, Floats]:
    """Return every array of a recording under a name such as ``eyes_deg/left``."""
    arrays = {"time_s": recording.time_s}
    for name in _BY_EYE:
        arrays |= {f"{name}/{eye}": values for eye, values in getattr(recording, name).items()}
    if recording.target is not None:
        arrays |= {f"target/{name}": values for name, values in vars(recording.target).items()}
    return arrays


def facts_of(recording: Recording, without: Collection[str] = ()) -> dict[str, Any]:
    """Return a recording's origin, status, messages and the like in the types of JSON."""
    return {
        name: _adapter(name).dump_python(getattr(recording, name), mode="json", warnings=False)
        for name in _FACTS
        if name not in without
    }


def checked_facts(facts: Mapping[str, Any]) -> dict[str, Any]:
    """Return ``facts_of`` a recording as its fields. A wrong one raises ``ValueError``."""
    return {name: _adapter(name).validate_python(facts[name]) for name in _FACTS if name in facts}


def unpack(arrays: Mapping[str, Floats], facts: str) -> dict[str, Any]:
    """Return the fields of a recording from its arrays and the JSON of its facts."""
    groups: dict[str, dict[str, Floats]] = {name: {} for name in ("target", *_BY_EYE)}
    for name in arrays:
        group, _, member = name.partition("/")
        if member:
            groups[group][member] = arrays[name]
    frames = groups.pop("target")
    placed = {"time_s": arrays["time_s"], "target": Target(**frames) if frames else None}
    return placed | groups | checked_facts(json.loads(facts))


@cache
def _adapter(name: str) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(Recording)[name])
