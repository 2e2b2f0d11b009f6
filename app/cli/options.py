"""Turns options that several commands share into checked settings."""

from argparse import Namespace
from typing import Any

from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.screen import Screen
from pursuitlab.records.settings import parse_settings


def nested_settings(arguments: Namespace) -> dict[str, Any]:
    """Return the ``--set`` options, where ``group.key=value`` sets a key within a group."""
    values: dict[str, Any] = {}
    for name, value in arguments.set:
        group, dot, key = name.partition(".")
        within = values.get(group)
        values[group] = (
            (within if isinstance(within, dict) else {}) | {key: value} if dot else value
        )
    return values


def screen_of(arguments: Namespace) -> Screen | None:
    """Return the geometry for files that lack theirs, which is given in full or not at all."""
    missing = [f"--{n}" for n in ("screen", "resolution", "distance") if vars(arguments)[n] is None]
    if len(missing) == 3:
        return None
    if missing:
        raise PursuitLabError(f"the screen's geometry also needs {' and '.join(missing)}")
    numbers = [*arguments.screen, *arguments.resolution, arguments.distance]
    return parse_settings(Screen, dict(zip(Screen.model_fields, numbers, strict=True)), "geometry")
