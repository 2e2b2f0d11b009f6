"""The report's sections, in order. Each turns an examination into blocks."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import date
from math import prod
from textwrap import shorten

from pursuitlab.app.charts.chart import Chart
from pursuitlab.app.charts.task_view import TaskView
from pursuitlab.app.charts.tasks import task_sheet
from pursuitlab.app.charts.traces import trace
from pursuitlab.app.readout import number
from pursuitlab.app.report import circumstances
from pursuitlab.app.report.blocks import Block, Document, PageBreak, Panels, Plot, Table, Text
from pursuitlab.app.report.comparison import comparison_in_brief, comparison_in_full
from pursuitlab.app.report.examination import Examination
from pursuitlab.app.report.findings import VERDICTS, Finding, findings
from pursuitlab.app.report.fluency_parts import fluency_parts
from pursuitlab.app.report.paragraphs import CAVEAT, PARAGRAPHS
from pursuitlab.app.visiting import subject_facts
from pursuitlab.records.version import VERSION

#: The first page has room for this much free text; the details have all of it.
_NOTE_CHARACTERS = 240
#: In a small chart, more than this is a blur.
_GLIMPSE_S = 16.0
_GRIDS = ((1, 2), (1, 3), (2, 2), (2, 3))
#: Their traces say least, and are the first to give way.
_STILL_TASKS = ("fixation", "gaze_holding")
_FACTS = (0.15, 0.85)


def facts(examination: Examination) -> Iterator[Block]:
    """Yield who was recorded, in what state, with what, and how well."""
    subject, visit, trials = examination.subject, examination.visit, examination.trials
    when = f"{visit.started_at:%Y-%m-%d %H:%M}"
    when = when if examination.is_dated else f"imported {when[:10]}; the recording's day is unknown"
    text = " ".join((visit.notes.text or "").split())
    omissions = circumstances.omissions(examination)
    rows = {
        "Subject": subject.code,
        "Details": ", ".join(subject_facts(subject)),
        "Visit": f"{when} (visit {visit.id} of the study)",
        "State": ", ".join(visit.notes.state) or "not noted",
        "Notes": text[:_NOTE_CHARACTERS] + "… (in full below)" * (len(text) > _NOTE_CHARACTERS),
        "Tracker": circumstances.tracker(trials),
        "Calibration": circumstances.calibrations(trials),
        "Data quality": circumstances.quality(trials) if trials else "no trial is usable",
        "Left out": omissions and f"{omissions} (used in no measure)",
    }
    yield Text("Eye-movement report", "title")
    if warning := circumstances.NOT_THE_PERSON.get(examination.origin):
        yield Text(warning, "strong")
    yield Table(_FACTS, [row for row in rows.items() if row[1]])


def key_measures(examination: Examination) -> Iterator[Block]:
    """Yield each task's key measures."""
    if found := findings(examination.trials):
        yield Text("Key measures", "heading")
        yield Panels([finding.panel(in_full=False) for finding in found])
        yield Text(f"{circumstances.latency(examination.trials)} {CAVEAT}", "note")


def glimpses(examination: Examination) -> Iterator[Block]:
    """Yield a trace of each task, or both axes of the only one."""
    firsts: dict[str | None, Finding] = {}
    for finding in findings(examination.trials):
        firsts.setdefault(finding.task, finding)
    if len(firsts) == 1:
        [finding] = firsts.values()
        view = examination.view(finding.example)
        yield Text(f"Traces of trial {finding.example.entry.id}", "heading")
        yield Plot([[trace(view, axis)] for axis in view.axes], 150 * len(view.axes), 140)
    elif firsts:
        rows, columns = max((g for g in _GRIDS if prod(g) <= len(firsts)), key=prod)
        shown = sorted(firsts.values(), key=lambda finding: finding.task in _STILL_TASKS)
        charts = [_glimpse(examination, finding) for finding in shown[: rows * columns]]
        sheet = [charts[start : start + columns] for start in range(0, len(charts), columns)]
        yield Text("Traces", "heading")
        yield Plot(sheet, 130 * rows, 75 * rows)


def details(examination: Examination) -> Iterator[Block]:
    """Yield every measure of each task, with a trial's charts."""
    yield PageBreak()
    for finding in findings(examination.trials):
        panel = finding.panel(in_full=True)
        view = examination.view(finding.example, None if finding.task == "pursuit" else ())
        half = (len(panel.figures) + 1) // 2
        halves = panel.figures[:half], panel.figures[half:]
        yield Text(finding.title, "heading")
        yield Text(f"{panel.note} The trace is of trial {finding.example.entry.id}.", "note")
        yield Panels([replace(panel, title="", note="", figures=part) for part in halves], True)
        sheet = task_sheet(view, [trial.result for trial in finding.trials])
        if finding.task == "fluency":  # A hundred designs need more room than a trace.
            yield from (fluency_parts(finding), Plot(sheet, 440, 340))
        else:
            yield Plot(sheet, 250, 215)


def trial_lists(examination: Examination) -> Iterator[Block]:
    """Yield the quality of each trial, and why each of the others is left out."""
    rows = []
    for trial in examination.trials:
        entry, quality = trial.entry, trial.summary["quality"]
        figures = [
            number(trial.summary["duration_s"], 0),
            number(quality["data_loss"], 1, 100),
            number(quality["noise_deg"], 2),
        ]
        verdict = VERDICTS[quality["verdict"]]
        verdict += f": {quality['reason']}" * (verdict != "good")
        rows.append([str(entry.id), entry.label, number(entry.exposure, 0), *figures, verdict])
    if rows:
        yield Text("Trials", "heading")
        header = "Trial", "Stimulus", "Viewing", "Length (s)", "Loss (%)", "Noise (°)", "Data"
        yield Table((0.06, 0.3, 0.08, 0.1, 0.09, 0.09, 0.28), rows, header)
    if examination.left_out:
        rows = [[str(e.id), e.label, shorten(why, 600)] for e, why in examination.left_out]
        yield Text("Trials left out", "heading")
        yield Table((0.06, 0.33, 0.61), rows, ("Trial", "Stimulus", "Why"))


def paragraphs(examination: Examination) -> Iterator[Block]:
    """Yield the visit's notes if the first page cut them, and the paragraphs to copy."""
    if len(text := " ".join((examination.visit.notes.text or "").split())) > _NOTE_CHARACTERS:
        yield from (Text("Notes", "heading"), Text(text))
    for heading, write in PARAGRAPHS.values():
        yield from (Text(heading, "heading"), Text(write(examination)))


SECTIONS: list[Callable[[Examination], Iterable[Block]]] = [
    facts,
    key_measures,
    comparison_in_brief,
    glimpses,
    details,
    comparison_in_full,
    trial_lists,
    paragraphs,
]


def compose(examination: Examination) -> Document:
    """Return the whole report."""
    blocks = [block for section in SECTIONS for block in section(examination)]
    footer = f"visit {examination.visit.id} · PursuitLab {VERSION} · printed {date.today()}"
    return Document(blocks, examination.subject.code, footer, examination.mark)


def _glimpse(examination: Examination, finding: Finding) -> Chart:
    view = examination.view(finding.example)
    chart = TaskView(view, [], finding.example.summary["task"]).course()
    time_s = view.recording.time_s
    span_s = (time_s[0], min(time_s[-1], time_s[0] + _GLIMPSE_S)) if len(time_s) > 1 else None
    name = finding.title.partition(",")[0]
    return replace(
        chart, title=f"{name}\n{chart.title}, trial {view.recording.trial}", x_range=span_s
    )
