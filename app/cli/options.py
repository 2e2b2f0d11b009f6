"""Turns options that several commands share into checked settings."""

from argparse import Namespace
from typing import Any

from pursuitlab.app.cli.eog_options import eog_of
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import ColumnMapping, Geometry, Reading, TargetSource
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


def reading_of(arguments: Namespace) -> Reading:
    """Return what the options of ``add_reading_options`` say."""
    pairs = [pair or (None, None) for pair in (arguments.screen, arguments.resolution)]
    geometry = zip(Geometry.model_fields, [*pairs[0], *pairs[1], arguments.distance], strict=True)
    reading = Reading(
        geometry=parse_settings(Geometry, dict(geometry), "geometry"),
        mapping=arguments.mapping and ColumnMapping.load(arguments.mapping),
        target=_target_of(arguments),
    )
    if arguments.eog_channels or arguments.eog_scale or arguments.eog_calibration:
        return reading.model_copy(update={"eog": eog_of(arguments, reading)})
    return reading


def _target_of(arguments: Namespace) -> TargetSource | None:
    values = {
        "file": arguments.target_file,
        "position": arguments.target_position or None,
        "on": arguments.target_on,
        "off": arguments.target_off,
        "start_s": arguments.target_start,
        "rest": arguments.target_rest,
    }
    if arguments.stimulus:
        from pursuitlab.app.shown import packed_stimuli  # Designing imports SciPy.

        values["stimuli"] = packed_stimuli(arguments.stimulus)
    given = {key: value for key, value in values.items() if value is not None}
    return parse_settings(TargetSource, given, "the target") if given else None


def screen_of(arguments: Namespace) -> Screen | None:
    """Return the geometry for files that lack theirs, which is given in full or not at all."""
    missing = [f"--{n}" for n in ("screen", "resolution", "distance") if vars(arguments)[n] is None]
    if len(missing) == 3:
        return None
    if missing:
        raise PursuitLabError(f"the screen's geometry also needs {' and '.join(missing)}")
    numbers = [*arguments.screen, *arguments.resolution, arguments.distance]
    return parse_settings(Screen, dict(zip(Screen.model_fields, numbers, strict=True)), "geometry")
