import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from known_people import gaze, observation, path, people

from pursuitlab.analysis.norms import norm_file
from pursuitlab.analysis.norms.building import build_norm
from pursuitlab.analysis.norms.comparison import RefusedError, compare
from pursuitlab.analysis.norms.identification import enrol, identify
from pursuitlab.analysis.norms.norm_file import load_norm, save_norm
from pursuitlab.analysis.norms.paths import gaze_on_path
from pursuitlab.records.errors import PursuitLabError

TIME_S = np.arange(240) / 60


def facts(n):
    measures = {"x_position_gain": 0.9 + 0.01 * np.sin(n), "x_delay_s": 0.1 + 0.01 * np.cos(3 * n)}
    return {
        "age": 50 + n,
        "exposure": 1,
        "tracker": "tobii",
        "measures": measures,
        "subject": "SECRET",
    }


@pytest.fixture(scope="module")
def controls():
    return people(20, facts=facts)


@pytest.fixture(scope="module")
def norm(controls):
    return build_norm(controls).norm


@pytest.fixture
def patient():
    return people(1, seed=1, facts=facts, gain=0.8, delay_s=0.22)[0]


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.floats(-0.3, 0.3))
def test_a_path_is_found_at_any_shift_and_the_gaze_moves_with_it(shift_s):
    trial = observation("a", path(TIME_S + shift_s), 0.9 * path(TIME_S + shift_s - 0.1))
    error_deg = gaze_on_path(path(TIME_S), None, trial) - 0.9 * path(TIME_S - 0.1)
    assert np.isfinite(error_deg).mean() > 0.9
    assert np.nanpercentile(np.abs(error_deg), 95) < 0.005


@pytest.mark.parametrize(
    "other",
    [
        path(TIME_S, 0.93),
        path(TIME_S)[:, ::-1],
        path(TIME_S + 1),
        path(TIME_S)[:180],
        path(1.03 * TIME_S),
    ],
)
def test_another_stimulus_is_refused(norm, other):
    with pytest.raises(RefusedError, match="no controls for this stimulus"):
        compare(norm, observation("a", other, other))


def test_a_patient_is_flagged_and_other_conditions_are_shown(norm, patient):
    found = compare(norm, patient)
    assert (found.flagged, found.p_value, found.notes) == (True, pytest.approx(1 / 21), [])
    notes = " ".join(compare(norm, replace(patient, age=80, exposure=3, tracker="eog")).notes)
    for words in ("outside the controls' 50 to 69", "viewing 3", "Another tracker: eog"):
        assert words in notes


def test_controls_and_simulated_data_are_refused(norm, controls, patient):
    saved_again = observation("copy", path(TIME_S), controls[3].track.gaze_deg.round(3))
    for trial, own in [(saved_again, []), (patient, [controls[3]])]:
        with pytest.raises(RefusedError, match="one of the norm's controls"):
            compare(norm, trial, own)
    simulated = replace(patient, origin="simulated")
    with pytest.raises(RefusedError, match="cannot be mixed"):
        compare(norm, simulated)
    with pytest.raises(PursuitLabError, match="cannot be mixed"):
        build_norm([*controls, simulated])


def test_a_faulty_trial_whose_path_is_not_recognised_is_refused_for_its_fault(norm):
    other = observation("a", path(TIME_S, 2), path(TIME_S, 2))
    with pytest.raises(RefusedError, match="Frames were late"):
        compare(norm, replace(other, fault="Frames were late."))


def test_a_faulty_or_mostly_lost_trial_gets_no_p_value(norm, patient):
    assert compare(norm, replace(patient, fault="Frozen.")).withheld == "Frozen."
    patient.track.gaze_deg[40:] = np.nan
    assert compare(norm, patient).p_value is None
    assert compare(norm, patient).outlier_fraction > 0.15


def test_what_cannot_stand_for_a_control_is_left_out_with_the_reason(controls, patient):
    odd = {
        replace(controls[0], person="twin"): "same recording",
        replace(patient, excluded="asleep"): "asleep",
        observation("other", path(TIME_S, 2), path(TIME_S, 2)): "Too few",
        observation("empty"): "no gaze",
    }
    built = build_norm([*controls[:4], *odd])
    assert set(built.used) == set(controls[:4])
    assert all(words in built.left_out[trial] for trial, words in odd.items())


