"""Eccentric gaze holding: the slow drift back to the centre, and its rebound on the return."""

from collections.abc import Sequence
from itertools import pairwise

from pursuitlab.analysis.tasks import fixation
from pursuitlab.analysis.tasks.block import Block, Findings
from pursuitlab.analysis.tasks.estimates import Estimate, valid
from pursuitlab.analysis.tasks.script import CENTRE_DEG
from pursuitlab.analysis.tasks.table import Row

#: Rebound nystagmus fades within seconds, so it is measured in this span after the return.
REBOUND_S = (0.5, 6.0)
#: The direction of the centre from each side.
INWARDS = {"left": 1 + 0j, "right": -1 + 0j, "up": -1j, "down": 1j}


def find_holds(block: Block) -> Findings:
    """Return fixation's rows, each with its side and, back at the centre, the side before it."""
    found = fixation.find_holds(block)
    for row in found.rows:
        row["side"] = side = _side(complex(*row["place_deg"]))
        if side in INWARDS and not block.records(INWARDS[side]):
            row["fault"] = "the gaze was not recorded on the target's axis"
    for before, row in pairwise(found.rows):
        if row["side"] == "centre" != before["side"]:
            row["after"] = before["side"] if before["fault"] is None else None
            start_s, end_s = (row["time_s"] - fixation.SETTLING_S + each for each in REBOUND_S)
            row["rebound"] = fixation.slow_phases(block, start_s, min(end_s, row["end_s"]))
    return found


def estimates(rows: Sequence[Row]) -> dict[str, Estimate]:
    """Return the measures. Rebound is positive towards the side that was held before."""
    found = {}
    for side, inwards in INWARDS.items():
        if held := [row for row in rows if row["side"] == side]:
            found[f"{side}_drift_deg_s"] = fixation.drift(valid(held), [inwards] * len(valid(held)))
    if returns := [row for row in rows if "after" in row]:
        returns = [row for row in valid(returns) if row["after"]]
        outwards = [-INWARDS[row["after"]] for row in returns]
        found["rebound_drift_deg_s"] = fixation.drift(returns, outwards, "rebound")
    return found | fixation.steadiness([row for row in valid(rows) if row["side"] != "centre"])


def objection(rows: Sequence[Row]) -> str | None:
    """Return why nothing was measured, if no hold at a side could be."""
    sides = [row for row in rows if row["side"] != "centre"]
    if not sides or valid(sides):
        return None
    return f"No hold at a side could be measured, because {sides[0]['fault']}."


def _side(place_deg: complex) -> str:
    if abs(place_deg) < CENTRE_DEG:
        return "centre"
    return min(INWARDS, key=lambda side: (place_deg * INWARDS[side].conjugate()).real)
