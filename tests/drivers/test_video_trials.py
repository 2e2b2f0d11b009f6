import pytest
from driver_bench import drawn
from tobii_native import HAS_SDK
from video_trials import through_smart_eye, through_tobii

from pursuitlab.analysis.measures import measure

needs_sdk = pytest.mark.skipif(not HAS_SDK, reason="tobii-research is absent")


@pytest.mark.parametrize(
    "through", [through_smart_eye, pytest.param(through_tobii, marks=needs_sdk)]
)
def test_gain_and_latency_survive_bursts_and_drift(through):
    eye = {"rate_hz": 120, "pursuit_gain": 0.8, "pursuit_latency_s": 0.14, "seed": 3}
    for axis in measure(through(drawn(duration_s=14), eye, every_s=0.02)).axes.values():
        assert axis.pursuit_gain == pytest.approx(0.8, abs=0.03)
        assert axis.pursuit_latency_s == pytest.approx(0.14, abs=0.01)
