"""The options that turn a file's microvolts into degrees."""

from argparse import Namespace

from pursuitlab.app.cli.console import tell
from pursuitlab.app.exchange.eog_scale import fitted_scale, typed_scale
from pursuitlab.records.eog.conversion import Amplifier
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import EogChannels, Reading
from pursuitlab.records.settings import parse_settings


def eog_of(arguments: Namespace, reading: Reading) -> EogChannels:
    """Return the channels, with the scale that was typed or that a calibration gives."""
    numbers = arguments.eog_channels or []
    if not 1 <= len(numbers) <= 2 or bool(arguments.eog_scale) == bool(arguments.eog_calibration):
        raise PursuitLabError(
            "give one or two --eog-channels, and either --eog-scale or --eog-calibration"
        )
    named = dict(zip(("horizontal", "vertical"), numbers, strict=False))
    channels = parse_settings(EogChannels, named, "--eog-channels")
    amplifier = parse_settings(Amplifier, {"mains_hz": arguments.mains}, "--mains")
    if arguments.eog_calibration:
        unscaled = reading.model_copy(update={"eog": channels})
        scale = fitted_scale(arguments.eog_calibration, unscaled, amplifier, tell)
    else:
        scale = typed_scale(arguments.eog_scale, len(numbers), amplifier, "--eog-scale")
    return channels.model_copy(update={"scale": scale})
