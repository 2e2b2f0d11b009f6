"""Anti-saccades, scored as in Antoniades et al. (2013, Vision Research 84:1)."""

from collections.abc import Sequence

import numpy as np

from pursuitlab.analysis.tasks.estimates import Estimate, average, valid
from pursuitlab.analysis.tasks.table import Row


def estimates(rows: Sequence[Row]) -> dict[str, Estimate]:
    """Return the measures. An error is a first saccade towards the target."""
    answers = valid(rows)
    errors = [row for row in answers if row["towards"]]
    correct = [row for row in answers if not row["towards"]]
    return {
        "error_fraction": average(answers, "towards", np.mean),
        "corrected_fraction": average(errors, "reversed", np.mean),
        "latency_s": average(correct, "latency_s"),
        "error_latency_s": average(errors, "latency_s"),
        "correction_time_s": average(errors, "reversal_s"),
        "gain": average(correct, "gain"),
        "peak_velocity_deg_s": average(correct, "peak_velocity_deg_s"),
    }
