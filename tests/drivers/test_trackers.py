import subprocess
import sys

import pytest

from pursuitlab.drivers.trackers import TRACKERS, tracker_settings
from pursuitlab.records.errors import PursuitLabError


def test_settings_may_be_text():
    settings = tracker_settings("simulated", {"profile": "older", "pursuit_gain": "0.5"})
    assert (settings.parameters.pursuit_gain, settings.parameters.pursuit_latency_s) == (0.5, 0.15)


@pytest.mark.parametrize(
    ("name", "values", "cause"),
    [
        ("webcam", {}, "'webcam'.*simulated, replay, mouse"),
        ("simulated", {"gain": "1"}, "gain: no such setting.*pursuit_gain"),
        ("simulated", {"rate_hz": "5000"}, "rate_hz.*2000"),
        ("simulated", {"noise_deg": "nan"}, "noise_deg"),
        ("mouse", {"speed": "1"}, "speed: no such setting"),
        ("replay", {}, "file"),
    ],
)
def test_a_wrong_name_or_value_is_named(name, values, cause):
    with pytest.raises(PursuitLabError, match=cause):
        tracker_settings(name, values)


@pytest.mark.parametrize("driver", TRACKERS.values())
def test_every_setting_has_a_label(driver):
    assert all(field.title for field in driver.settings_type.model_fields.values())


def test_the_table_imports_nothing_heavy():
    code = "import sys, pursuitlab.drivers.trackers; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "pursuitlab.drivers.replay" in modules
    assert not {"scipy", "numba", "pandas", "pyarrow", "tobii_research"} & set(modules)
