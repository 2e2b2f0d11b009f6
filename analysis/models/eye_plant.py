"""Paper I's closed loop (15), integrated for several runs at once.

The globe's damping and each active muscle are stiff, so they take implicit steps. The runs
advance side by side through arithmetic without branches or library calls, which the compiler
turns into vector instructions: a fit gets its derivatives for the price of one run.
"""

import math
from collections import namedtuple
from typing import TYPE_CHECKING

import numpy as np

from pursuitlab.analysis.models.compiled import compiled, inlined
from pursuitlab.analysis.settings import GreyboxConstants
from pursuitlab.analysis.track import GRID_HZ
from pursuitlab.records.arrays import Floats

if TYPE_CHECKING:
    Plant = GreyboxConstants
else:
    # The same fields, in a form that compiled code can read.
    Plant = namedtuple("Plant", GreyboxConstants.model_fields)

_LANES = 4
#: The force-length curve (7) reaches zero, and is a divisor.
_LEAST_FORCE_LENGTH = 0.001


def follow(
    velocity_deg_s: Floats,
    runs: Floats,
    constants: GreyboxConstants,
    substeps: int,
    first_order: bool = False,
) -> Floats:
    """Return the eye's ``(runs, n + 1)`` positions for ``(runs, n)`` target velocities.

    Each row of ``runs`` is Mk, Mm and the initial position. The other states start at zero.
    """
    lanes = np.arange(-(-len(runs) // _LANES) * _LANES) % len(runs)
    state = np.zeros((7, len(lanes)))
    state[:3] = runs[lanes].T
    drive = np.ascontiguousarray(velocity_deg_s[lanes].T)
    position_deg = np.tile(state[2], (len(drive) + 1, 1))
    integrate = _first_order_loop if first_order else _muscle_loop
    integrate(drive, state, Plant(**constants.model_dump()), substeps, position_deg)
    return position_deg.T[: len(runs)]


@compiled
def _muscle_loop(drive: Floats, state: Floats, p: Plant, substeps: int, eye_deg: Floats) -> None:
    step_s = 1 / (GRID_HZ * substeps)
    mk, mm, position, velocity = state[0], state[1], state[2], state[3]
    control, lateral, medial = state[4], state[5], state[6]
    for now in range(len(drive)):
        wanted = drive[now]
        for _ in range(substeps):
            for k in range(len(mk)):
                torque = lateral[k] - medial[k] - p.kg * position[k]
                speed = (p.jg * velocity[k] + step_s * torque) * (1 / (p.jg + step_s * p.bg))
                angle = position[k] + step_s * speed
                signal = control[k] + step_s * (mk[k] * abs(speed) + mm[k]) * (wanted[k] - speed)
                lateral[k] = _tendon_force(lateral[k], signal, angle, speed, step_s, p)
                medial[k] = _tendon_force(medial[k], -signal, -angle, -speed, step_s, p)
                position[k], velocity[k], control[k] = angle, speed, signal
        for k in range(len(mk)):
            eye_deg[now + 1, k] = position[k]


@inlined
def _tendon_force(
    force: float, activation: float, angle: float, speed: float, step_s: float, p: Plant
) -> float:
    """Advance one muscle by (4) to (13). It shortens as ``angle`` grows."""
    deg_per_cm = 180 / (math.pi * p.r)
    length = p.lmp - p.lts - (angle + force * (1 / p.ktl)) * (1 / deg_per_cm)
    tendon = p.kte * force + p.ktl if force < p.ftc else p.ks
    growth = _exp(p.kme * deg_per_cm * (length - p.lms))
    curved, straight = p.kml / p.kme * (growth - 1), deg_per_cm * p.kpm * (length - p.lmc) + p.fmc
    passive = 0.0 if length < p.lms else (curved if length < p.lmc else straight)
    stiffness = 0.0 if length < p.lms else (p.kml * growth if length < p.lmc else p.kpm)
    relaxed = force - step_s * speed * tendon * stiffness / (tendon + stiffness)

    force_length = max(1 - ((length - p.lopt) * (1 / (p.lopt * p.w))) ** 2, _LEAST_FORCE_LENGTH)
    active = max(activation, p.c) * p.fmax * force_length
    cubic = step_s * tendon * deg_per_cm * p.vmax / active
    bracket = _cubic_root(cubic, (force - step_s * tendon * speed - passive) / active - 1)
    return float(passive + active * (1 + bracket) if activation >= p.c else relaxed)


@inlined
def _exp(x: float) -> float:
    """Return the exponential, within one part in a million from 0 to 3."""
    y = x * (1 / 32)
    value = (1 + y) + y * y * ((1 / 2 + y * (1 / 6)) + y * y * (1 / 24))
    for _ in range(5):
        value *= value
    return value


@inlined
def _cubic_root(b: float, d: float) -> float:
    """Solve ``z + b z^3 = d`` by two of Halley's steps from a guess that is close for any d."""
    z = d / math.sqrt(math.sqrt(1 + 3 * b * d * d))
    for _ in range(2):
        square = b * z * z
        excess, slope = z + z * square - d, 1 + 3 * square
        z -= excess * slope / (slope * slope - 3 * b * z * excess)
    return z


@compiled
def _first_order_loop(
    drive: Floats, state: Floats, p: Plant, substeps: int, eye_deg: Floats
) -> None:
    """Close the loop around Nuding's plant: a first-order lag from the control to the velocity.

    Its time constant is the globe's, ``Bg / Kg``, and its gain is ``Fmax / Kg``.
    """
    step_s = 1 / (GRID_HZ * substeps)
    mk, mm, position, velocity, control = state[0], state[1], state[2], state[3], state[4]
    for now in range(len(drive)):
        wanted = drive[now]
        for _ in range(substeps):
            for k in range(len(mk)):
                velocity[k] += step_s * (p.fmax * control[k] - p.kg * velocity[k]) / p.bg
                position[k] += step_s * velocity[k]
                gain = mk[k] * abs(velocity[k]) + mm[k]
                control[k] += step_s * gain * (wanted[k] - velocity[k])
        for k in range(len(mk)):
            eye_deg[now + 1, k] = position[k]
