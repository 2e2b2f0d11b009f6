"""Puts frames back in order, and verifies the unit of their stamps."""

from typing import Any, NamedTuple

#: How long a frame waits for a missing one before it.
PATIENCE_S = 0.05
#: If only old frames come for this long, and this many of them, the tracker has restarted.
RESTART_S = 0.2
RESTART_FRAMES = 3
MOST_OLD_FRAMES = 4096
#: The stamps' pace is compared with our clock's over this time, and may differ by this factor.
PACE_WINDOW_S = 0.4
PACE_TOLERANCE = 2.0


class Frame(NamedTuple):
    """One packet. Frames sort by their stamps, which outlast a counter that wraps or is reset."""

    ticks: int
    number: int
    arrival_s: float
    items: dict[str, Any]


class Order:
    """Lets each frame through once, in order. One that is too late for its turn is lost."""

    def __init__(self) -> None:
        self._last: Frame | None = None
        self._waiting: dict[int, Frame] = {}
        self._old: dict[int, Frame] = {}

    def add(self, frame: Frame) -> None:
        """Take a frame as it arrives."""
        if self._last and frame.ticks <= self._last.ticks:
            if len(self._old) < MOST_OLD_FRAMES:
                self._old.setdefault(frame.ticks, frame)
        elif not self._last or frame.number != self._last.number:
            self._old.clear()
            self._waiting.setdefault(frame.number, frame)

    def release(self, now_s: float) -> list[Frame]:
        """Return the frames that need wait no longer."""
        if not self._waiting and self._restarted():
            self._waiting = {frame.number: frame for frame in self._old.values()}
            self._last, self._old = None, {}
        released = []
        for frame in sorted(self._waiting.values()):
            in_turn = self._last and frame.number == (self._last.number + 1) % 2**32
            if not in_turn and now_s - frame.arrival_s < PATIENCE_S:
                break
            del self._waiting[frame.number]
            if not self._last or frame.ticks > self._last.ticks:
                released.append(frame)
                self._last = frame
        return released

    def _restarted(self) -> bool:
        if len(self._old) < RESTART_FRAMES:
            return False
        first, last = next(iter(self._old.values())), next(reversed(self._old.values()))
        return last.arrival_s - first.arrival_s >= RESTART_S or len(self._old) >= MOST_OLD_FRAMES


class Pace:
    """Watches whether the stamps keep pace with our clock in the unit that was set."""

    def __init__(self, tick_ns: float) -> None:
        self._tick_ns = tick_ns
        self._anchor: Frame | None = None
        self._last_ratio = 1.0
        self._verified = False
        self.problem: str | None = None

    def watch(self, frame: Frame) -> None:
        """Take the newest frame of a batch."""
        anchor = self._anchor
        if anchor and frame.ticks > anchor.ticks:
            elapsed_s = frame.arrival_s - anchor.arrival_s
            if elapsed_s < PACE_WINDOW_S:
                return
            self._judge(elapsed_s * 1e9 / (frame.ticks - anchor.ticks) / self._tick_ns)
        self._anchor = frame

    def _judge(self, ratio: float) -> None:
        # Once verified, one odd window is a hold-up or a clock that was set. Two alike are not.
        ratios = [ratio, self._last_ratio] if self._verified else [ratio]
        self._last_ratio = ratio
        if min(ratios) > PACE_TOLERANCE or max(ratios) < 1 / PACE_TOLERANCE:
            tick_ns = ratio * self._tick_ns
            self.problem = (
                f"TimeStamp counts in steps of about {float(f'{tick_ns:.1g}'):.10g} ns, not "
                f"{self._tick_ns:.10g} ns. Set 'tick_ns', or play a recording at its true speed."
            )
        else:
            self._verified, self.problem = True, None
