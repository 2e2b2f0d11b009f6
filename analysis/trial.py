"""The whole analysis of one trial: the quick measures, then each model."""

from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pursuitlab.analysis.judging import describe
from pursuitlab.analysis.judging.axis import AxisAnalysis, AxisJudge
from pursuitlab.analysis.judging.frequency_response import measured_response
from pursuitlab.analysis.judging.validation import Scored, on_samples, on_track
from pursuitlab.analysis.measures import Measures, measure
from pursuitlab.analysis.models import coupling
from pursuitlab.analysis.models.interface import Fit, Problem, Series, UnfitError
from pursuitlab.analysis.models.table import fit_model
from pursuitlab.analysis.quality import with_task
from pursuitlab.analysis.settings import BASELINE, AnalysisSettings, Signal
from pursuitlab.analysis.tasks.measuring import TaskAnalysis, measure_task
from pursuitlab.analysis.tasks.recognition import recognise
from pursuitlab.analysis.tasks.table import PURSUIT_TASKS
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats
from pursuitlab.records.packing import arrays_of
from pursuitlab.records.recording import AXES, Recording, Target
from pursuitlab.records.result import Result
from pursuitlab.records.version import VERSION

_MEASURED: WeakKeyDictionary[Recording, Measures] = WeakKeyDictionary()
#: Each recording without a task, under each setting of it, so that it is measured only once.
_TASKED: WeakKeyDictionary[Recording, dict[str, Recording]] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False)
class TrialAnalysis:
    """What is known of a trial so far. ``axes["x"].fits["linear"]`` is one of its fits."""

    recording: Recording
    settings: AnalysisSettings
    measures: Measures
    task: TaskAnalysis
    axes: Mapping[str, AxisAnalysis]
    #: Each gaze axis fitted to both axes of the target, or why not.
    coupling: Mapping[str, Fit] | str | None = None
    #: The other recordings that were fitted together with this one.
    jointly: Sequence[str] = ()
    finished: bool = False

    def result(self) -> Result:
        """Return the numbers and curves in the form that is stored and shown."""
        return Result(self.summary(), self._curves())

    def summary(self) -> dict[str, Any]:
        """Return the numbers alone, as strict JSON."""
        recording, summary = self.recording, self.measures.summary()
        for name, axis in self.axes.items():
            quick, fitted = summary["axes"][name], describe.axis_summary(axis, self.settings.signal)
            quick |= fitted | {"withheld": quick["withheld"] | fitted["withheld"]}
        return {
            "source": recording.source,
            "trial": recording.trial,
            "subject": recording.subject,
            "origin": recording.origin,
            "simulated": recording.origin == "simulated",
            "status": recording.status,
            "interrupted": recording.status == "interrupted",
            "excluded": recording.excluded,
            **summary,
            "task": self.task.summary,
            "coupling": describe.coupling_summary(self.coupling),
            "jointly": list(self.jointly),
            "finished": self.finished,
            "version": VERSION,
            "settings": self.settings.model_dump(mode="json"),
        }

    def _curves(self) -> dict[str, Floats]:
        curves, signal = self.measures.curves() | self.task.curves, self.settings.signal
        if self.measures.track is not None:
            curves["time_s"] = self.measures.track.time_s
        for name, axis in self.axes.items():
            if (series := _series(self.recording, name, signal)) is None:
                continue
            unit = describe.UNITS[signal]
            curves |= {f"{name}/target_{unit}": series.target, f"{name}/gaze_{unit}": series.gaze}
            if _unfit_reason(self.recording, name) is None:
                measured = measured_response(series)
                curves |= {f"{name}/measured/{key}": values for key, values in measured.items()}
            curves |= describe.model_curves(name, axis, signal)
        return curves


