"""The target as the simulated eye knows it: where it is, and how it moves apart from jumps."""

import numpy as np

from pursuitlab.records.arrays import Bools, Floats, Ints
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import task_code
from pursuitlab.records.task import Task

#: Movement within one frame, beyond that of the frames either side, that is seen as a jump.
JUMP_DEG = 0.75
#: Between frames further apart than this, the target glides however far it goes.
LONGEST_JUMP_S = 0.1
#: Further back than the longest latency looks.
MEMORY_S = 2.0
#: What the target does in this last stretch before a saccade cannot change the saccade.
DEAD_TIME_S = 0.1


class Sight:
    """The recent frames. Where no target is drawn, the eye takes the centre for it."""

    def __init__(self, start_s: float, position_deg: Floats) -> None:
        # The target has always stood at its first position.
        time_s = np.array([start_s - 2 * MEMORY_S, start_s - MEMORY_S, start_s])
        self._frames = Target(time_s, np.tile(position_deg, (3, 1)))
        #: The path so far, up to the last frame but one: only the next frame tells a jump.
        self.drawn = Target(time_s[:2], np.nan_to_num(self._frames.position_deg[:2]))
        #: The same path with its jumps taken out, from an arbitrary origin.
        self.glide = Target(time_s[:2], np.zeros((2, 2)))
        #: The time of the last frame before each jump, and of the first after it.
        self.jumps_s: Floats = np.empty((0, 2))
        #: The code of each task that was set, and from when it holds.
        self._tasks: Ints = np.array([task_code(None)])
        self._tasks_from_s: Floats = np.array([-np.inf])

    @property
    def known_until_s(self) -> float:
        """The time up to which no later frame will change what was seen."""
        return float(self.drawn.time_s[-1])

    def add(self, frames: Target) -> None:
        """Take in more frames, leaving out any that is not later than all before it."""
        joined = _joined(self._frames, frames.time_s, frames.position_deg)
        latest_s = np.maximum.accumulate(joined.time_s)
        in_order = np.concatenate([[True], joined.time_s[1:] > latest_s[:-1]])
        time_s, position_deg = joined.time_s[in_order], joined.position_deg[in_order]
        self._frames = Target(time_s[-3:], position_deg[-3:])
        steps_deg, jumped = _smooth_steps(time_s, position_deg)
        settled_s = time_s[2:-1]
        glide_deg = self.glide.position_deg[-1] + np.cumsum(steps_deg, axis=0)
        self.drawn = _joined(self.drawn, settled_s, np.nan_to_num(position_deg[2:-1]))
        self.glide = _joined(self.glide, settled_s, glide_deg)
        jumps_s = np.column_stack([time_s[1:-2][jumped], settled_s[jumped]])
        self.jumps_s = np.concatenate([self.jumps_s, jumps_s])

    def instruct(self, time_s: Floats, tasks: Ints) -> None:
        """Take in the task code of each frame. A new task acts one dead time later."""
        changed = np.diff(tasks, prepend=self._tasks[-1]) != 0
        self._tasks = np.append(self._tasks, tasks[changed])
        self._tasks_from_s = np.append(self._tasks_from_s, time_s[changed] + DEAD_TIME_S)

    def remembers(self, task: Task) -> bool:
        """Tell whether a task holds at any time that can still move the eye."""
        return task_code(task) in self._tasks

    def doing(self, task: Task, time_s: Floats) -> Bools:
        """Tell for each time whether that task holds."""
        if not self.remembers(task):
            return np.zeros(len(time_s), bool)
        latest = np.searchsorted(self._tasks_from_s, time_s, side="right") - 1
        return np.asarray(self._tasks[latest] == task_code(task))

    def hold(self, until_s: float) -> None:
        """Take it that the last frame stayed on the screen until then."""
        time_s = np.array([until_s, until_s + 1e-6])
        self.add(Target(time_s, self._frames.position_deg[[-1, -1]]))

    def forget(self, now_s: float) -> None:
        """Drop what can no longer move the eye."""
        first = max(int(np.searchsorted(self.drawn.time_s, now_s - MEMORY_S)) - 1, 0)
        self.drawn = Target(self.drawn.time_s[first:], self.drawn.position_deg[first:])
        self.glide = Target(self.glide.time_s[first:], self.glide.position_deg[first:])
        self.jumps_s = self.jumps_s[self.jumps_s[:, 1] > now_s - MEMORY_S]
        current = int(np.searchsorted(self._tasks_from_s, now_s - DEAD_TIME_S)) - 1
        self._tasks, self._tasks_from_s = self._tasks[current:], self._tasks_from_s[current:]


def _joined(path: Target, time_s: Floats, position_deg: Floats) -> Target:
    return Target(
        np.concatenate([path.time_s, time_s]), np.concatenate([path.position_deg, position_deg])
    )


def _smooth_steps(time_s: Floats, position_deg: Floats) -> tuple[Floats, Bools]:
    """Return each step but the first and last without its jump, and whether it had one."""
    intervals_s = np.diff(time_s)[:, None]
    # Appearing and vanishing are jumps to and from the centre, never movement.
    velocity_deg_s = np.nan_to_num(np.diff(position_deg, axis=0)) / intervals_s
    before, during, after = velocity_deg_s[:-2], velocity_deg_s[1:-1], velocity_deg_s[2:]
    median_deg_s = np.clip(during, np.minimum(before, after), np.maximum(before, after))
    intervals_s = intervals_s[1:-1]
    # A late frame falls a whole step behind and the next makes it up: neither is a jump.
    excess_deg_s = np.hypot(*(during - median_deg_s).T) - np.hypot(*median_deg_s.T)
    stands_out = excess_deg_s * intervals_s[:, 0] > JUMP_DEG
    leapt = stands_out & (intervals_s[:, 0] <= LONGEST_JUMP_S)
    steps_deg = np.where(leapt[:, None], median_deg_s, during) * intervals_s
    seen_steps_deg = np.diff(np.nan_to_num(position_deg), axis=0)[1:-1]
    return steps_deg, np.hypot(*(seen_steps_deg - steps_deg).T) > JUMP_DEG
