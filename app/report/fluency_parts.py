"""What a report adds for design fluency: each part's scores."""

from pursuitlab.analysis.tasks.table import TASKS
from pursuitlab.app.readout import number
from pursuitlab.app.report.blocks import Table
from pursuitlab.app.report.findings import Finding

_COLUMNS = ("unique_designs", "perseverations", "design_s", "tracking_ratio")


def fluency_parts(finding: Finding) -> Table:
    """Return a line for each part."""
    measures = {key: TASKS["fluency"].measures[key] for key in _COLUMNS}
    rows = []
    for trial in finding.trials:
        values = trial.summary["task"]["measures"]
        cells = [number(values[key], m.decimals, m.scale) for key, m in measures.items()]
        rows.append([str(trial.entry.id), trial.entry.label, *cells])
    header = "Trial", "Part", *(measure.heading for measure in measures.values())
    return Table((0.06, 0.38, 0.14, 0.14, 0.14, 0.14), rows, header)
