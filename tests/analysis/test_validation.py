import ETDQualitizer as etdq  # noqa: N813
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from shared_data import DATA, needs_data

from pursuitlab.analysis.gaze_mapping import fit_mapping
from pursuitlab.analysis.validation import Look, point_quality, validate
from pursuitlab.protocols.targets import calibration_points, validation_points
from pursuitlab.records.calibration import polynomial_terms
from pursuitlab.records.screen import Screen


@needs_data
@pytest.mark.parametrize("name", ["SMI_RED500_500Hz", "Tobii_Spectrum_120Hz"])
@pytest.mark.parametrize("eye", ["left", "right"])
def test_the_figures_equal_etdqualitizers(name, eye):
    table = pd.read_csv(DATA / "validation" / f"{name}.tsv", sep="\t")
    ours = Screen(width_cm=52.8, height_cm=29.7, width_px=1920, height_px=1080, distance_cm=65)
    theirs = etdq.ScreenConfiguration(528.0, 297.0, 1920, 1080, 650.0)
    for _, rows in table[table.target_id > 0].groupby("target_id"):
        gaze_px, point_px = (
            rows[[f"{eye}_x", f"{eye}_y"]].to_numpy(),
            rows[["tar_x", "tar_y"]].to_numpy()[0],
        )
        gaze_deg, point_deg = (
            ours.px_to_deg(px + np.array([960, 540])) for px in (gaze_px, point_px)
        )
        found = point_quality(gaze_deg, tuple(point_deg))
        peer = etdq.DataQuality(*gaze_px.T, rows.timestamp.to_numpy() / 1000, "pixels", theirs)
        expected = [
            peer.accuracy(*theirs.pix_to_deg(*point_px))[0],
            peer.precision_RMS_S2S()[0],
            peer.precision_STD()[0],
            peer.precision_BCEA()[0],
            peer.data_loss_from_invalid() / 100,
        ]
        figures = [found.accuracy_deg, found.rms_s2s_deg, found.std_deg, found.bcea_deg2]
        assert [*figures, found.data_loss] == pytest.approx(expected, abs=1e-6)


def test_white_noise_and_an_offset_give_their_closed_forms():
    gaze_deg = np.random.default_rng(0).normal((0.3, 0.4), 0.1, (20_000, 2))
    found = point_quality(gaze_deg, (0, 0))
    expected = [0.5, 0.2, 0.1 * np.sqrt(2), -2 * np.pi * np.log(0.32) * 0.01]
    figures = [found.accuracy_deg, found.rms_s2s_deg, found.std_deg, found.bcea_deg2]
    assert figures == pytest.approx(expected, rel=0.02)


def test_samples_that_never_arrived_count_as_lost():
    time_s = np.r_[0:60, 90:200] / 100
    looks = [Look((0, 0), 0, 1), Look((0, 0), 5, 6)]
    quality = validate(time_s, {"gaze": np.zeros((170, 2))}, looks)["gaze"]
    assert [point.data_loss for point in quality.points] == pytest.approx([0.3, 1], abs=0.011)
    assert quality.fault("gaze", 1) == "The gaze was not seen at 1 of 2 points."


def test_an_axis_that_is_lost_at_one_point_is_not_taken_as_exact_there():
    looks = [Look((0, 0), 0, 1), Look((0, 10), 1, 2)]
    time_s, gaze_deg = np.arange(200) / 100, np.zeros((200, 2))
    gaze_deg[100:, 1] = np.nan
    quality = validate(time_s, {"gaze": gaze_deg}, looks)["gaze"]
    assert quality.fault("gaze", 1) == "The gaze was not seen at 1 of 2 points."
    gaze_deg[:, 1] = np.nan
    assert validate(time_s, {"gaze": gaze_deg}, looks)["gaze"].fault("gaze", 1) is None


def distorted(point_deg, bend):
    x, y = np.transpose(point_deg)
    return np.column_stack([2 + 1.15 * x + 0.05 * y + bend * x * x, -1 + 0.9 * y + bend * x * y])


def looks_at(points_deg, seen_deg, seed=0):
    looks = [Look(point, index, index + 1) for index, point in enumerate(points_deg)]
    gaze_deg = np.repeat(seen_deg, 50, axis=0)
    gaze_deg = gaze_deg + np.random.default_rng(seed).normal(0, 0.3, gaze_deg.shape)
    return np.arange(len(gaze_deg)) / 50, gaze_deg, looks


@given(st.sampled_from([5, 9, 13]), st.integers(0, 12), st.floats(0, 6.3), st.integers(0, 99))
def test_the_mapping_ignores_a_point_that_was_not_looked_at(count, stray, angle, seed):
    points_deg, bend = calibration_points(count, 28), 0.006 * (count == 13)
    seen_deg = distorted(points_deg, bend)
    seen_deg[stray % count] += 8 * np.array([np.cos(angle), np.sin(angle)])
    mapping = fit_mapping(*looks_at(points_deg, seen_deg, seed))
    assert np.flatnonzero(~mapping.used).tolist() == [stray % count]
    fresh_deg = np.array(validation_points(28))
    terms = polynomial_terms(distorted(fresh_deg, bend))[:, : len(mapping.weights)]
    assert terms @ mapping.weights == pytest.approx(fresh_deg, abs=0.35)


@pytest.mark.parametrize("seen_deg", [np.zeros((9, 2)), np.full((9, 2), np.nan)])
def test_gaze_that_did_not_follow_gives_no_mapping(seen_deg):
    assert fit_mapping(*looks_at(calibration_points(9, 28), seen_deg)) is None


def test_no_validation_point_is_a_calibration_point():
    assert not set(validation_points(28)) & set(calibration_points(13, 28))
