"""Smart Eye Pro as a tracker. It only listens, so it needs no licence for remote control."""

import math

import numpy as np

from pursuitlab.drivers.device_clock import DeviceClock
from pursuitlab.drivers.interface import Driver, Surroundings
from pursuitlab.drivers.smart_eye.emulator import SmartEyeEmulator
from pursuitlab.drivers.smart_eye.gaze import USED, GazeReader
from pursuitlab.drivers.smart_eye.listener import Listener
from pursuitlab.drivers.smart_eye.order import PACE_WINDOW_S, Frame, Order, Pace
from pursuitlab.drivers.smart_eye.packet import MalformedPacketError, decode
from pursuitlab.drivers.smart_eye.settings import (
    NEEDED,
    EmulatorSettings,
    SmartEyeSettings,
    Stream,
)
from pursuitlab.records.arrays import Records
from pursuitlab.records.recording import Origin
from pursuitlab.records.samples import GAZE

#: After this long without a new frame, something is wrong.
SILENCE_S = 0.6
#: The first samples are held until their time unit has been seen to be right.
PROBATION_S = PACE_WINDOW_S + 0.2


class SmartEyeDriver(Driver[SmartEyeSettings]):
    """Gaze from the intersection with the named screen."""

    label = "Smart Eye Pro"
    settings_type = SmartEyeSettings
    calibrated_by = "mapping"

    def __init__(self, settings: SmartEyeSettings, surroundings: Surroundings) -> None:
        super().__init__(settings, surroundings)
        self._emulator: SmartEyeEmulator | None = None
        # A rehearsal has a port of its own, so that no real tracker's gaze mixes in.
        self._listener = (
            Listener(0, None) if settings.emulate else Listener(settings.port, settings.address)
        )
        if settings.emulate:
            stream = settings.model_dump(include=set(Stream.model_fields))
            values = settings.emulator.model_dump() | stream | {"port": self._listener.port}
            self._emulator = SmartEyeEmulator(EmulatorSettings(**values), surroundings)
        self._order, self._pace, self._clock = Order(), Pace(settings.tick_ns), DeviceClock()
        self._gaze = GazeReader(settings, surroundings.screen)
        self._held: list[Records] = []
        self._trusted_from_s = math.inf
        self._last_frame_s = surroundings.clock()
        #: When the last datagram came, and why it would be of no use if no frame came of it.
        self._heard: tuple[float, str] = (-math.inf, "")

    @classmethod
    def origin_of(cls, settings: SmartEyeSettings) -> Origin:
        """Return ``simulated`` in a rehearsal."""
        return "simulated" if settings.emulate else cls.origin

    def read(self) -> Records:
        """Return the new frames. One that follows a gap first waits for what is missing."""
        if self._emulator:
            self._emulator.step()
        datagrams = list(self._listener.datagrams())
        now_s = self.surroundings.clock()
        for datagram in datagrams:
            self._heard = now_s, self._take(datagram, now_s)
        if frames := self._order.release(now_s):
            self._last_frame_s = now_s
            self._trusted_from_s = min(self._trusted_from_s, frames[0].arrival_s + PROBATION_S)
            self._hold(frames)
        if silence := self._silence(now_s):
            self._clock.restart()  # The tracker's clock may stand still while it sends nothing.
        self.problem = silence or self._pace.problem or self._gaze.problem
        if not self._held or now_s < self._trusted_from_s:
            return np.empty(0, GAZE)
        held, self._held = self._held, []
        return held[0] if len(held) == 1 else np.concatenate(held)

    def close(self) -> None:
        """Free the port."""
        self._listener.close()
        if self._emulator:
            self._emulator.close()

    def _take(self, datagram: bytes, now_s: float) -> str:
        try:
            items = decode(datagram, USED)
        except MalformedPacketError as error:
            return f"What comes on UDP port {self._listener.port} is not Smart Eye's: {error}."
        if missing := [name for name in NEEDED if name not in items]:
            return (
                f"The stream lacks {' and '.join(missing)}: select that in Smart Eye Pro's output."
            )
        self._order.add(Frame(items["TimeStamp"], items["FrameNumber"], now_s, items))
        return "Packets come, but their FrameNumber or TimeStamp stands still. Start tracking."

    def _hold(self, frames: list[Frame]) -> None:
        self._pace.watch(frames[-1])
        if self._pace.problem:
            self._held.clear()
            self._clock.restart()
            return
        samples = self._gaze.samples([frame.items for frame in frames])
        stamps_s = np.array([frame.ticks for frame in frames], float) * self.settings.tick_ns / 1e9
        samples["device_time_s"] = stamps_s
        samples["time_s"] = self._clock.times_s(stamps_s, frames[-1].arrival_s)
        self._held.append(samples)

    def _silence(self, now_s: float) -> str | None:
        if now_s - self._last_frame_s < SILENCE_S:
            return None
        heard_s, cause = self._heard
        never_a_frame = math.isinf(self._trusted_from_s)
        if cause and (never_a_frame or heard_s - self._last_frame_s > SILENCE_S / 2):
            return cause
        listener = self._listener
        advice = "Check the cable, the firewall and that Smart Eye Pro is tracking and sends there."
        if listener.stranger:
            advice = f"Packets from {listener.stranger} are ignored: is 'address' right?"
        elif not self.settings.address:
            advice += " If it runs on another computer, set 'address' (Tracker's computer)."
        return f"No packets come to {listener.host}, UDP port {listener.port}. {advice}"
