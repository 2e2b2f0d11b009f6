"""A task's measures from the rows of one block or several, each behind its gate."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Any

from pursuitlab.analysis.tasks.estimates import Estimate, valid
from pursuitlab.analysis.tasks.methods import METHODS
from pursuitlab.analysis.tasks.table import RATE_TOLERANCE, TASKS, Gate, Row, Signal, TaskSummary


def pool(summaries: Iterable[Mapping[str, Any]]) -> list[TaskSummary]:
    """Return one result for each task and condition among one visit's trial summaries.

    Each has the shape of a trial's own ``task``. Excluded and interrupted trials are left out.
    """
    return [pool_blocks([summary["task"] for summary in group]) for group in groups(summaries)]


def groups(summaries: Iterable[Mapping[str, Any]]) -> list[list[Mapping[str, Any]]]:
    """Return the summaries that ``pool`` joins into each of its results, in the same order."""
    found: dict[tuple[object, ...], list[Mapping[str, Any]]] = {}
    for summary in summaries:
        task = summary["task"]
        if task["name"] in TASKS and not summary["excluded"] and summary["status"] == "complete":
            kind = (summary["subject"], summary["origin"], task["name"], task["condition"])
            found.setdefault(kind, []).append(summary)
    return list(found.values())


def pool_blocks(blocks: Sequence[TaskSummary]) -> TaskSummary:
    """Measure blocks of one clinical task together. A measure rests on those that pass its gate."""
    first, rows = blocks[0], _rows(blocks)
    method, table = METHODS[first["name"]], TASKS[first["name"]]

    @cache
    def estimates(chosen: tuple[int, ...]) -> dict[str, Estimate]:
        return method.estimates(_rows([blocks[index] for index in chosen]))

    objection = method.objection(rows) if rows else first["objection"]
    tested = estimates(tuple(range(len(blocks)))) if rows else {}
    measures: dict[str, float | None] = {}
    withheld = {}
    for key in (key for key in table.measures if key in tested or not tested):
        gate = table.measures[key].gate
        faults = {i: _signal_fault(gate, b["signal"]) for i, b in enumerate(blocks) if b["rows"]}
        chosen = tuple(index for index, fault in faults.items() if fault is None)
        estimate = estimates(chosen).get(key, Estimate(None, 0))
        fault = _count_fault(gate, estimate)
        if fault and len(chosen) < len(faults):
            fault = next(filter(None, faults.values()))
        measures[key] = None if objection or fault else estimate.value
        if reason := objection or fault:
            withheld[key] = reason
    return {
        "name": first["name"],
        "condition": first["condition"],
        "recognised": any(block["recognised"] for block in blocks),
        "measures": measures,
        "withheld": withheld,
        "objection": objection,
        "blocks": sum(block["blocks"] for block in blocks),
        "trials": len(rows),
        "valid_trials": len(valid(rows)),
        "signal": first["signal"] if len(blocks) == 1 else None,
        "rows": rows,
    }


def _rows(blocks: Sequence[TaskSummary]) -> list[Row]:
    return [row for block in blocks for row in block["rows"]]


def _signal_fault(gate: Gate, signal: Signal | None) -> str | None:
    if not gate.needs_gaze:
        return None
    if signal is None:
        return "There is no usable gaze."
    if signal["rate_hz"] < gate.rate_hz * RATE_TOLERANCE:
        return f"Needs {gate.rate_hz:g} Hz, and the tracker gave {signal['rate_hz']:.0f} Hz."
    if signal["noise_deg"] > gate.noise_deg:
        return f"Needs noise under {gate.noise_deg:g}°, and it was {signal['noise_deg']:.2f}°."
    if signal["smallest_saccade_deg"] > gate.saccade_deg:
        return f"The gaze is too noisy to show saccades of {gate.saccade_deg:g}°."
    return None


def _count_fault(gate: Gate, estimate: Estimate) -> str | None:
    if estimate.count < gate.count:
        return f"Needs {gate.count} {gate.counted}, and has {int(estimate.count) or 'none'}."
    return estimate.objection or ("It cannot be computed." if estimate.value is None else None)
