"""What each column of the table of results means."""

import re
from typing import TypeAlias

from pursuitlab.analysis.settings import MODEL_LABELS
from pursuitlab.analysis.tasks.table import TASKS
from pursuitlab.app.readout import AXIS_NAMES
from pursuitlab.records.tables.spreadsheets import Cell

#: The keys that lead to a value in a result's summary.
Place: TypeAlias = tuple[str, ...]

DICTIONARY_COLUMNS = ("column", "unit", "description")
UNDESCRIBED = "see the manual's page on results"

_UNITS = {"_deg_s": "deg/s", "_deg": "deg", "_s": "s", "_hz": "Hz", "_h": "h"}
_TRIAL = {
    "trial": "the trial's number in the study",
    "subject": "the subject's code",
    "visit": "the visit's number in the study",
    "group": "the subject's group",
    "sex": "the subject's sex",
    "birth_year": "the subject's year of birth",
    "origin": "measured, simulated, replayed or pointer; only measured gaze is a person's own",
    "simulated": "whether the eye was simulated",
    "status": "complete or interrupted",
    "excluded": "whether the trial is to be left out of comparisons",
    "imported": "whether the trial was imported",
    "stimulus": "the stimulus's name; empty where it is a file's name, unless notes were asked for",
    "stimulus_id": "the same for trials with the same stimulus",
    "exposure": "how many times the subject had seen this stimulus, this trial included",
    "recorded_at": "when the trial began; empty for one imported from a file",
    "exclusion_reason": "why the trial is excluded",
    "interruption": "what interrupted the trial",
    "source": "the file or study that the trial was read from",
    "medication": "on, off or none at the visit; empty if not noted",
    "last_dose_h": "the time since the last dose",
    "dbs": "deep-brain stimulation on, off or none; empty if not noted",
    "glasses": "none, glasses or contact lenses; empty if not noted",
    "updrs_iii": "the score on part III of the MDS-UPDRS",
    "visit_notes": "the visit's free text",
    "problem": "why the trial could not be analysed",
    "samples": "the number of samples, lost ones included",
    "rate_hz": "the sampling rate",
    "duration_s": "the length of the recording",
    "delays_include_latency": "whether delays include the tracker's and the screen's own",
    "jointly": "how many other trials were fitted together with this one",
    "version": "the version of PursuitLab that computed the result",
    "settings": "the analysis settings, as JSON",
}
_QUALITY = {
    "verdict": "good, doubtful or repeat; it judges the recording, not the person",
    "reason": "the reason for the verdict",
    "data_loss": "the fraction of the trial without valid gaze",
    "noise_deg": "the white noise of one sample on one axis",
    "longest_gap_s": "the longest stretch without valid gaze",
    "blinks": "the number of blinks",
    "gaps": "the number of other losses",
    "late_frames": "the number of frames that were shown late",
}
_SACCADES = {
    "count": "how many there were",
    "rate_hz": "their number per second of usable gaze",
    "median_amplitude_deg": "their median amplitude",
}
_AXIS = {
    "pursuit_gain": "eye velocity without saccades over target velocity",
    "pursuit_latency_s": "the lag of the eye's velocity without saccades",
    "delay_s": "the position lag of the gain-and-delay model",
    "position_gain": "the gain of the gain-and-delay model",
    "best_model": "the simplest model that no other clearly beats on held-out data",
    "held_out": "the data on which the models were compared",
}
_TASK = {
    "name": "its name; pursuit is any other path, and empty is no target",
    "condition": "what else trials must share to be compared",
    "recognised": "whether its name was read from the target's path",
    "trials": "the number of steps, ramps, half-cycles, holds or parts that were shown",
    "valid_trials": "how many of those could be measured",
}
#: By pattern, since models number their coefficients.
_MODEL = {
    "x_from_y": "the gain from the target's vertical motion to horizontal gaze",
    "y_from_x": "the gain from the target's horizontal motion to vertical gaze",
    "rmse_deg(_s)?": "the free-run error on the data that it was fitted to",
    "held_out_rmse_deg(_s)?": "the free-run error on held-out data",
    "validation_rmse_deg(_s)?": "the free-run error on validation trials, if any were given",
    "gain": "the gain",
    "static_gain": "the gain for a target at rest",
    "delay_s": "the pure delay",
    "delay_samples": "the pure delay, in samples at 60 Hz",
    "lag_s": "the lag behind a slow target",
    "offset_deg(_s)?": "the constant offset",
    r"a\d+": "a coefficient of the denominator",
    "b": "the numerator",
    r"\d+|description_length_by_order": "the description length by which the order was chosen",
    "order": "the order of the linear part",
    r"f\d+_deg(_s)?": "the static nonlinearity at one of its knots",
    "knots_deg(_s)?": "the knots of the static nonlinearity, as JSON",
    "method": "the method of estimation",
    "y0": "the constant term; empty if it was not selected",
    r"g[12]_\d+": "a Laguerre coefficient of that kernel; empty if it was not selected",
    "alpha": "the Laguerre parameter",
    "laguerre_order": "the order of the Laguerre expansion",
    "support": "the coefficients that were selected, as JSON",
    "kernel[12]_norm": "the norm of that kernel",
    "M[km]": "that gain of the controller that drives the eye plant",
    "initial_position_deg(_s)?": "where the eye started",
    "variant": "the variant of the controller",
}
_GROUPS = {
    "quality": ("Quality", _QUALITY),
    "saccades": ("Saccades", _SACCADES),
    "coupling": ("Both axes fitted together", _MODEL),
    "task": ("The task", _TASK),
    "axes": ("", _AXIS),
}


def define(name: str, place: Place) -> dict[str, Cell]:
    """Return the dictionary's row for the column that holds a place of the summary."""
    end = place[-1] if "intervals" in place else None
    key = place[-2] if end else place[-1]
    title, meanings = _GROUPS.get(place[0], (place[0] * (len(place) > 1), _TRIAL))
    scope = [title, *(AXIS_NAMES[axis] for axis in place[:-1] if axis in AXIS_NAMES)]
    if "models" in place:
        scope, meanings = [*scope, MODEL_LABELS.get(place[3], place[3])], _MODEL
    meaning = next((text for k, text in meanings.items() if re.fullmatch(k, key)), UNDESCRIBED)
    unit = next((unit for suffix, unit in _UNITS.items() if key.endswith(suffix)), None)
    if place[0] == "tasks":
        task = next(entry for known, entry in TASKS.items() if known == place[1])
        measure = task.measures[key]
        scope, meaning = [task.label], measure.label
        unit = {"ms": "s", "%": "fraction"}.get(measure.unit, measure.unit.replace("°", "deg"))
    if end:
        meaning = f"the {end} end of the 95% interval of {key}"
    elif "withheld" in place:
        what = "its values are" if key == "withheld" else f"{key} is"
        meaning, unit = f"why {what} withheld, and so empty", None
    text = ": ".join(filter(None, [", ".join(filter(None, scope)), meaning]))
    return {"column": name, "unit": unit, "description": f"{text[0].upper()}{text[1:]}."}
