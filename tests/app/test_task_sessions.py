import numpy as np
import pytest
from stepped_rig import Bench

from pursuitlab.app.live.setup import Monitor, Setup
from pursuitlab.app.live.state import Phase
from pursuitlab.protocols.protocol import Protocol
from pursuitlab.protocols.tasks import TASKS
from pursuitlab.protocols.tasks.block import Stage
from pursuitlab.records.sources import read_recordings

BRIEF = {"shortest_wait_s": 0.5, "mean_wait_s": 0.6, "longest_wait_s": 1, "hold_s": 0.7}
ANTI = {"task": "antisaccade", "count": 2, "instruction": "Away"} | BRIEF
EYE = Setup(tracker_settings={"rate_hz": 60, "anti_error_share": 0, "blinks_per_min": 0})


@pytest.fixture
def bench(study):
    return Bench(study, refresh_hz=30)


def protocol(*tables, **changes):
    return Protocol(name="tasks", fixation_s=0.3, trial=tables, **changes)


def test_rehearsals_and_breaks_take_the_stated_time_and_are_not_recorded(bench, study):
    rehearsed = ANTI | {"demonstrate": True, "practice": 1, "break_s": 1}
    shown = protocol(rehearsed, wait_for_key=False, rest_s=2.5)
    session, seen = bench.begin(shown, EYE), {}
    while session.state.is_active:
        bench.step()
        seen.setdefault((session.state.progress.split(":")[0], session.state.text), bench.clock())
    assert list(seen) == [
        ("the break for trial 1 of 1", shown.pause_text),
        ("the demonstration for trial 1 of 1", f"Away\n\n{shown.demonstration_text}"),
        ("the demonstration for trial 1 of 1", ""),
        ("the practice for trial 1 of 1", "Now practise.\n\nAway"),
        ("the practice for trial 1 of 1", ""),
        ("trial 1 of 1", "Now the test.\n\nAway"),
        ("trial 1 of 1", ""),
        ("no trial left", ""),
        ("no trial left", shown.closing_text),
    ]
    assert np.ptp(list(seen.values())) == pytest.approx(shown.expected_s, abs=0.5)
    assert {tuple(ring) for ring in bench.display.rings_deg} == {(0, 0), (10, 0), (-10, 0)}
    assert [entry.label for entry in study.trials()] == ["Anti-saccades, horizontal, 10°"]
    recording = study.recording(1)
    target_deg = recording.target.at(recording.time_s - 0.45)[:, 0]
    assert recording.task == "antisaccade"
    assert np.corrcoef(target_deg, recording.gaze_deg[:, 0])[0, 1] < -0.7


def test_practice_can_be_paused_repeated_and_skipped(bench, study):
    session = bench.begin(protocol(ANTI | {"practice": 1}), EYE)
    for command in (session.start, session.pause, session.start):
        command()
        bench.run_for(0.2)
    assert (session.state.phase, session.state.prelude.kind) == (Phase.READY, "practice")
    session.start()
    bench.run_until(Phase.READY)
    assert session.state.prelude is None
    session.repeat()
    assert session.state.prelude.kind == "practice"
    session.skip()
    assert (session.state.prelude, session.state.step, study.trials()) == (None, 0, [])


def test_a_repeated_block_gets_a_new_order_that_its_stored_seed_gives_again(bench, study):
    table = ANTI | {"count": 4, "mean_wait_s": 0.7}
    bench.begin(protocol(table | {"repeats": 2}, wait_for_key=False, rest_s=0), EYE)
    bench.run_until(Phase.DONE)
    first, second = (study.stream(trial, "frames") for trial in (1, 2))
    assert (first["target_deg"][:150] != second["target_deg"][:150]).any()
    again = TASKS["antisaccade"](**table).design(Stage(), study.conditions(2)["stimulus"]["seed"])
    assert (again.position_deg(second["stimulus_time_s"]) == second["target_deg"]).all()


def test_the_window_grows_and_what_does_not_fit_is_reduced_told_and_stored(bench, study):
    wide = {"task": "gaze_holding", "amplitude_deg": 30, "hold_s": 2, "centre_s": 1}
    setup = EYE.model_copy(update={"monitor": Monitor(size_cm=(53, 30), distance_cm=60)})
    session = bench.begin(protocol(wide), setup)
    assert bench.display.span_deg == pytest.approx((48.8, 28.07), abs=0.01)
    [note] = session.state.notes
    assert "±30° does not fit" in note
    session.start()
    bench.run_until(Phase.DONE)
    assert np.abs(study.recording(1).target.position_deg).max() == pytest.approx(23.2)
    assert study.conditions(1)["reduction"] == note
    assert study.trials()[0].label == "Gaze holding, horizontal, ±23.2°"


def test_the_task_survives_export_and_import(bench, study, command, tmp_path):
    bench.begin(protocol(ANTI), EYE).start()
    bench.run_until(Phase.DONE)
    for form in ("samples", "bids"):
        out, again = tmp_path / form, tmp_path / f"{form} study"
        assert command("export", study.path, "--format", form, "--out", out)[0] == 0
        source = next(out.glob("*.csv"), out)
        assert command("import", source, "--study", again, "--subject", "S2")[0] == 0
        assert [recording.task for recording in read_recordings(again)] == ["antisaccade"]
