import numpy as np
import pytest
from eog_bench import ACROSS_DEG, UV_PER_DEG, amplified, obedient, real_steps, stepping, true_scale
from shared_data import DATA, needs_data

from pursuitlab.analysis.eog.calibration import (
    fit_eog_scale,
    recheck_eog_scale,
    validation_gaze_deg,
)
from pursuitlab.records.eog.conversion import Amplifier
from pursuitlab.records.recording import Target

STEPS = stepping()
TIME_S, EYE_DEG = obedient(STEPS)
DC = Amplifier()


def assert_true_scale(fit, uv_per_deg=UV_PER_DEG, within=0.02):
    np.testing.assert_allclose(np.array(fit.scale.deg_per_uv) @ uv_per_deg, np.eye(2), atol=within)


def says(fit, words):
    return any(words in remark for remark in fit.remarks)


@pytest.mark.parametrize(("points", "pause_s"), [(5, 0.0), (9, 0.0), (9, 1.0)])
@pytest.mark.parametrize("leads", [UV_PER_DEG, -UV_PER_DEG, UV_PER_DEG[::-1]])
def test_scale_and_cross_talk_are_found_however_the_leads_are_plugged(points, pause_s, leads):
    target = stepping(ACROSS_DEG[:points], pause_s=pause_s)
    fit = fit_eog_scale(amplified(*obedient(target), leads), target, DC)
    assert_true_scale(fit, leads)
    assert (fit.verdict, fit.remarks, fit.problem) == ("good", [], None)
    assert fit.axes["y"].cross_talk == pytest.approx(2 / 12, abs=0.02)
    assert fit.axes["x"].noise_deg == pytest.approx(2 / 16, rel=0.15)


def test_a_missed_point_and_blinks_do_not_change_the_scale():
    looked_deg = ACROSS_DEG.copy()
    looked_deg[3] = looked_deg[2]
    samples = amplified(*obedient(stepping(looked_deg)))
    samples["eog_uv"][:, 1] += 300 * np.exp(-(((TIME_S % 2.9 - 1.3) / 0.06) ** 2))
    fit = fit_eog_scale(samples, STEPS, DC)
    assert_true_scale(fit)
    assert fit.axes["x"].missed_steps == 2


@pytest.mark.parametrize(("corner_hz", "poles"), [(0.03, 1), (0.16, 1), (0.16, 2), (0.5, 1)])
def test_an_undeclared_highpass_is_found_and_a_declared_one_believed(corner_hz, poles):
    samples = amplified(TIME_S, EYE_DEG, highpass_hz=corner_hz, poles=poles)
    fit = fit_eog_scale(samples, STEPS, DC)
    assert fit.scale.amplifier.highpass_hz == pytest.approx(corner_hz, rel=0.1)
    assert fit.scale.amplifier.highpass_poles == poles
    assert fit.verdict == "doubtful"
    assert says(fit, "high-pass near")
    declared = Amplifier(highpass_hz=corner_hz, highpass_poles=poles)
    fit = fit_eog_scale(samples, STEPS, declared)
    assert fit.scale.amplifier == declared
    assert fit.verdict == ("good" if corner_hz < 0.3 else "doubtful")
    assert_true_scale(fit)


def test_an_amplifier_that_gives_velocity_is_not_accepted():
    fit = fit_eog_scale(amplified(TIME_S, EYE_DEG, highpass_hz=3.4), STEPS, DC)
    assert fit.verdict == "repeat"
    assert says(fit, "DC-coupled")


