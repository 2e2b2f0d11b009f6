"""What commands print: results on standard output, everything else on standard error."""

import json
import sys
import textwrap
from collections.abc import Sequence

from pursuitlab.analysis.tasks.table import TaskSummary, title
from pursuitlab.app import readout
from pursuitlab.app.readout import AXIS_NAMES, Summary
from pursuitlab.records.clock import now_s

_WIDTH = 96
_QUIET_S = 1.0


def tell(text: str) -> None:
    """Report progress or a problem."""
    print(text, file=sys.stderr, flush=True)


class Meter:
    """Reports progress once a second, so that quick work reports none."""

    def __init__(self) -> None:
        self._told_s = now_s()

    def __call__(self, stage: str, fraction: float) -> None:
        """Tell how far a stage is, if a second has passed."""
        if now_s() - self._told_s >= _QUIET_S:
            self._told_s = now_s()
            tell(f"{stage}: {fraction:.0%}")


def wrapped(*paragraphs: str) -> str:
    """Return paragraphs in lines that fit a terminal."""
    return "\n".join(textwrap.fill(paragraph, _WIDTH) for paragraph in paragraphs)


def print_json(document: object) -> None:
    """Print strict JSON."""
    print(json.dumps(document, indent=2, allow_nan=False))


def table(rows: Sequence[Sequence[str]], text_columns: int = 1) -> str:
    """Align rows: the first columns to the left, and the numbers after them to the right."""
    count = max(map(len, rows))
    widths = [max(len(row[i]) for row in rows if i < len(row)) for i in range(count)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[i]) if i < text_columns else cell.rjust(widths[i])
            for i, cell in enumerate(row)
        ).rstrip()
        for row in rows
    )


def print_summary(summary: Summary) -> None:
    """Print one trial's result for people to read."""
    quality = summary["quality"]
    parts = [
        f"{summary['samples']} samples at {readout.number(summary['rate_hz'], 0)} Hz",
        wrapped(f"Quality: {quality['verdict']}. {quality['reason']}"),
        *(["", *_task_lines(summary["task"])] if readout.is_clinical(summary) else []),
        "",
        table(
            [
                [
                    "Over the whole trial" * readout.is_clinical(summary),
                    *(AXIS_NAMES[axis] for axis in readout.measured_axes(summary)),
                ],
                *readout.measure_rows(summary),
                *readout.trial_rows(summary),
            ]
        ),
        *(
            f"\n{table(_model_rows(summary, axis))}"
            for axis in summary["axes"]
            if _fitted(summary, axis)
        ),
        *(
            ["\n* The best model: the simplest, unless another is clearly better on held-out data."]
            * any(_fitted(summary, axis) for axis in summary["axes"])
        ),
        *(wrapped(note) for note in readout.notes(summary)),
    ]
    print(readout.heading(summary))
    print(textwrap.indent("\n".join(parts), "  "), end="\n\n", flush=True)


def print_pooled(heading: str, task: TaskSummary, notes: Sequence[str]) -> None:
    """Print the measures of several blocks together."""
    parts = [*_task_lines(task), *(wrapped(note) for note in notes)]
    print(heading)
    print(textwrap.indent("\n".join(parts), "  "), end="\n\n", flush=True)


def _task_lines(task: TaskSummary) -> list[str]:
    rows = readout.task_rows(task)
    given = [[row.label, row.value] for row in rows if not row.reason]
    return [
        f"{title(task)}. {readout.task_basis(task)}",
        *([table(given)] if given else []),
        *(wrapped(f"{row.label}: {row.reason}") for row in rows if row.reason),
    ]


def _fitted(summary: Summary, axis: str) -> bool:
    return any(m["parameters"] for m in summary["axes"][axis].get("models", {}).values())


def _model_rows(summary: Summary, axis: str) -> list[list[str]]:
    found = summary["axes"][axis]
    kinds = {"rmse": "Fitted", "held_out_rmse": "Held out", "validation_rmse": "Validation"}
    errors = {
        kind: [readout.model_error(summary, axis, name, kind) for name in found["models"]]
        for kind in kinds
    }
    shown = [kind for kind in kinds if set(errors[kind]) != {readout.WITHHELD}]
    title = f"{AXIS_NAMES[axis]} error ({readout.error_unit(summary)[1]})"
    rows = [[title, *(kinds[kind] for kind in shown)]]
    for row, (name, model) in enumerate(found["models"].items()):
        label = model["label"] + " *" * (name == found["best_model"])
        rows.append([label, *(errors[kind][row] for kind in shown)])
    return rows
