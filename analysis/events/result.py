"""A label for each sample of a recording, and the events that the labels make."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pursuitlab.analysis.events.labels import LABELS, OTHER, Codes, codes_of, stretches
from pursuitlab.analysis.events.table import event_columns
from pursuitlab.analysis.series import during, holds_any
from pursuitlab.records.arrays import Floats, Ints
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording

if TYPE_CHECKING:
    import pandas as pd

#: A loss no longer than this does not end an event. It is too brief to hide a saccade.
DROPOUT_S = 0.035
#: An event ends where samples were not delivered for longer than this.
PAUSE_S = 0.1


@dataclass(frozen=True, eq=False)
class Events:
    """Labels for every sample row, lost ones included. Times are the recording's own."""

    recording: Recording
    #: Each sample's place in ``LABELS``.
    codes: Codes
    #: From the method ``shape``: how sure it is of pursuit, from 0 to 1, NaN where it cannot say.
    confidence: Floats | None = None

    @classmethod
    def from_labels(cls, recording: Recording, labels: ArrayLike) -> "Events":
        """Take one of ``LABELS`` for each sample, as a coder gave them."""
        codes = codes_of(labels)
        if codes.shape != recording.time_s.shape:
            count = len(recording.time_s)
            raise PursuitLabError(f"{recording.name}: {codes.size} labels for {count} samples")
        return cls(recording, codes)

    def relabelled(self, start_s: float, stop_s: float, label: str) -> "Events":
        """Return a copy in which the samples from ``start_s`` up to ``stop_s`` have a new label."""
        chosen = during(np.sort([[start_s, stop_s]]), self.recording.time_s)
        return replace(self, codes=np.where(chosen, codes_of(label), self.codes))

    @cached_property
    def labels(self) -> NDArray[np.str_]:
        """One of ``LABELS`` for each sample."""
        return np.array(LABELS)[self.codes]

    def spans(self, label: str) -> Floats:
        """Return the start and end of each event with this label, as ``(k, 2)`` seconds."""
        return np.asarray(self._spans_s[self.codes[self._rows[:, 0]] == codes_of(label)])

    def table(self) -> "pd.DataFrame":
        """Return a row for each event, with NaN for what the data cannot support."""
        import pandas as pd  # It takes longer to import than most detections take.

        rows = self._rows
        columns = event_columns(self.recording, rows, self.codes[rows[:, 0]], self._spans_s)
        return pd.DataFrame(columns)

    @cached_property
    def _period_s(self) -> float:
        return float(np.nan_to_num(1 / self.recording.rate_hz))

    @cached_property
    def _rows(self) -> Ints:
        """Each event's first row and the one after its last."""
        time_s, starts = self.recording.time_s, stretches(self.codes)[:, 0]
        kinds, inner = self.codes[starts], np.column_stack((starts[1:-1], starts[2:]))
        dropout = (kinds[1:-1] == OTHER) & (kinds[:-2] == kinds[2:])
        dropout &= np.diff(time_s[inner])[:, 0] <= DROPOUT_S
        dropout &= ~holds_any(inner, np.logical_or(*np.isfinite(self.recording.gaze_deg).T))
        pauses = np.flatnonzero(np.diff(time_s) > PAUSE_S + self._period_s) + 1
        starts = np.union1d(np.setdiff1d(starts, inner[dropout]), pauses)
        return np.column_stack((starts, np.append(starts, len(time_s))[1:]))

    @cached_property
    def _spans_s(self) -> Floats:
        time_s, (start, stop) = self.recording.time_s, self._rows.T
        last_s, next_s = time_s[stop - 1], np.append(time_s, np.inf)[stop]
        end_s = np.where(next_s - last_s < 2.5 * self._period_s, next_s, last_s + self._period_s)
        return np.column_stack((time_s[start], end_s))
