"""The options that turn a file's microvolts into degrees."""

from argparse import Namespace

from pursuitlab.app.cli.console import tell
from pursuitlab.records.eog import Amplifier, EogScale
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import EogChannels, Reading, TargetSource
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
        scale = _fitted(arguments, reading.model_copy(update={"eog": channels}), amplifier)
    else:
        scale = _typed(arguments.eog_scale, len(numbers), amplifier)
    return channels.model_copy(update={"scale": scale})


def _typed(uv_per_deg: list[float], count: int, amplifier: Amplifier) -> EogScale:
    if len(uv_per_deg) != count or not all(0.1 <= abs(each) <= 1e5 for each in uv_per_deg):
        raise PursuitLabError("--eog-scale needs the microvolts per degree of each channel")
    vertical = (0.0, 1 / uv_per_deg[1]) if count == 2 else None
    return EogScale(amplifier=amplifier, deg_per_uv=((1 / uv_per_deg[0], 0.0), vertical))


def _fitted(arguments: Namespace, reading: Reading, amplifier: Amplifier) -> EogScale:
    from pursuitlab.analysis.eog_calibration import fit_eog_scale
    from pursuitlab.records.formats.known import read_microvolts

    path, *steps = arguments.eog_calibration
    if steps:
        reading = reading.model_copy(update={"target": TargetSource(file=steps[0])})
    fit = fit_eog_scale(*read_microvolts(path, reading), amplifier)
    if fit.scale is None or fit.verdict == "repeat":
        raise PursuitLabError(f"{path}: it gives no scale. {fit.problem or ' '.join(fit.remarks)}")
    for remark in fit.remarks:
        tell(f"{path}: {remark}")
    return fit.scale
