import json
from dataclasses import replace

import known_models as known
import numpy as np
import pytest
from closed_form_eye import recording_of
from hypothesis import given, settings
from hypothesis import strategies as st
from shared_data import DATA, needs_data

from pursuitlab.analysis import MODEL_LABELS, AnalysisSettings, analyse, analyse_stepwise, trial
from pursuitlab.drivers.eye import EyeSettings, simulate
from pursuitlab.records.reading import read_file
from pursuitlab.records.recording import Recording, Target

TIME_S = np.arange(1560) / 60
TARGET = known.multisine()
PLANE = np.column_stack([TARGET, known.multisine(seed=1)])
BASELINE_ONLY = AnalysisSettings(models="gain_delay")


def follower(seed, gain=0.9, duration_s=26, **fields):
    late = gain * known.multisine(duration_s, seed, delay_s=0.15)
    gaze = late + known.noise(len(late), seed, sd=0.1, pole=0.9)
    return known.recording(known.multisine(duration_s, seed), gaze, f"trial {seed}", **fields)


def simulated(**eye):
    return simulate(Target(TIME_S, PLANE * 0.7), EyeSettings(rate_hz=120, **eye)).recording


def checked_summary(recording, settings=None):
    """Analyse, and hold the result to what every reader of it relies on."""
    result = analyse(recording, settings).result()
    summary = json.loads(json.dumps(result.summary, allow_nan=False))
    assert summary == result.summary
    assert not any(np.isinf(curve).any() for curve in result.curves.values())
    for name, axis in summary["axes"].items():
        for key in ("delay_s", "position_gain", "best_model"):
            assert (axis[key] is None) == (key in axis["withheld"])
        for model, entry in axis["models"].items():
            assert entry["intervals"].keys() == entry["parameters"].keys()
            assert bool(entry["withheld"]) != bool(entry["parameters"])
            assert bool(entry["withheld"]) != (f"{name}/{model}/gain" in result.curves)
    return summary


def test_steps_add_one_model_at_a_time_and_end_as_analyse_does():
    recording = follower(0)
    steps = [step.summary() for step in analyse_stepwise(recording)]
    models = [list(step["axes"]["x"]["models"]) for step in steps]
    assert models == [list(MODEL_LABELS)[:count] for count in range(7)]
    assert [step["finished"] for step in steps] == [False] * 6 + [True]
    assert steps[-1] == checked_summary(recording)
    assert steps[-1]["axes"]["x"]["best_model"] == "gain_delay"
    assert steps[1]["axes"]["x"]["delay_s"] == pytest.approx(0.15, abs=0.003)


def test_curves_lie_on_their_grids():
    curves = analyse(follower(0)).result().curves
    grids = {
        "output_deg": "time_s",
        "autocorrelation": "lag_s",
        "step_velocity_deg_s": "step_time_s",
    }
    for model in MODEL_LABELS:
        rows = 1 if model in ("gain_delay", "arx", "linear") else 2
        assert curves[f"x/{model}/phase_deg"].shape == (rows, len(curves["frequency_hz"]))
        assert all(
            curves[f"x/{model}/{key}"].shape == curves[on].shape for key, on in grids.items()
        )
    assert curves["x/volterra/kernel2"].shape == curves["kernel_lag_s"].shape * 2
    assert curves["x/wiener/curve_deg"].shape == (7, 2)


def test_validation_is_the_mean_free_run_error_and_changes_nothing_else():
    recording, unseen = follower(0), [follower(1, gain=0.7), follower(2, gain=0.5)]
    plain, validated = (analyse(recording, validate=each).summary() for each in ([], unseen))
    fit = validated["axes"]["x"]["models"]["gain_delay"]
    gain, delay_s, offset_deg = fit["parameters"].values()
    outputs = [gain * known.multisine(seed=seed, delay_s=delay_s) + offset_deg for seed in (1, 2)]
    residuals = [(r.gaze_deg[:, 0] - out)[60:] for r, out in zip(unseen, outputs, strict=True)]
    expected = np.mean([np.sqrt(np.mean(each**2)) for each in residuals])
    assert fit["validation_rmse_deg"] == pytest.approx(expected, rel=0.01)
    for model in validated["axes"]["x"]["models"].values():
        model["validation_rmse_deg"] = None
    assert validated == plain


