"""The scale that turns a file's microvolts into degrees: typed, or fitted to a calibration."""

from collections.abc import Callable, Sequence
from pathlib import Path

from pursuitlab.records.eog.conversion import Amplifier, EogScale
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import Reading, TargetSource


def typed_scale(
    uv_per_deg: Sequence[float], count: int, amplifier: Amplifier, where: str
) -> EogScale:
    """Return the scale of ``count`` channels. ``where`` names the place of the figures."""
    if len(uv_per_deg) != count or not all(0.1 <= abs(each) <= 1e5 for each in uv_per_deg):
        raise PursuitLabError(f"{where} needs the microvolts per degree of each channel")
    vertical = (0.0, 1 / uv_per_deg[1]) if count == 2 else None
    return EogScale(amplifier=amplifier, deg_per_uv=((1 / uv_per_deg[0], 0.0), vertical))


def fitted_scale(
    files: Sequence[Path], reading: Reading, amplifier: Amplifier, tell: Callable[[str], object]
) -> EogScale:
    """Fit a calibration's file, whose target is in a second file or else as ``reading`` says."""
    from pursuitlab.analysis.eog.calibration import fit_eog_scale
    from pursuitlab.records.formats.known import read_microvolts

    path, *steps = files
    if steps:
        reading = reading.model_copy(update={"target": TargetSource(file=steps[0])})
    fit = fit_eog_scale(*read_microvolts(path, reading), amplifier)
    if fit.scale is None or fit.verdict == "repeat":
        raise PursuitLabError(f"{path}: it gives no scale. {fit.problem or ' '.join(fit.remarks)}")
    for remark in fit.remarks:
        tell(f"{path}: {remark}")
    return fit.scale
