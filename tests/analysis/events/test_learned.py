import subprocess
import sys
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shared_data import DATA, needs_data
from sklearn.metrics import cohen_kappa_score

from pursuitlab.analysis.events import LABELS, EventSettings, detect
from pursuitlab.analysis.events.examples import at_rate, with_noise
from pursuitlab.analysis.events.model_file import model_bytes, shipped
from pursuitlab.analysis.events.scoring import event_f1, kappa
from pursuitlab.app.event_training import read_examples
from pursuitlab.app.simulated_examples import example_of
from pursuitlab.drivers.eye import EyeSettings, simulate
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.sources import read_recordings

FRAMES_S = np.arange(0, 16, 1 / 60)
#: Still for the first half, and then on a circle.
ANGLE = 2 * np.maximum(FRAMES_S - 8, 0)
CIRCLE = Target(FRAMES_S, 8 * np.column_stack((np.sin(ANGLE), np.cos(ANGLE))))


def agreement(examples, label, **values):
    truth = np.concatenate([example.codes for example in examples])
    found = np.concatenate([detect(e.recording, EventSettings(**values)).codes for e in examples])
    code, kept = LABELS.index(label), truth != LABELS.index("other")
    return cohen_kappa_score(truth[kept] == code, found[kept] == code)


@pytest.mark.parametrize("rate_hz", [25, 60, 300, 2000])
@pytest.mark.parametrize("use_target", [False, True])
def test_recovers_the_simulated_truth_at_any_rate(rate_hz, use_target):
    eye = EyeSettings(rate_hz=rate_hz, seed=901, pursuit_gain=0.6, blinks_per_min=20)
    example = example_of(simulate(CIRCLE, eye))
    for label, least in {
        "pursuit": 0.8,
        "blink": 0.8,
        "saccade": 0.8 if rate_hz > 50 else 0.35,
    }.items():
        assert agreement([example], label, use_target=use_target) > least


def test_the_target_settles_slow_pursuit_but_cannot_make_a_still_eye_pursue():
    time_s = np.arange(1200) / 120
    path_deg = np.column_stack((np.abs(time_s % 2 - 1) * 1.5, 0 * time_s))
    noise_deg = np.random.default_rng(0).normal(0, 0.05, path_deg.shape)

    def share(gaze_deg, target_deg):
        recording = Recording(
            "", time_s, {"gaze": gaze_deg + noise_deg}, Target(time_s, target_deg)
        )
        return np.mean(detect(recording).labels == "pursuit")

    assert share(path_deg, path_deg) > 0.9
    assert share(path_deg / 2, 0 * path_deg) < 0.1
    assert share(0 * path_deg, 10 * path_deg) < 0.05


def test_a_trackers_slow_noise_is_not_pursuit():
    white = np.random.default_rng(5).normal(0, 1, (2, 5000))
    gaze_deg = np.column_stack([np.convolve(row, np.hanning(90) / 18, "same") for row in white])
    events = detect(Recording("", np.arange(5000) / 500, {"gaze": gaze_deg}))
    assert np.mean(events.labels == "fixation") > 0.9


@needs_data
@pytest.mark.parametrize("name", ["SMI_RED500_500Hz", "Tobii_Spectrum_120Hz"])
@pytest.mark.parametrize("eye", ["left", "right"])
def test_long_fixations_on_other_trackers_are_not_pursuit(name, eye):
    rows = pd.read_csv(DATA / "validation" / f"{name}.tsv", sep="\t")
    gaze_deg = np.degrees(np.arctan(rows[[f"{eye}_x", f"{eye}_y"]].to_numpy() * 52.8 / 1920 / 65))
    events = detect(Recording("", rows.timestamp.to_numpy() / 1000, {"gaze": gaze_deg}))
    assert np.mean(events.labels == "pursuit") < 0.1


@pytest.mark.parametrize("direction", [(1, 0), (0, 1), (0.7, -0.7)])
def test_slow_pursuit_is_found_in_any_direction(direction):
    path_deg = np.abs(FRAMES_S % 6 - 3)[:, None] * 3 * direction
    example = example_of(simulate(Target(FRAMES_S, path_deg), EyeSettings(rate_hz=250, seed=902)))
    labels = detect(example.recording, EventSettings(use_target=False)).labels
    assert np.mean(labels[example.codes == LABELS.index("pursuit")] == "pursuit") > 0.9


@pytest.mark.parametrize(("lost_s", "label"), [(0.15, "blink"), (2.0, "other")])
def test_a_long_loss_is_no_blink(lost_s, label):
    time_s = np.arange(600) / 120
    gaze_deg = np.random.default_rng(6).normal(0, 0.05, (600, 2))
    gaze_deg[lost := (time_s > 1) & (time_s < 1 + lost_s)] = np.nan
    assert set(detect(Recording("", time_s, {"gaze": gaze_deg})).labels[lost]) == {label}