def test_validation_is_over_the_trackers_own_valid_samples():
    unseen = recording_of(rate_hz=600, noise_deg=0.3, every_s=None)
    unseen.eyes_deg["gaze"][3000:3100] = np.nan
    unseen.eyes_deg["gaze"][:500] += 5  # Within the first second.
    unseen.eyes_deg["gaze"][7000] = 50  # A spike is lost.
    fitted = analyse(recording_of(every_s=None), BASELINE_ONLY, validate=[unseen])
    assert fitted.axes["x"].fits["gain_delay"].validation_rmse == pytest.approx(0.3, rel=0.02)


def test_only_usable_other_trials_are_held_out():
    recording = follower(0)
    useless = [
        replace(recording, source="a copy"),
        follower(1, excluded="looked away"),
        follower(2, origin="simulated"),
        follower(3, gain=0),
    ]
    assert "each half" in analyse(recording, BASELINE_ONLY, others=useless).axes["x"].held_out
    other = follower(4, gain=0.7)
    axis = analyse(recording, BASELINE_ONLY, others=[*useless, other], validate=[other]).axes["x"]
    assert axis.held_out == "1 other trial"
    assert axis.fits["gain_delay"].held_out_rmse == axis.fits["gain_delay"].validation_rmse


def test_trials_fitted_jointly_share_one_model_and_are_not_held_out():
    first = follower(0, gain=1.0)
    second = replace(first, source="weaker", eyes_deg={"gaze": 0.6 * first.gaze_deg})
    analysis = analyse(first, BASELINE_ONLY, jointly=[second], others=[second])
    assert analysis.axes["x"].fits["gain_delay"].parameters["gain"] == pytest.approx(0.8, abs=0.01)
    assert "each half" in analysis.axes["x"].held_out
    assert analysis.summary()["jointly"] == ["weaker"]


def test_a_recording_is_measured_once(monkeypatch):
    calls, measure, recording = [], trial.measure, follower(0)
    monkeypatch.setattr(trial, "measure", lambda each: calls.append(each) or measure(each))
    analyse(recording, BASELINE_ONLY).result()
    analyse(recording, BASELINE_ONLY, validate=[recording])
    assert [call.source for call in calls] == [recording.source]


def test_cross_coupling_is_recovered():
    late = np.column_stack([known.multisine(seed=seed, delay_s=0.15) for seed in (0, 1)])
    gaze = late @ [[0.9, -0.05], [0.12, 0.8]] + known.noise(3120, 0, sd=0.05).reshape(-1, 2)
    coupling = checked_summary(known.recording(PLANE, gaze), BASELINE_ONLY)["coupling"]
    assert [coupling["x_from_y"], coupling["y_from_x"]] == pytest.approx([0.12, -0.05], abs=0.003)
    assert coupling["axes"]["y"] == pytest.approx({"gain": 0.8, "delay_s": 0.15}, abs=0.003)


def test_a_circle_cannot_show_coupling():
    target, gaze = (
        8 * np.column_stack([np.sin(a), np.cos(a)]) for a in (2 * TIME_S, 2 * TIME_S - 0.2)
    )
    coupling = checked_summary(known.recording(target, gaze))["coupling"]
    assert coupling["x_from_y"] is None
    assert "circle" in coupling["withheld"]


def test_smooth_velocity_shows_the_poor_pursuit_that_saccades_hide():
    recording = simulated(pursuit_gain=0.6)
    summary = checked_summary(recording, AnalysisSettings(signal="smooth_velocity"))
    axis = summary["axes"]["x"]
    fit = axis["models"]["gain_delay"]
    assert fit["parameters"]["gain"] == pytest.approx(0.6, abs=0.03)
    assert axis["position_gain"] > 0.7
    assert fit["rmse_deg"] is None
    assert fit["rmse_deg_s"] > 0
    assert "offset_deg_s" in fit["parameters"]


def test_richer_dynamics_are_found():
    axis = analyse(simulated(resonance_hz=1.0, damping=0.3)).axes["x"]
    assert axis.fits[axis.best_model].held_out_rmse < 0.8 * axis.fits["gain_delay"].held_out_rmse