@pytest.mark.parametrize(
    ("fault", "verdict", "words"),
    [
        ({"mains_hz": 60}, "good", "hum is at 60 Hz"),
        ({"hum_uv": 900}, "good", "mains hum"),
        ({"noise_uv": 8}, "doubtful", "noisy"),
        ({"noise_uv": 10}, "doubtful", "gain will be withheld."),
        ({"drift_uv_s": 100}, "repeat", "drifts"),
        ({"uv_per_deg": UV_PER_DEG / 8}, "repeat", "weak"),
        ({"uv_per_deg": np.array([[16, 8], [0, 12]])}, "doubtful", "50% cross-talk"),
        ({"uv_per_deg": np.array([[16, 0], [15, 1]])}, "doubtful", "Both channels move alike"),
        ({"uv_per_deg": np.array([[16, 0], [0, 0]])}, "doubtful", "Only horizontal"),
    ],
)
def test_faults_are_named(fault, verdict, words):
    fit = fit_eog_scale(amplified(TIME_S, EYE_DEG, **fault), STEPS, DC)
    assert fit.verdict == verdict
    assert says(fit, words)


@pytest.mark.parametrize("seed", range(6))
def test_an_eye_that_does_not_follow_gives_no_scale(seed):
    roaming = stepping(
        np.random.default_rng(seed).normal(0, 5 * (seed > 1), (40, 2)), seed, (0.3, 1)
    )
    eye_deg = roaming.at(TIME_S)
    fit = fit_eog_scale(amplified(TIME_S, eye_deg, seed=seed), STEPS, DC)
    assert fit.scale is None
    assert "no saccades" in fit.problem


def test_useless_recordings_give_the_reason():
    samples = amplified(TIME_S, EYE_DEG)
    flat = samples.copy()
    flat["eog_uv"] = 512
    cases = [
        (samples[:0], STEPS, DC, "No samples"),
        (samples[:900], STEPS, DC, "Fewer than 4 steps"),
        (samples, Target(np.empty(0), np.empty((0, 2))), DC, "Fewer than 4 steps"),
        (flat, STEPS, DC, "flat"),
        (samples, STEPS, Amplifier(full_scale_uv=5000), "saturated"),
    ]
    for *arguments, words in cases:
        fit = fit_eog_scale(*arguments)
        assert (fit.scale, fit.verdict) == (None, "repeat")
        assert words in fit.problem


def test_a_recheck_finds_the_change_of_sensitivity_or_nothing():
    target = stepping(ACROSS_DEG[:4])
    time_s, eye_deg = obedient(target)
    weaker = amplified(time_s, 0.85 * eye_deg)
    assert recheck_eog_scale(true_scale(), weaker, target) == pytest.approx(0.85, abs=0.01)
    for useless in (weaker[:0], weaker[:400], amplified(time_s, 0 * eye_deg)):
        assert recheck_eog_scale(true_scale(), useless, target) is None


def test_validation_shows_a_wrong_scale_and_not_the_drift():
    samples = amplified(TIME_S, EYE_DEG, drift_uv_s=8)
    resting = (STEPS.at(TIME_S - 0.7) == STEPS.at(TIME_S + 0.02)).all(axis=1)
    errors_deg = [
        np.hypot(*(validation_gaze_deg(scale, samples, STEPS) - EYE_DEG)[resting].T)
        for scale in (true_scale(), true_scale().rescaled(1.2))
    ]
    assert np.isnan(errors_deg[0][:300]).all()
    assert np.nanmean(errors_deg[0]) < 0.3
    assert np.nanmean(errors_deg[1]) > np.hypot(*ACROSS_DEG[1:].T).mean() * (1 - 1 / 1.2)


@needs_data
def test_poor_real_eog_agrees_with_video_and_is_called_poor():
    samples, target, video_deg = real_steps(DATA)
    rows = slice(10_000, 12_500)
    target = Target(target.time_s[rows], target.position_deg[rows])
    fit = fit_eog_scale(samples[rows], target, DC)
    assert fit.verdict == "repeat"
    assert all(says(fit, words) for words in ("noisy", "drifts", "weak"))
    gaze_deg = fit.scale.gaze_deg(samples[rows], target)[:, 0]
    assert np.polyfit(video_deg[rows], gaze_deg, 1)[0] == pytest.approx(1, abs=0.1)