@needs_data
def test_the_shipped_model_fits_todays_features():
    # It was trained on these: benchmarks/events_learned.py has the figures for unseen people.
    paths = sorted(DATA.glob("lund2013/*triple-jump*"))
    examples = [example for path in paths for example in read_examples(path, "label_RA")]
    for label, least in {"pursuit": 0.7, "saccade": 0.8, "pso": 0.55}.items():
        assert agreement(examples, label) > least
    random = np.random.default_rng(0)
    assert agreement([with_noise(at_rate(e, 60), 0.3, random) for e in examples], "pursuit") > 0.55


def glides(trial, ago_s):
    step_deg = trial.target.at(trial.time_s - ago_s) - trial.target.at(trial.time_s - ago_s - 0.02)
    return np.abs(step_deg[:, 0]) > 0.1


@needs_data
def test_finds_pursuit_in_another_laboratory_without_the_target():
    trials = read_recordings(DATA / "step-ramp" / "trials.csv.gz")[:10]
    labels = np.concatenate([detect(replace(trial, target=None)).labels for trial in trials])
    ramping = np.concatenate([glides(trial, 0) & glides(trial, 0.3) for trial in trials])
    early = np.concatenate([trial.time_s < trial.time_s[0] + 0.2 for trial in trials])
    assert np.mean(labels[ramping & np.isin(labels, ["fixation", "pursuit"])] == "pursuit") > 0.9
    assert np.mean(labels[early] == "pursuit") < 0.1


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    method=st.sampled_from(["learned", "ivt", "shape"]),
    count=st.sampled_from([0, 1, 2, 3, 7, 40, 300]),
    rate_hz=st.sampled_from([25, 60, 499, 2000]),
    lost=st.sampled_from([0, 0.3, 1]),
    scale_deg=st.sampled_from([0, 0.1, 30]),
    flat=st.booleans(),
    jump_s=st.sampled_from([0, 1e7]),
)
def test_any_recording_gets_one_label_a_row(method, count, rate_hz, lost, scale_deg, flat, jump_s):
    random = np.random.default_rng(count)
    time_s = np.arange(count) / rate_hz + jump_s * (np.arange(count) > 20)
    gaze_deg = random.uniform(-scale_deg, scale_deg, (count, 2)) * [1, np.nan if flat else 1]
    gaze_deg[unseen := random.random(count) < lost] = np.nan
    pupils_mm = {"gaze": np.full(count, 4.0)}
    recording = Recording("", time_s, {"gaze": gaze_deg}, Target(time_s, gaze_deg), pupils_mm)
    events = detect(recording, EventSettings(method=method))
    assert events.labels.shape == (count,)
    assert method == "ivt" or set(events.labels[unseen]) <= {"blink", "other"}
    assert count < 2 or events.table().duration_s.sum() == pytest.approx(count / rate_hz, rel=1e-3)


def test_a_wrong_unit_of_time_is_refused():
    with pytest.raises(PursuitLabError, match=r"0\.5 Hz.*unit of time"):
        detect(Recording("a.csv", 2.0 * np.arange(9), {"gaze": np.zeros((9, 2))}))


def test_only_a_whole_model_of_the_right_method_is_loaded(tmp_path):
    recording = Recording("", np.arange(90) / 60, {"gaze": np.zeros((90, 2))})
    np.savez(tmp_path / "objects.npz", method=np.array([{}], dtype=object))
    (tmp_path / "cut.npz").write_bytes(shipped("learned").read_bytes()[:9000])
    (tmp_path / "empty.npz").write_bytes(model_bytes("learned", {}, ""))
    for path in (*tmp_path.iterdir(), shipped("shape")):
        with pytest.raises(PursuitLabError, match="not a model for the method learned"):
            detect(recording, EventSettings(model_file=path))


def test_detection_imports_no_heavy_library():
    script = (
        "import sys, numpy as np; from pursuitlab.analysis.events import detect;"
        "from pursuitlab.records.recording import Recording;"
        "detect(Recording('', np.arange(99) / 60, {'gaze': np.zeros((99, 2))}));"
        "print(*{'sklearn', 'scipy', 'numba', 'pandas'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""


def test_the_scores_match_a_library_and_a_count_by_hand():
    truth, found = (np.array([*map(int, row)], bool) for row in ("1111001100110", "0111000100000"))
    assert kappa(truth, found) == pytest.approx(cohen_kappa_score(truth, found))
    assert event_f1(truth, found) == pytest.approx(2 * 1 / (3 + 2))