def test_one_sinusoid_identifies_the_baseline_alone():
    target, gaze = (10 * np.sin(2.5 * time_s) for time_s in (TIME_S, TIME_S - 0.1))
    axis = checked_summary(known.recording(target, gaze))["axes"]["x"]
    assert axis["delay_s"] == pytest.approx(0.1, abs=0.001)
    assert all("one frequency" in fit["withheld"] for fit in list(axis["models"].values())[1:])


def test_an_uncertain_delay_stands_only_beside_its_interval():
    target = 8 * np.sin(1.2 * TIME_S[:900])
    gaze = target - 12 * ((TIME_S[:900] > 7) & (TIME_S[:900] < 8.5))
    axis = checked_summary(known.recording(target, gaze))["axes"]["x"]
    assert "allow anything from" in axis["withheld"]["delay_s"]
    assert "delay_s" in axis["models"]["gain_delay"]["intervals"]


@pytest.mark.parametrize("signal", ["position", "smooth_velocity"])
@pytest.mark.parametrize(
    "recording",
    [
        pytest.param(known.recording(TARGET, np.ones(1560)), id="constant gaze"),
        pytest.param(known.recording(np.ones(1560), TARGET), id="constant target"),
        pytest.param(known.recording(TARGET, np.full(1560, np.nan)), id="all lost"),
        pytest.param(known.recording(TARGET, -TARGET), id="reversed"),
        pytest.param(known.recording(TARGET, known.noise(1560, 0, 3, 0.95)), id="unrelated"),
        pytest.param(follower(0, duration_s=1), id="one second"),
        pytest.param(Recording("no target", TIME_S, {"gaze": PLANE}), id="no target"),
    ],
)
def test_data_that_support_no_model_give_no_numbers(recording, signal):
    axis = checked_summary(recording, AnalysisSettings(signal=signal))["axes"]["x"]
    assert axis["delay_s"] is None
    assert all(fit["withheld"] for fit in axis["models"].values())


@settings(max_examples=25)
@given(
    st.integers(0, 99),
    st.floats(1.5, 12),
    st.lists(st.tuples(st.integers(0, 700), st.integers(1, 200)), max_size=6),
    st.sampled_from(["position", "smooth_velocity"]),
    st.sampled_from([0, 6]),
)
def test_with_gaps_and_jumps_a_delay_is_right_or_withheld(seed, duration_s, gaps, signal, jump_deg):
    target = known.multisine(duration_s, seed)
    target += jump_deg * (np.arange(len(target)) // 100 % 2)
    gaze = np.concatenate([np.zeros(9), target[:-9]]) + known.noise(len(target), seed, sd=0.03)
    for start, length in gaps:
        gaze[start : start + length] = np.nan
    summary = checked_summary(known.recording(target, gaze), AnalysisSettings(signal=signal))
    assert summary["axes"]["x"]["delay_s"] in (None, pytest.approx(0.15, abs=0.01))


@needs_data
def test_the_random_walks_give_the_known_errors_and_a_safe_choice():
    trials = [read_file(path)[0] for path in sorted(DATA.glob("random-walk/smooth-*"))]
    found = [analyse(r, validate=[other for other in trials if other is not r]) for r in trials]
    for name, baseline_deg, arx_deg in [("x", 0.89, 1.29), ("y", 0.71, 0.68)]:
        axes = [analysis.axes[name] for analysis in found]
        baseline, arx, best = (
            np.mean([axis.fits[model or axis.best_model].validation_rmse for axis in axes])
            for model in ("gain_delay", "arx", None)
        )
        assert [baseline, arx] == pytest.approx([baseline_deg, arx_deg], abs=0.02)
        assert best < 1.03 * baseline
        assert max(fit.validation_rmse for axis in axes for fit in axis.fits.values()) < 3


def test_samples_cannot_change_under_their_remembered_measures():
    recording = follower(1, duration_s=6)
    analyse(recording, BASELINE_ONLY)
    with pytest.raises(ValueError, match="read-only"):
        recording.eyes_deg["gaze"][:100] = np.nan
