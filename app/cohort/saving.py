"""A cohort's result as a picture, or as tables and JSON."""

import json
from pathlib import Path
from typing import Any

from pursuitlab.app.charts.cohort import overview
from pursuitlab.app.cohort import wording
from pursuitlab.records.drafts import draft_files
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.result import Result
from pursuitlab.records.tables.spreadsheets import Table, write_xlsx

SUFFIXES = (".xlsx", ".json", ".png", ".svg", ".pdf")


def save_cohort(result: Result, path: Path | str) -> None:
    """Save the tables (.xlsx), the summary (.json) or the plots (.png, .svg, .pdf)."""
    path = Path(path)
    if (suffix := path.suffix.lower()) not in SUFFIXES:
        raise PursuitLabError(f"{path}: the name must end in one of {', '.join(SUFFIXES)}")
    if path.resolve() == Path(result.summary["source"]).resolve():
        raise PursuitLabError(f"{path}: this is the table itself. Choose another name.")
    with draft_files([path], overwrite=True) as (draft,):
        if suffix == ".json":
            draft.write_text(json.dumps(result.summary, indent=2), "utf-8")
        elif suffix == ".xlsx":
            write_xlsx(draft, _sheets(result))
        else:
            _draw(result, draft)


def _draw(result: Result, path: Path) -> None:
    from matplotlib import rc_context  # Takes half a second to import.

    from pursuitlab.app.charts.figure import save_sheets

    title = f"{wording.cohort_line(result.summary)}\n{wording.verdict(result.summary)}"
    with rc_context({"text.parse_math": False}):  # The labels are the user's own.
        save_sheets(path, [(title, overview(result))])


def _sheets(result: Result) -> dict[str, Table]:
    summary = result.summary
    about = [wording.cohort_line(summary), wording.verdict(summary)]
    sheets = {}
    if summary["accuracy"] is not None:
        about.append(wording.method_line(summary))
        sheets["scores"] = _table(wording.score_rows(summary))
        sheets["confusion"] = _table(wording.confusion_rows(summary))
        sheets["predictors"] = _table(wording.selection_rows(summary))
    tests = summary["tests"]
    for part in ("groups", "pairs"):
        sheets[part] = _records(
            [{"measure": t["measure"]} | r for t in tests for r in t.get(part, [])]
        )
    sheets["tests"] = _records(
        [{k: t[k] for k in t if k not in ("groups", "pairs")} for t in tests]
    )
    about += wording.notes(summary, most=1000)
    return {"about": _table([["Summary"], *([line] for line in about)])} | sheets


def _table(rows: wording.Rows) -> Table:
    return Table(rows[0], [dict(zip(rows[0], row, strict=True)) for row in rows[1:]])


def _records(records: list[dict[str, Any]]) -> Table:
    """Keep numbers as numbers, with every digit."""
    rows = [
        {k: ", ".join(map(str, v)) if isinstance(v, list) else v for k, v in record.items()}
        for record in records
    ]
    return Table(list(dict.fromkeys(key for row in rows for key in row)), rows)
