"""The simulated eye as the bytes of an amplifier, with the faults of electrodes and cables."""

import math
from collections import deque

import numpy as np

from pursuitlab.drivers.eog.settings import CYTON_FULL_SCALE_UV, EmulatorSettings
from pursuitlab.drivers.eye.blinks import Lids
from pursuitlab.drivers.eye.settings import EyeSettings
from pursuitlab.drivers.interface import Surroundings
from pursuitlab.drivers.simulated import SimulatedDriver
from pursuitlab.records.arrays import Floats

#: A closed lid, on the horizontal and the vertical channel.
BLINK_UV = np.array([10.0, 250.0])
#: The drift's speed is steady in part, and in part swings with these periods.
DRIFT_PERIODS_S = np.array([47.0, 113.0])
#: The mains is a little off its frequency, and has a third harmonic.
MAINS_ERROR_HZ, THIRD_HARMONIC = 0.07, 0.2
COUNTER_CYCLE = 256
CYTON_LARGEST_COUNT = 2**23 - 1


class SimulatedAmplifier:
    """Samples from the moment that it is made, whether or not anybody listens."""

    def __init__(self, settings: EmulatorSettings, surroundings: Surroundings) -> None:
        self._settings, self._clock = settings, surroundings.clock
        self._start_s = surroundings.clock()
        rate_hz = settings.rate_hz * (1 + settings.drift_ppm / 1e6)
        person = EyeSettings(**settings.model_dump(include=set(EyeSettings.model_fields)))
        # Electrodes have none of a camera's errors, and see blinks in their own way.
        bare = {"rate_hz": rate_hz, "noise_deg": 0.0, "offset_deg": 0.0, "blinks_per_min": 0.0}
        self._eye = SimulatedDriver(person.model_copy(update=bare), surroundings)
        lids, self._noise, self._faults = np.random.default_rng([settings.seed, 2]).spawn(3)
        self._lids = Lids(person.parameters.blinks_per_min, lids)
        self._phases = self._noise.uniform(0, 2 * np.pi, (3, 2))
        corners_hz = [settings.highpass_hz] * settings.highpass_poles
        corners_hz.append(settings.undeclared_highpass_hz)
        self._stages = [_HighPass(each_hz, rate_hz) for each_hz in corners_hz if each_hz]
        self._count = 0
        self._queue: deque[tuple[float, bytes]] = deque()

    @property
    def plugged_in(self) -> bool:
        """Whether the cable is in at this moment."""
        after_s, out_s = self._settings.unplug_after_s, self._settings.unplug_s
        return (self._clock() - self._start_s) % (after_s + out_s) <= after_s

    def due(self) -> bytes:
        """Return what has come to be sent since the last call."""
        if len(samples := self._eye.read()):
            time_s = samples["device_time_s"]
            channels_uv = self._channels_uv(time_s, np.array(samples["left_deg"], dtype=float))
            for sample_s, pair_uv in zip(time_s.tolist(), channels_uv.tolist(), strict=True):
                self._post(sample_s, self._encode(pair_uv))
        elapsed_s, due = self._clock() - self._start_s, []
        while self._queue and self._queue[0][0] <= elapsed_s:
            due.append(self._queue.popleft()[1])
        return b"".join(due) if self.plugged_in else b""

    def _channels_uv(self, time_s: Floats, eye_deg: Floats) -> Floats:
        settings, column_s = self._settings, time_s[:, None]
        mixed_deg = eye_deg + settings.cross_talk * eye_deg[:, ::-1] * [1, -1]
        signal_uv = mixed_deg * [settings.horizontal_uv_per_deg, settings.vertical_uv_per_deg]
        signal_uv += np.outer(self._lids.advance(time_s)[0], BLINK_UV)
        turns = 2 * np.pi / DRIFT_PERIODS_S
        swing_s = sum(np.sin(turns[k] * column_s + self._phases[k]) / turns[k] for k in range(2))
        signal_uv += (settings.offset_uv + settings.drift_uv_s * (column_s + swing_s / 2)) * [1, -1]
        for stage in self._stages:
            signal_uv = stage.filtered(signal_uv)
        phase = 2 * np.pi * (settings.mains_hz + MAINS_ERROR_HZ) * column_s + self._phases[2]
        signal_uv += settings.hum_uv * (np.sin(phase) + THIRD_HARMONIC * np.sin(3 * phase))
        signal_uv += self._noise.normal(0, settings.noise_uv, signal_uv.shape)
        limit_uv = min(settings.full_scale_uv or math.inf, CYTON_FULL_SCALE_UV)
        return np.asarray(np.clip(signal_uv, -limit_uv, limit_uv))

    def _encode(self, pair_uv: list[float]) -> bytes:
        self._count = (self._count + 1) % COUNTER_CYCLE
        if self._settings.device == "lines":
            counter = f",{self._count}" if self._settings.counter else ""
            return f"{pair_uv[0]:.1f},{pair_uv[1]:.1f}{counter}\r\n".encode()
        counts = (round(uv / CYTON_FULL_SCALE_UV * CYTON_LARGEST_COUNT) for uv in pair_uv)
        channels = b"".join(count.to_bytes(3, "big", signed=True) for count in counts)
        return bytes([0xA0, self._count]) + channels.ljust(30, b"\0") + b"\xc0"

    def _post(self, time_s: float, message: bytes) -> None:
        faults = self._settings
        lose, garble = self._faults.random(2).tolist()
        if garble < faults.garbage:
            message = bytes(self._faults.integers(128, 256, 6).tolist()) + message[-2:]
        if lose >= faults.loss:
            burst_s = faults.burst_s
            sent_s = math.ceil(time_s / burst_s) * burst_s if burst_s else time_s
            self._queue.append((sent_s + faults.latency_s, message))


class _HighPass:
    """A resistor and a capacitor, which is charged to the first sample."""

    def __init__(self, corner_hz: float, rate_hz: float) -> None:
        self._decay = math.exp(-2 * math.pi * corner_hz / rate_hz)
        self._charge_uv: Floats | None = None

    def filtered(self, input_uv: Floats) -> Floats:
        output_uv = np.empty_like(input_uv)
        charge_uv = input_uv[0] if self._charge_uv is None else self._charge_uv
        for row, sample_uv in enumerate(input_uv):
            before_uv, charge_uv = charge_uv, sample_uv + (charge_uv - sample_uv) * self._decay
            output_uv[row] = sample_uv - (before_uv + charge_uv) / 2
        self._charge_uv = charge_uv
        return output_uv
