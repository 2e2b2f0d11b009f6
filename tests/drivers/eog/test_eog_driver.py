import sys
from contextlib import closing

import numpy as np
import pytest
from driver_bench import Bench, drawn, frames_of, waves_deg
from eog_rig import calibrated_trial, wired
from serial.tools.list_ports_common import ListPortInfo

from pursuitlab.drivers.check import NothingUsableError, listen
from pursuitlab.drivers.eog.driver import EogDriver
from pursuitlab.drivers.eog.settings import EogSettings
from pursuitlab.drivers.eye import PROFILES
from pursuitlab.records.errors import PursuitLabError

needs_terminal = pytest.mark.skipif(sys.platform == "win32", reason="no pseudo-terminals")
#: With only a steady drift left, a sample's microvolts tell when it was taken.
TIMED = {"hum_uv": 0, "noise_uv": 0, "horizontal_uv_per_deg": 0, "blinks_per_min": 0}
TIMED |= {"drift_uv_s": 1000, "offset_uv": 0}


def timing_error_s(rig, samples):
    time_s = np.arange(0, 60, 0.001)
    channel_uv = rig.emulator._amplifier._channels_uv(time_s, np.zeros((len(time_s), 2)))[:, 0]
    return samples["time_s"] - 100 - np.interp(samples["eog_uv"][:, 0], channel_uv, time_s)


@needs_terminal
def test_the_simulated_eye_gives_its_gain_and_latency_through_every_fault():
    faults = {"drift_uv_s": 5, "hum_uv": 200, "burst_s": 0.016, "drift_ppm": 100, "latency_s": 0.02}
    path = drawn(lambda time_s: waves_deg(time_s - 1), 16)
    fit, measures = calibrated_trial(path, 0.03, profile="older", garbage=0.002, seed=4, **faults)
    assert fit.verdict == "good"
    for axis in measures.axes.values():
        assert axis.pursuit_gain == pytest.approx(PROFILES["older"].pursuit_gain, abs=0.05)
        assert axis.pursuit_latency_s == pytest.approx(
            PROFILES["older"].pursuit_latency_s, abs=0.01
        )


@needs_terminal
@pytest.mark.parametrize("counter", [True, False])
def test_a_pulled_cable_is_named_and_leaves_a_hole_of_its_length(counter):
    with wired(unplug_after_s=2.5, unplug_s=1.3, counter=counter, **TIMED) as rig:
        samples = rig.run(6.2, every_s=0.02)
        assert np.abs(timing_error_s(rig, samples)).max() < 0.02
    assert any("cable is out" in problem for problem in rig.problems if problem)
    assert rig.problems[-1] is None
    intervals_s = np.diff(samples["time_s"])
    assert intervals_s.min() > 0
    assert np.count_nonzero(intervals_s > 0.006) == 1
    assert np.diff(samples["device_time_s"]).max() == pytest.approx(intervals_s.max(), abs=0.02)


@needs_terminal
def test_samples_that_were_only_held_up_leave_no_hole():
    with wired(burst_s=0.3, counter=False, **TIMED) as rig:
        samples = rig.run(4, every_s=0.02)
    assert len(samples) > 900
    np.testing.assert_allclose(np.diff(samples["device_time_s"]), 0.004)


@needs_terminal
def test_check_counts_what_was_lost():
    with wired(loss=0.05) as rig:
        rig.problem = None
        heard = listen(rig, 3, rig.bench.surroundings.clock, rig.bench.sleep)
    assert heard["rate_hz"] == pytest.approx(250)
    assert heard["samples"] + heard["lost"] == pytest.approx(750, abs=6)
    assert 20 < heard["lost"] < 60
    assert heard["valid_fraction"] == 1


@needs_terminal
@pytest.mark.parametrize(
    ("driver_settings", "words"),
    [
        ({"rate_hz": 500}, r"about 2[45]\d samples a second, not 500"),
        ({"rate_hz": 125}, r"about 2[45]\d samples a second, not 125"),
        ({"counter_column": 2, "vertical_column": 3}, "does not go up in ones"),
        ({"counter_column": 4}, "end at column 3"),
    ],
)
def test_wrong_settings_give_no_samples_but_the_reason(driver_settings, words):
    with wired(driver_settings) as rig:

        def sleep(seconds):
            rig.bench.sleep(seconds)
            rig.emulator.step()

        with pytest.raises(NothingUsableError, match=words):
            listen(rig.driver, 1.5, rig.bench.surroundings.clock, sleep)


@needs_terminal
def test_a_port_that_cannot_be_had_is_one_message(tmp_path):
    with wired() as rig:
        cases = {
            "": "Choose",
            tmp_path / "none": "no such port",
            rig.driver.settings.port: "another",
        }
        for port, words in cases.items():
            with pytest.raises(PursuitLabError, match=words):
                EogDriver(EogSettings(port=str(port)), rig.bench.surroundings)


@needs_terminal
def test_brainflow_reads_the_cytons_bytes_and_a_loss_longer_than_its_counter():
    with wired(device="cyton", **TIMED) as rig:
        first = rig.run(1.5, every_s=0.02)
        rig.bench.sleep(1.5)
        rig.emulator._amplifier.due()
        samples = np.concatenate([first, rig.run(1.5, every_s=0.02)])
        assert abs(np.median(timing_error_s(rig, samples))) < 0.02
    steps = np.diff(samples["device_time_s"]) * 250
    assert steps[steps > 1.5] == pytest.approx([376], abs=1)
    assert np.isfinite(samples["eog_uv"]).all()


def test_a_rehearsal_needs_no_port_and_is_marked_as_simulated():
    settings, bench = EogSettings(emulate=True, emulator={"blinks_per_min": 0}), Bench()
    rightwards = drawn(lambda time_s: np.outer(time_s > 1, [10.0, 0.0]), 2.5)
    with closing(EogDriver(settings, bench.surroundings)) as driver:
        samples = bench.run(driver, frames_of(rightwards, 100), np.arange(100, 102.5, 0.05))
    rise_uv = samples["eog_uv"][-50:, 0].mean() - samples["eog_uv"][:50, 0].mean()
    assert rise_uv == pytest.approx(160, abs=25)
    assert EogDriver.origin_of(settings) == "simulated"
    assert EogDriver.origin_of(EogSettings()) == "measured"


def test_discovery_offers_what_pyserial_lists(monkeypatch):
    port = ListPortInfo("COM7", skip_link_detection=True)
    port.description = "USB Serial"
    monkeypatch.setattr("serial.tools.list_ports.comports", lambda: [port])
    assert EogDriver.discover() == {"COM7 - USB Serial": {"port": "COM7"}}
