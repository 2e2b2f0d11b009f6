import numpy as np
import pytest
from driver_bench import SCREEN, Bench, frames_of, waves_deg
from shared_data import DATA, needs_data

from pursuitlab.drivers.check import listen
from pursuitlab.drivers.replay import ReplayDriver, ReplaySettings
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import FRAME, blank

STAMPS_S = 50 + np.arange(201) / 200


@pytest.fixture
def settings(tmp_path):
    """Two trials of a second. Gaze counts the trial and the sample; the tenth is lost."""
    lines = ["trial,time_s,target_x_deg,gaze_x_deg,gaze_y_deg"]
    for trial in range(2):
        for row, stamp_s in enumerate(STAMPS_S):
            gaze = "," if row == 10 else f"{trial},{row / 4}"
            lines.append(f"{trial},{stamp_s},0,{gaze}")
    (tmp_path / "two.csv").write_text("\n".join(lines))
    return ReplaySettings(file=tmp_path / "two.csv")


def shown(start_s, until_s, trial, step, fixation_s=0.2):
    """A fixation, the stimulus from ``start_s`` on, and one frame without a target."""
    time_s = np.arange(-round(fixation_s * 60), np.ceil(until_s * 60) + 1) / 60
    frames = frames_of(Target(time_s, waves_deg(time_s)), start_s, trial, step)
    after = blank(FRAME, 1)
    after["time_s"] = frames["time_s"][-1] + 1 / 60
    return np.concatenate([frames, after])


def play(settings, *trials, read_every_s=0.007):
    bench, frames = Bench(), np.concatenate(trials)
    reads_s = np.arange(100, frames["time_s"][-1] + 2 + read_every_s, read_every_s)
    samples = bench.run(ReplayDriver(settings, bench.surroundings), frames, reads_s)
    assert (np.diff(samples["time_s"]) > 0).all()
    return samples


@pytest.mark.parametrize("read_every_s", [0.007, 0.4, 10])
def test_each_step_plays_its_recording_once_and_in_full(settings, read_every_s):
    samples = play(settings, shown(101, 1, 7, 1), shown(103, 1, 8, 0), read_every_s=read_every_s)
    np.testing.assert_allclose(samples["time_s"], np.r_[STAMPS_S + 51, STAMPS_S + 53], rtol=1e-13)
    np.testing.assert_array_equal(samples["device_time_s"], np.tile(STAMPS_S, 2))
    expected_deg = np.column_stack([np.repeat([1.0, 0], 201), np.tile(np.arange(201) / 4, 2)])
    expected_deg[[10, 211]] = np.nan
    np.testing.assert_array_equal(samples["gaze_deg"], expected_deg)


def test_samples_just_after_the_last_frame_still_come(settings):
    assert len(play(settings, shown(101, 0.95, 1, 0))) == 201


def test_a_broken_off_trial_stops_and_its_repeat_starts_again(settings):
    samples = play(settings, shown(101, 0.3, 1, 0), shown(103, 1, 2, 0))
    assert samples["time_s"][-202] == pytest.approx(101.32, abs=0.01)
    np.testing.assert_array_equal(samples["device_time_s"][-201:], STAMPS_S)


def test_a_trial_that_follows_at_once_cuts_the_last_one_short(settings):
    samples = play(settings, shown(101, 0.9, 1, 0)[:-1], shown(101.917, 1, 2, 1, fixation_s=0))
    assert samples["time_s"][samples["gaze_deg"][:, 0] == 0].max() < 101.917 + 0.011
    assert samples["time_s"][-1] == pytest.approx(102.917)


def test_late_flips_move_no_sample(settings):
    frames = shown(101, 1, 1, 0)
    frames["time_s"][[0, 11, 12, 40]] += 0.012
    np.testing.assert_allclose(play(settings, frames)["time_s"], STAMPS_S + 51, rtol=1e-13)


def test_nothing_plays_outside_the_files_trials(settings):
    assert len(play(settings, shown(101, 1, -1, -1), shown(103, 1, 5, 2))) == 0


def test_a_check_plays_from_the_start_and_needs_no_geometry(tmp_path):
    path = tmp_path / "pixels.csv"
    path.write_text("time_ms,gaze_x_px\n0,5\n10,\n20,5\n50,5\n60,5\n70,5\n")
    bench = Bench(screen=None)
    driver = ReplayDriver(ReplaySettings(file=path), bench.surroundings)
    heard = listen(driver, 1, bench.surroundings.clock, bench.sleep)
    assert heard == pytest.approx(
        {"samples": 6, "rate_hz": 100, "lost": 2, "valid_fraction": 5 / 6}
    )


@pytest.mark.parametrize(
    ("text", "geometry", "cause"),
    [
        ("time_s,gaze_x_deg\n0,1\n1,1", {}, "no target"),
        ("time_s,target_x_px,gaze_x_px\n0,1,1", {}, "settings: width_cm, height_cm"),
        ("time_s,target_x_px,gaze_x_px\n0,1,1", {"distance_cm": 60}, "width_px"),
    ],
)
def test_a_file_that_cannot_be_shown_is_refused(tmp_path, text, geometry, cause):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(PursuitLabError, match=rf"a\.csv.*{cause}"):
        ReplayDriver.recordings(ReplaySettings(file=tmp_path / "a.csv", **geometry))


def test_a_file_is_read_with_a_mapping_and_a_target_from_elsewhere(tmp_path):
    files = {
        "file": "Stamp,Horizontal\n0,1\n10,2\n20,3\n",
        "mapping": 'time="Stamp"\ntime_unit="ms"\ngaze_x="Horizontal"\nunit="deg"\norigin="centre"',
        "target_file": "time_s,target_x_deg\n0,4\n0.02,6\n",
    }
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    settings = ReplaySettings(**{name: tmp_path / name for name in files})
    [recording] = ReplayDriver.recordings(ReplaySettings(**settings.model_dump(mode="json")))
    assert recording.gaze_deg[:, 0].tolist() == [1, 2, 3]
    assert recording.target.at(recording.time_s)[:, 0] == pytest.approx([4, 5, 6])


@needs_data
@pytest.mark.parametrize(
    "name",
    [f"random-walk/smooth-{n}" for n in (1, 2, 3, 4)]
    + [f"random-walk/jumps-{n}" for n in (1, 2, 3)]
    + ["sine/saccadic"],
)
def test_a_real_recording_comes_through_unchanged(name):
    settings = ReplaySettings(file=DATA / f"{name}.csv", **SCREEN.model_dump())
    (recording,) = ReplayDriver.recordings(settings)
    samples = play(settings, shown(101, np.ptp(recording.time_s), 1, 0), read_every_s=0.1)
    np.testing.assert_array_equal(samples["device_time_s"], recording.time_s)
    for eye, eye_deg in recording.eyes_deg.items():
        np.testing.assert_allclose(samples[f"{eye}_deg"], eye_deg, atol=1e-5)
