"""What turns a tracker's raw samples into gaze. It is applied on reading: samples stay raw."""

from typing import Literal, TypeAlias

import numpy as np
from pydantic import Field

from pursuitlab.records.arrays import Floats, Records
from pursuitlab.records.eog.conversion import EogScale
from pursuitlab.records.recording import Target, eyes_of
from pursuitlab.records.settings import Settings

EyeChoice: TypeAlias = Literal["both", "left", "right"]


def polynomial_terms(point_deg: Floats) -> Floats:
    """Return 1, x, y, xy, x² and y² of ``(n, 2)`` points. The first three make a map affine."""
    x, y = point_deg.T
    return np.column_stack([np.ones_like(x), x, y, x * y, x * x, y * y])


class Calibration(Settings):
    """A tracker that calibrates itself needs no mapping, and keeps only the choice of eye."""

    eye: EyeChoice = "both"
    #: For each eye, the weights of the first ``polynomial_terms`` in x and in y.
    mappings: dict[str, list[tuple[float, float]]] = Field(default_factory=dict)
    eog: EogScale | None = None

    def eyes_deg(self, samples: Records, target: Target | None = None) -> dict[str, Floats]:
        """Return the calibrated gaze of rows of ``GAZE``, for the eyes that are in use."""
        if self.eog:
            return {"gaze": self.eog.gaze_deg(samples, target)}
        raw_deg = {
            eye: eye_deg
            for eye, eye_deg in eyes_of(samples).items()
            if self.eye in ("both", eye) or eye == "gaze"
        }
        if not self.mappings:
            return raw_deg
        return {
            eye: polynomial_terms(raw_deg[eye])[:, : len(weights)] @ np.array(weights)
            for eye, weights in self.mappings.items()
            if eye in raw_deg
        }
