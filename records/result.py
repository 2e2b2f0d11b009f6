"""What the analysis found in one trial, in the plain form that is stored and shown."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pursuitlab.records.arrays import Floats


@dataclass(frozen=True, eq=False)
class Result:
    """Numbers and plottable arrays, both described in docs/results.md.

    ``summary`` is strict JSON: a withheld value is ``None``, never NaN. Showing a result needs
    none of the code that made it, so the window never loads the models.
    """

    summary: Mapping[str, Any]
    curves: Mapping[str, Floats]
