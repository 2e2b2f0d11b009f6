"""A target with white Gaussian acceleration that bounces off the edges.

D. Jansson, licentiate thesis (Uppsala University, 2014), Paper II, section 4, method 1.
"""

from dataclasses import dataclass
from math import ceil
from random import Random

import numpy as np

from pursuitlab.records.arrays import Floats

STEP_S = 1 / 60


@dataclass(frozen=True, eq=False)
class Bouncing:
    """Free flight, folded between walls at ``±reach_deg``. Each array has a row for each step."""

    position_deg: Floats
    velocity_deg_s: Floats
    acceleration_deg_s2: Floats
    reach_deg: float

    def __call__(self, time_s: Floats) -> Floats:
        """Return the ``(n, 2)`` positions."""
        step = np.minimum(time_s / STEP_S, len(self.position_deg) - 1).astype(int)
        since_s = (time_s - step * STEP_S)[:, None]
        mean_velocity_deg_s = (
            self.velocity_deg_s[step] + self.acceleration_deg_s2[step] * since_s / 2
        )
        free_deg = self.position_deg[step] + mean_velocity_deg_s * since_s
        reach_deg = self.reach_deg
        return np.asarray(
            np.abs((free_deg - reach_deg) % (4 * reach_deg) - 2 * reach_deg) - reach_deg
        )


def bouncing_path(
    duration_s: float, seed: int, reach_deg: float, max_speed_deg_s: float
) -> Bouncing:
    """Return a path from rest in the centre, with the noise scaled to just reach the speed."""
    acceleration = _gaussian_pairs(ceil(duration_s / STEP_S), Random(seed))
    velocity = np.vstack([[0, 0], acceleration.cumsum(axis=0) * STEP_S])
    travel = (velocity[:-1] + velocity[1:]) / 2 * STEP_S
    position = travel.cumsum(axis=0) - travel
    scale = max_speed_deg_s / np.linalg.norm(velocity, axis=1).max()
    return Bouncing(scale * position, scale * velocity[:-1], scale * acceleration, reach_deg)


def _gaussian_pairs(count: int, random: Random) -> Floats:
    # Box and Muller's transform, because only random() is promised never to change for a seed.
    size, turn = np.reshape([random.random() for _ in range(2 * count)], (count, 2)).T
    pairs = np.sqrt(-2 * np.log1p(-size)) * np.exp(2j * np.pi * turn)
    return np.column_stack([pairs.real, pairs.imag])
