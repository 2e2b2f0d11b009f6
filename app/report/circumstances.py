"""How a visit was recorded and how well, in the phrases that the pages and paragraphs share."""

from collections import Counter
from collections.abc import Iterable, Sequence
from statistics import fmean

from pursuitlab.app.readout import number
from pursuitlab.app.report.examination import Examination, Trial
from pursuitlab.app.report.findings import VERDICTS
from pursuitlab.drivers.trackers import TRACKERS
from pursuitlab.records.visit import StoredCalibration
from pursuitlab.records.words import counted

NOT_THE_PERSON = {
    "simulated": "SIMULATED: these data come from a simulated eye, not from a person.",
    "replayed": "REPLAYED: these data were played back from a file, not recorded at this visit.",
    "pointer": "MOUSE POINTER: these data come from a mouse, not from a person's eyes.",
}
_EYES = {"both": "both eyes", "left": "the left eye", "right": "the right eye"}


def spread(values: Iterable[float | None], decimals: int, scale: float = 1) -> str:
    """Return the one value that all are when rounded, or their range; empty if none is known."""
    known = sorted(value for value in values if value is not None)
    ends = (number(value, decimals, scale) for value in known[:1] + known[-1:])
    return " to ".join(dict.fromkeys(ends))


def tracker(trials: Sequence[Trial]) -> str:
    """Name the trackers and the rate that they really gave."""
    names = (trial.conditions.get("tracker") for trial in trials)
    labels = dict.fromkeys(
        TRACKERS[name].label if name in TRACKERS else "Unknown tracker (imported)" for name in names
    )
    rate = spread((trial.summary["rate_hz"] for trial in trials), 0)
    return " and ".join(labels) + f" at {rate} Hz" * bool(rate)


def screens(trials: Sequence[Trial]) -> str:
    """Describe the screens, if they are known."""
    described = dict.fromkeys(
        "{width_cm:.0f} × {height_cm:.0f} cm ({width_px} × {height_px} pixels, {hz:.0f} Hz) "
        "at {distance_cm:g} cm".format(**conditions["screen"], hz=conditions["refresh_hz"])
        + ", assumed and not measured" * (not conditions["screen_measured"])
        for conditions in (trial.conditions for trial in trials)
        if "refresh_hz" in conditions
    )
    return "; ".join(described)


def calibrations(trials: Sequence[Trial]) -> str:
    """Say how each calibration did on its validation, or why there is none."""
    said: dict[str, None] = {}
    for trial in trials:
        if trial.calibration:
            said[_calibration(trial.calibration)] = None
        elif trial.entry.imported_from:
            said["not known for imported trials"] = None
        else:
            said["none; this source of gaze needs none"] = None
    return "; ".join(said)


def quality(trials: Sequence[Trial]) -> str:
    """Sum up the verdicts, the loss and the noise."""
    judged = [trial.summary["quality"] for trial in trials]
    verdicts = Counter(each["verdict"] for each in judged)
    words = [f"{verdicts[v]} {word}" for v, word in VERDICTS.items() if verdicts[v]]
    loss = spread((each["data_loss"] for each in judged), 0, 100)
    noise = spread((each["noise_deg"] for each in judged), 2)
    said = f"{counted(len(judged), 'trial')}: {', '.join(words)}; data loss {loss}%"
    return said + f"; noise {noise}°" * bool(noise)


def omissions(examination: Examination) -> str:
    """Count the trials that are left out, by kind."""
    kinds = Counter(reason.partition(":")[0] for _, reason in examination.left_out)
    return ", ".join(f"{counted(count, 'trial')} {kind}" for kind, count in kinds.items())


def latency(trials: Sequence[Trial]) -> str:
    """Say whether the equipment's own delay is in the numbers."""
    if any(trial.summary["delays_include_latency"] for trial in trials):
        return "Latencies and phases include the equipment's own delay."
    return "Latencies and phases are corrected for the equipment's delay."


def _calibration(stored: StoredCalibration) -> str:
    eye, validation = stored.model.eye, stored.validation
    used = [points for e, points in validation["eyes"].items() if eye in ("both", e) or e == "gaze"]
    errors = [
        [p["accuracy_deg"] for p in points if p["accuracy_deg"] is not None] for points in used
    ]
    parts = ["passed" if validation["passed"] else f"NOT PASSED (used because: {stored.override})"]
    if errors and all(errors):
        error = spread(map(fmean, errors), 2)
        parts.append(f"mean error {error}° at {len(used[0])} validation points")
    return ", ".join([*parts, "electrodes" if stored.model.eog else _EYES[eye]])
