import subprocess
import sys

import pytest

from pursuitlab.analysis import MODEL_LABELS, AnalysisSettings
from pursuitlab.analysis.models.table import ESTIMATORS
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings


def test_settings_load_none_of_the_models():
    code = "import sys, pursuitlab.analysis.settings; print({'numba', 'scipy'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_every_model_has_a_label_and_an_estimator():
    assert ESTIMATORS.keys() == MODEL_LABELS.keys()


def test_typed_settings_are_understood_and_survive_storage():
    typed = {
        "models": "Volterra, linear",
        "wiener_size": "10",
        "laguerre_alpha": "0.4",
        "linear_delay_samples": "auto",
        "volterra_support": "y0,g1_0",
    }
    settings = parse_settings(AnalysisSettings, typed, "--set")
    assert settings.models == ("gain_delay", "linear", "volterra")
    assert (settings.wiener_size, settings.laguerre_alpha) == (10, 0.4)
    assert settings.linear_delay_samples is None
    assert AnalysisSettings(**settings.model_dump(mode="json")) == settings


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ({"models": "linear,spline"}, "no model is called 'spline'"),
        ({"wiener_size": "7"}, "wiener_size"),
        ({"laguerre_alpha": "1"}, "laguerre_alpha"),
        ({"laguerre_order": "1", "volterra_support": "g1_3"}, "g1_3"),
        ({"greybox_constants": {"lmc": 1}}, "greybox_constants: lmc"),
    ],
)
def test_a_wrong_setting_is_named(typed, message):
    with pytest.raises(PursuitLabError, match=message):
        parse_settings(AnalysisSettings, typed, "--set")