def analyse(
    recording: Recording,
    settings: AnalysisSettings | None = None,
    *,
    others: Iterable[Recording] = (),
    validate: Iterable[Recording] = (),
    jointly: Iterable[Recording] = (),
) -> TrialAnalysis:
    """Measure a trial and fit its models. What the data cannot support is withheld, with why.

    ``others`` are the visit's other trials, on which the models are compared and the best is
    chosen; without usable ones, each half of the trial stands in. ``validate`` are scored too but
    influence no choice. ``jointly`` are fitted together with ``recording``.
    """
    steps = analyse_stepwise(recording, settings, others=others, validate=validate, jointly=jointly)
    return deque(steps, maxlen=1).pop()


def analyse_stepwise(
    recording: Recording,
    settings: AnalysisSettings | None = None,
    *,
    others: Iterable[Recording] = (),
    validate: Iterable[Recording] = (),
    jointly: Iterable[Recording] = (),
) -> Iterator[TrialAnalysis]:
    """Yield what ``analyse`` returns as it grows: after the quick measures and each model."""
    settings = settings or AnalysisSettings()
    analysis = _without_models(recording, settings)
    yield analysis
    recording, axes = analysis.recording, analysis.axes
    jointly, others, validate = (
        [_tasked(each, settings) for each in group] for group in (jointly, others, validate)
    )
    fitted = [recording, *_companions([recording], jointly)]
    others = _companions(fitted, others)
    validate = [each for each in validate if each.task in PURSUIT_TASKS]
    judges = {axis: _judge(axis, settings, fitted, others, validate) for axis in axes}
    for name in settings.models:
        axes = {axis: _with_model(axes[axis], name, judge) for axis, judge in judges.items()}
        if name == BASELINE:
            axes = {axis: _with_position(axes[axis], axis, settings, fitted) for axis in axes}
            coupled, jointly_names = _couple(axes, settings, fitted), [r.name for r in fitted[1:]]
            analysis = replace(analysis, coupling=coupled, jointly=jointly_names)
        yield replace(analysis, axes=axes, finished=name == settings.models[-1])


def warm_up() -> None:
    """Load the compiled loops, or compile them on the first ever call, so that no trial waits."""
    time_s = np.arange(8 * GRID_HZ) / GRID_HZ
    target_deg, gaze_deg = (
        np.column_stack([np.sin(np.outer(when_s, [1, 3, 5])).sum(axis=1), np.nan * when_s])
        for when_s in (time_s, time_s - 0.1)
    )
    analyse(Recording("warm-up", time_s, {"gaze": gaze_deg}, Target(time_s, target_deg))).result()


def _without_models(given: Recording, settings: AnalysisSettings) -> TrialAnalysis:
    recording = _tasked(given, settings)
    measures = _measures(recording)
    recognised = given.task is None and settings.task == "auto" and recording.task is not None
    task = measure_task(recording, measures, recognised=recognised)
    measures = replace(measures, quality=with_task(measures.quality, task.summary))
    axes = dict.fromkeys(measures.axes, AxisAnalysis())
    return TrialAnalysis(recording, settings, measures, task, axes)


def _tasked(recording: Recording, settings: AnalysisSettings) -> Recording:
    """Return a recording with its own task, or else the one that is set or that it shows."""
    if recording.task is not None:
        return recording
    known = _TASKED.setdefault(recording, {})
    if settings.task not in known:
        task = recognise(recording) if settings.task == "auto" else settings.task
        known[settings.task] = replace(recording, task=task)
    return known[settings.task]


def _measures(recording: Recording) -> Measures:
    if recording not in _MEASURED:
        # A later change to the samples would be ignored in silence, so it is refused.
        for values in arrays_of(recording).values():
            values.flags.writeable = False
        _MEASURED[recording] = measure(recording)
    return _MEASURED[recording]


def _unfit_reason(recording: Recording, axis: str) -> str | None:
    return _measures(recording).unfit_reason(AXES.index(axis))


