import pickle

import numpy as np
import pytest
from driver_bench import Bench, drawn, frames_of, waves_deg

from pursuitlab.drivers.eye import EyeSettings, simulate
from pursuitlab.drivers.simulated import SimulatedDriver, SimulatedSettings
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import FRAME, blank

NO_FRAMES = blank(FRAME, 0)


@pytest.mark.parametrize(
    ("refresh_hz", "overrides"),
    [
        (60, {"rate_hz": 2000}),
        (144, {"rate_hz": 60, "resonance_hz": 2}),
        (30, {"pursuit_latency_s": 0}),
        (60, {"pursuit_latency_s": 0.5}),
    ],
)
def test_live_samples_equal_offline_ones_however_they_are_read(refresh_hz, overrides):
    random = np.random.default_rng(0)
    time_s = drawn(duration_s=6, refresh_hz=refresh_hz).time_s
    stalled = (time_s > 2) & (time_s < 2.18)
    time_s = time_s[~stalled & ((random.random(len(time_s)) > 0.05) | (time_s < 0.1))]
    position_deg = waves_deg(time_s) + 6 * (time_s[:, None] > 3)
    position_deg[(time_s > 4) & (time_s < 4.5)] = np.nan
    frames = frames_of(Target(time_s, position_deg), 0.0)
    settings = EyeSettings(profile="parkinsonian", blinks_per_min=60, **overrides)
    bench = Bench(0.0)
    reads_s = 0.005 + np.cumsum(random.choice([0.0003, 0.004, 0.05], 330))
    live = bench.run(SimulatedDriver(settings, bench.surroundings), frames, reads_s[reads_s < 5.8])
    offline = simulate(Target(time_s, frames["target_deg"].astype(float)), settings).recording
    assert live["time_s"][-1] > 5
    np.testing.assert_array_equal(live["time_s"], offline.time_s[: len(live)])
    np.testing.assert_allclose(live["left_deg"], offline.eyes_deg["left"][: len(live)], atol=1e-5)


def test_with_no_frames_it_streams_and_looks_at_the_centre():
    bench = Bench(screen=None)
    driver = SimulatedDriver(EyeSettings(rate_hz=600), bench.surroundings)
    samples = bench.run(driver, NO_FRAMES, np.linspace(100, 102, 101))
    np.testing.assert_allclose(samples["time_s"], 100 + np.arange(1201) / 600, rtol=1e-14)
    assert np.abs(np.nanmedian(samples["right_deg"], axis=0)).max() < 1


def test_it_outlasts_a_presenter_that_stops_and_follows_the_next():
    bench = Bench()
    left, right = (drawn(lambda t, x=x: np.tile([x, 0.0], (len(t), 1)), 1.5) for x in (-10.0, 10.0))
    frames = np.concatenate([frames_of(left, 101), frames_of(right, 104)])
    driver = SimulatedDriver(EyeSettings(blinks_per_min=0), bench.surroundings)
    samples = bench.run(driver, frames, np.linspace(100, 105.5, 276))
    np.testing.assert_allclose(np.diff(samples["time_s"]), 1 / 300, rtol=1e-6)
    np.testing.assert_allclose(samples["left_deg"][[250, 1150, -1], 0], [0, -10, 10], atol=1.5)


def test_frames_out_of_order_are_passed_over():
    bench = Bench()
    driver = SimulatedDriver(EyeSettings(blinks_per_min=0), bench.surroundings)
    frames = frames_of(drawn(duration_s=1), 100)
    bench.surroundings.frames.push(np.concatenate([frames[:30], frames[20:]]))
    bench.sleep(1)
    samples = driver.read()
    assert len(samples) == 301
    assert np.isfinite(samples["left_deg"]).all()


def test_what_it_keeps_does_not_grow():
    bench = Bench()
    driver = SimulatedDriver(EyeSettings(rate_hz=60), bench.surroundings)
    frames = frames_of(drawn(duration_s=300), 100)
    sizes = []
    for reads_s in (np.arange(101, 130), np.arange(130, 400)):
        bench.run(driver, frames, reads_s)
        sizes.append(len(pickle.dumps(driver._eye)))
    assert sizes[1] < sizes[0] + 1000


def test_the_head_sits_before_the_screen_and_vanishes_in_a_blink():
    bench = Bench()
    driver = SimulatedDriver(SimulatedSettings(blinks_per_min=60), bench.surroundings)
    samples = bench.run(driver, NO_FRAMES, [105.0])
    seen = np.isfinite(samples["left_deg"][:, 0])
    assert 0.5 < seen.mean() < 1
    np.testing.assert_allclose(samples["right_eye_mm"][seen] - [31.5, 0, 600], 0, atol=6)
    np.testing.assert_allclose(samples["head_in_box"][seen], 0.5, atol=0.02)
    assert np.isnan(samples["head_in_box"][~seen]).all()
    assert np.isnan(samples["eog_uv"]).all()


def test_it_asks_for_a_calibration_only_to_rehearse_one():
    assert SimulatedDriver.calibration_of(SimulatedSettings()) is None
    assert SimulatedDriver.calibration_of(SimulatedSettings(calibrate=True)) == "mapping"
