"""A paragraph for a letter and one for a paper's methods. Neither interprets a number."""

from collections.abc import Callable

from pursuitlab.app.readout import lowered
from pursuitlab.app.report import circumstances
from pursuitlab.app.report.examination import Examination
from pursuitlab.app.report.findings import Finding, findings
from pursuitlab.records.words import counted

CAVEAT = "Measured with a research tool; not a diagnosis."
_CHECKLIST = (
    "[To complete, after Dunn et al., doi:10.3758/s13428-023-02187-1: the tracker's model and "
    "firmware, any head restraint, the room's lighting and the instructions given.]"
)
_SACCADES = (
    "Gaze was the mean of the valid eyes; blinks, gaps and spikes were removed. Saccades were "
    "detected at the tracker's own rate by a velocity threshold that adapts to the noise (after "
    "Engbert and Kliegl, 2003)."
)
_PURSUIT = (
    "For unpredictable paths, pursuit gain and latency came from a robust fit of eye velocity "
    "between saccades to the delayed target velocity, and position gain and delay from a "
    "gain-and-delay model of position at 60 Hz; medians over trials are given."
)
_FLUENCY = (
    "In design fluency, scores are sums over parts, and events came from an I-VT filter at 30°/s "
    "with the settings of Borys et al. (2017). It is not the Ruff Figural Fluency Test, and norms "
    "for paper forms do not apply."
)
_GATES = (
    "Blocks of one task and condition were pooled, and a measure was withheld unless the sampling "
    "rate, the noise and the number of valid responses supported it."
)


def letter(examination: Examination) -> str:
    """Return the visit's state, key measures and data quality as running text."""
    visit, trials = examination.visit, examination.trials
    day = f"{visit.started_at.day} {visit.started_at:%B %Y}"
    when = f"recorded on {day}" if examination.is_dated else f"imported on {day}"
    state = ", ".join(visit.notes.state) or "medication state not noted"
    omissions = circumstances.omissions(examination)
    sentences = [
        circumstances.NOT_THE_PERSON.get(examination.origin),
        f"Eye movements of subject {examination.subject.code} were {when} ({state}).",
        *map(_sentence, findings(trials)),
        f"Data quality in {circumstances.quality(trials)}." if trials else "No trial was usable.",
        circumstances.latency(trials) if trials else None,
        omissions and f"Left out: {omissions}.",
        CAVEAT,
    ]
    return " ".join(filter(None, sentences))


def methods(examination: Examination) -> str:
    """Return what the reporting guideline asks for, as far as the study knows it."""
    trials, found = examination.trials, findings(examination.trials)
    if not trials:
        return "No trial was usable."
    tasks = "; ".join(f"{lowered(f.title)} ({_extent(f)})" for f in found)
    versions = " and ".join(dict.fromkeys(trial.summary["version"] for trial in trials))
    screens, omissions = circumstances.screens(trials), circumstances.omissions(examination)
    sentences = [
        circumstances.NOT_THE_PERSON.get(examination.origin),
        f"Tracker and measured sampling rate: {circumstances.tracker(trials)}.",
        screens and f"Targets were shown on a screen of {screens}.",
        f"Calibration: {circumstances.calibrations(trials)}.",
        f"The tasks were: {tasks}.",
        f"The data were analysed with PursuitLab {versions}.",
        _SACCADES,
        _PURSUIT * any(finding.task == "pursuit" for finding in found),
        _FLUENCY * any(finding.task == "fluency" for finding in found),
        _GATES * any(finding.task not in (None, "pursuit") for finding in found),
        circumstances.latency(trials),
        f"Data quality in {circumstances.quality(trials)}.",
        f"Left out: {omissions}." if omissions else "No trial was left out.",
        _CHECKLIST,
    ]
    return " ".join(filter(None, sentences))


#: By the name that the command line uses: the heading, and what writes the paragraph.
PARAGRAPHS: dict[str, tuple[str, Callable[[Examination], str]]] = {
    "letter": ("For a letter", letter),
    "methods": ("Methods, for a paper", methods),
}


def _sentence(finding: Finding) -> str:
    key = [figure for figure in finding.figures if figure.is_key]
    parts = [f"{lowered(f.label)} {f.value}" for f in key if f.value]
    withheld = [lowered(figure.label) for figure in key if not figure.value]
    if withheld:
        parts.append(f"{' and '.join(withheld)} not measurable" if parts else "not measurable")
    caveat = finding.caveat and f" ({finding.caveat})"
    return f"{finding.title}{caveat}: {'; '.join(parts)}."


def _extent(finding: Finding) -> str:
    duration_s = sum(trial.summary["duration_s"] or 0 for trial in finding.trials)
    return f"{counted(len(finding.trials), 'trial')}, {duration_s:.0f} s"