def _series(recording: Recording, axis: str, signal: Signal) -> Series | None:
    """Return an axis on the models' grid, if it has a target."""
    if (track := _measures(recording).track) is None:
        return None
    pair = (track.target_deg, track.gaze_deg)
    if signal == "smooth_velocity":
        pair = (track.target_velocity_deg_s, track.smooth_velocity_deg_s)
    target, gaze = (np.ascontiguousarray(values[:, AXES.index(axis)]) for values in pair)
    return Series(target, gaze) if np.isfinite(target).all() else None


def _scorable(recordings: Iterable[Recording], axis: str, signal: Signal) -> list[Series]:
    found = (_series(recording, axis, signal) for recording in recordings)
    return [series for series in found if series is not None and len(series.rows)]


def _followed(recordings: Iterable[Recording], axis: str, signal: Signal) -> list[Series]:
    return _scorable((r for r in recordings if _unfit_reason(r, axis) is None), axis, signal)


def _companions(chosen: Sequence[Recording], candidates: Iterable[Recording]) -> list[Recording]:
    """Return the candidates that are not excluded, of another origin or task, or mere copies."""
    return [
        candidate
        for candidate in candidates
        if candidate.excluded is None
        and (candidate.origin, candidate.task) == (chosen[0].origin, chosen[0].task)
        and not any(np.array_equal(candidate.gaze_deg, r.gaze_deg, equal_nan=True) for r in chosen)
    ]


def _judge(
    axis: str,
    settings: AnalysisSettings,
    fitted: Sequence[Recording],
    others: Sequence[Recording] = (),
    validate: Sequence[Recording] = (),
) -> AxisJudge | str:
    """Return what fits and judges an axis, or the reason why nothing may be fitted to it."""
    signal = settings.signal
    if reason := _unfit_reason(fitted[0], axis):
        return reason
    if not _scorable(fitted[:1], axis, signal):
        return "There is no usable gaze after the first second, in which a model settles."
    problem = Problem(_followed(fitted, axis, signal), settings)
    return AxisJudge(problem, _followed(others, axis, signal), _scored(validate, axis, signal))


def _scored(recordings: Iterable[Recording], axis: str, signal: Signal) -> list[Scored]:
    return [
        on_samples(series, each, _measures(each), AXES.index(axis))
        if signal == "position"
        else on_track(series)
        for each in recordings
        for series in _scorable([each], axis, signal)
    ]


def _with_model(axis: AxisAnalysis, name: str, judge: AxisJudge | str) -> AxisAnalysis:
    if isinstance(judge, str):
        return replace(axis, withheld={**axis.withheld, name: judge})
    return judge.with_model(axis, name)


def _with_position(
    axis: AxisAnalysis, name: str, settings: AnalysisSettings, fitted: Sequence[Recording]
) -> AxisAnalysis:
    if settings.signal == "position":
        return replace(axis, position=axis.fits.get(BASELINE) or axis.withheld[BASELINE])
    judge = _judge(name, settings.model_copy(update={"signal": "position"}), fitted)
    try:
        position = judge if isinstance(judge, str) else fit_model(BASELINE, judge.problem)
    except UnfitError as error:
        position = str(error)
    return replace(axis, position=position)


def _couple(
    axes: Mapping[str, AxisAnalysis], settings: AnalysisSettings, fitted: Sequence[Recording]
) -> dict[str, Fit] | str:
    if not settings.coupled:
        return "The axes were not fitted together."
    if not all(axis in axes and BASELINE in axes[axis].fits for axis in AXES):
        return "Coupling needs gaze that follows the target on both axes."
    pairs = [[s for axis in AXES for s in _followed([r], axis, settings.signal)] for r in fitted]
    fits = {}
    for axis, step in zip(AXES, (1, -1), strict=True):
        ordered = [pair[::step] for pair in pairs if len(pair) == len(AXES)]
        trials = [Series(np.array([own.target, other.target]), own.gaze) for own, other in ordered]
        try:
            fits[axis] = coupling.fit(Problem(trials, settings), axes[axis].fits[BASELINE])
        except UnfitError as error:
            return str(error)
    return fits
