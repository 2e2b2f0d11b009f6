import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pursuitlab.drivers.device_clock import DeviceClock


def delivered(true_s, stamps_s, burst_s=0.0, clock=None, seed=0):
    """Map samples that travel for a random time, leave in bursts and are polled every 10 ms."""
    random = np.random.default_rng(seed)
    clock = clock or DeviceClock()
    sent_s = np.ceil(true_s / burst_s) * burst_s if burst_s else true_s
    landed_s = np.maximum.accumulate(sent_s + random.exponential(0.001, len(true_s)))
    polls_s = true_s[0] + np.cumsum(random.uniform(0.009, 0.013, int(np.ptp(true_s) * 112) + 99))
    batches = np.split(stamps_s, np.searchsorted(landed_s, polls_s))
    times_s = [clock.times_s(*pair) for pair in zip(batches, polls_s, strict=False)]
    assert all(t[-1] <= poll_s + 1e-9 for t, poll_s in zip(times_s, polls_s, strict=True) if len(t))
    return np.concatenate(times_s)


@pytest.mark.parametrize(
    ("rate_hz", "drift", "burst_s", "error_s"),
    [(60, 1e-4, 0.0, 0.002), (1200, -1e-4, 0.053, 0.005), (250, 1e-4, 0.487, 0.008)],
)
def test_times_are_true_and_evenly_spaced_despite_bursts_and_drift(
    rate_hz, drift, burst_s, error_s
):
    true_s = 500 + np.arange(100 * rate_hz) / rate_hz
    clock = DeviceClock()
    times_s = delivered(true_s, 7e5 + true_s * (1 - drift), burst_s, clock)
    settled = true_s > 520
    assert np.abs(times_s - true_s)[settled].max() < error_s
    assert np.abs(np.diff(times_s[settled]) * rate_hz - 1).max() < 0.02
    assert clock.drift == pytest.approx(drift, abs=3e-5)


def test_a_counter_with_a_poor_oscillator_is_followed_if_allowed_for():
    true_s = np.arange(30 * 250) / 250
    times_s = delivered(true_s, true_s * 1.01, clock=DeviceClock(max_drift=0.02))
    assert np.abs(times_s - true_s)[true_s > 10].max() < 0.003


@pytest.mark.parametrize(("jump_s", "recovery_s"), [(-1000, 0), (1000, 0), (-0.3, 0), (0.2, 0.1)])
def test_a_device_clock_that_is_set_is_found_again(jump_s, recovery_s):
    true_s = np.arange(20 * 300) / 300
    times_s = delivered(true_s, 2000 + true_s + jump_s * (true_s > 10))
    assert (np.diff(times_s) > 0).all()
    assert np.abs(times_s - true_s)[(true_s < 10) | (true_s > 10 + recovery_s)].max() < 0.012


def test_a_counter_that_stood_still_is_found_again():
    true_s = np.delete(np.arange(20 * 250), np.s_[2500:2600]) / 250
    times_s = delivered(true_s, np.arange(len(true_s)) / 250)
    assert np.abs(times_s - true_s)[true_s > 12.5].max() < 0.012


def test_a_long_hold_up_moves_no_sample():
    true_s = np.arange(20 * 100) / 100
    clock = DeviceClock()
    delivered(true_s[:1000], true_s[:1000], clock=clock)
    backlog_s = [clock.times_s(part, 20 + i / 100) for i, part in enumerate(true_s[1000:, None])]
    np.testing.assert_allclose(np.concatenate(backlog_s)[:150], true_s[1000:1150], atol=0.003)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.lists(st.integers(0, 10**7), max_size=5), st.floats(0, 3))))
def test_any_stamps_give_strictly_increasing_times(batches):
    clock, now_s, times_s = DeviceClock(), 100.0, [np.empty(0)]
    for stamps_ms, wait_s in batches:
        now_s += wait_s
        times_s.append(clock.times_s(np.array(stamps_ms) / 1000, now_s))
        assert len(times_s[-1]) == len(stamps_ms)
    assert (np.diff(np.concatenate(times_s)) > 0).all()