def test_a_shuffled_task_is_compared_by_its_measures(tmp_path):
    random = np.random.default_rng(0)

    def block(n, **more):
        steps = np.repeat(random.normal(0, 8, (4, 2)), 60, axis=0)
        known = {"task": "prosaccade", "shuffled": "Pro", "measures": {"latency_s": 0.2 + n / 1e3}}
        return observation(
            str(n), steps, steps + random.normal(0, 0.1, steps.shape), **known | more
        )

    blocks = [block(n) for n in range(12)]
    save_norm(build_norm(blocks).norm, tmp_path / "n")
    norm = load_norm(tmp_path / "n")
    found = compare(norm, block(100)).summary()
    assert (found["outlier_fraction"], found["measures"]["latency_s"]["position"]) == (
        None,
        "above",
    )
    with pytest.raises(RefusedError, match="one of the norm's controls"):
        compare(norm, blocks[0])
    with pytest.raises(RefusedError, match="no controls for this stimulus"):
        compare(norm, block(50, task="antisaccade", shuffled="Anti"))


def test_a_trial_resembles_its_own_persons_profile():
    random = np.random.default_rng(1)

    def trial(person):
        gaze_deg = gaze(random, TIME_S, delay_s={"A": 0.08, "B": 0.16, "C": 0.24}[person])
        return observation(person, path(TIME_S), gaze_deg)

    trials = [trial(person) for person in "ABC" * 5]
    enrolled = enrol(trials)
    assert [identify(enrolled, trial(person))[0].person for person in "ABC"] == list("ABC")
    with pytest.raises(RefusedError, match="enrolled"):
        identify(enrolled, trials[0])


def test_a_saved_norm_names_nobody_and_gives_the_same_results(norm, patient, tmp_path):
    save_norm(norm, tmp_path / "a.norm")
    assert (
        compare(load_norm(tmp_path / "a.norm"), patient).summary()
        == compare(norm, patient).summary()
    )
    content = (tmp_path / "a.norm").read_bytes()
    assert b"SECRET" not in content
    assert b"P0-1" not in content


def rewritten(file, **changes):
    with np.load(file) as archive:
        arrays = dict(archive)
    header = json.loads(arrays["header"].tobytes()) | changes.pop("header", {})
    arrays["header"] = np.frombuffer(json.dumps(header).encode(), np.uint8)
    with file.open("wb") as opened:
        np.savez(opened, **arrays | changes)


@pytest.mark.parametrize(
    ("spoil", "words"),
    [
        (lambda f: rewritten(f, header={"format": 2, "new": 1}), "newer PursuitLab"),
        (lambda f: rewritten(f, **{"0/ages": np.array([print], object)}), "damaged"),
        (lambda f: rewritten(f, **{"0/log_levels": np.zeros(3)}), "damaged"),
        (lambda f: rewritten(f, **{"0/people": np.full(20, 10**9)}), "damaged"),
        (lambda f: f.write_bytes(f.read_bytes()[:-999]), "damaged"),
        (lambda f: f.write_text("time_s,gaze_x_deg"), "not a PursuitLab norm"),
        (lambda f: f.unlink(), "No such file"),
    ],
)
def test_a_bad_file_gets_one_message(norm, tmp_path, spoil, words):
    save_norm(norm, tmp_path / "a.norm")
    spoil(tmp_path / "a.norm")
    with pytest.raises(PursuitLabError, match=f"a.norm: .*{words}"):
        load_norm(tmp_path / "a.norm")


def test_a_norm_replaces_no_other_file_and_has_a_largest_size(norm, tmp_path, monkeypatch):
    (tmp_path / "a.csv").write_text("time_s")
    with pytest.raises(PursuitLabError, match="is no norm"):
        save_norm(norm, tmp_path / "a.csv")
    assert (tmp_path / "a.csv").read_text() == "time_s"
    for _ in range(2):
        save_norm(norm, tmp_path / "a.norm")
    monkeypatch.setattr(norm_file, "MAX_BYTES", 1000)
    with pytest.raises(PursuitLabError, match="at most"):
        load_norm(tmp_path / "a.norm")
