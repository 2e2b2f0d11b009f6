import numpy as np
import pytest
from driver_bench import Bench, drawn, frames_of

from pursuitlab.drivers.check import NothingUsableError, listen
from pursuitlab.drivers.mouse import MouseDriver, MouseSettings


def test_the_pointer_of_each_frame_is_the_gaze():
    bench, frames = Bench(), frames_of(drawn(duration_s=1), 100)
    frames["pointer_deg"][10:] = -frames["target_deg"][10:]
    driver = MouseDriver(MouseSettings(), bench.surroundings)
    samples = bench.run(driver, frames, np.arange(100, 101.1, 0.01))
    np.testing.assert_array_equal(samples["time_s"], frames["time_s"])
    np.testing.assert_array_equal(samples["gaze_deg"], frames["pointer_deg"])
    assert np.isnan(samples["left_deg"]).all()


def test_a_check_says_why_the_mouse_is_silent():
    bench = Bench(screen=None)
    driver = MouseDriver(MouseSettings(), bench.surroundings)
    with pytest.raises(NothingUsableError, match="only over the subject's window"):
        listen(driver, 1, bench.surroundings.clock, bench.sleep)
