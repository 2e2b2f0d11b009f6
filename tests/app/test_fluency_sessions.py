import numpy as np
import pytest
from hand import clicks_of
from PIL import ImageGrab
from stepped_rig import Bench
from virtual_screen import HEIGHT_PX, SIZE_CM, WIDTH_PX, needs_xvfb, xdotool

from pursuitlab.analysis import analyse
from pursuitlab.analysis.fluency.scoring import finished_designs
from pursuitlab.app.charts.task_preview import task_preview
from pursuitlab.app.charts.tasks import task_sheet
from pursuitlab.app.charts.traces import View
from pursuitlab.app.exchange.exporting import export_study
from pursuitlab.app.live.plan import plan_session
from pursuitlab.app.live.setup import Monitor, Setup
from pursuitlab.app.live.state import Phase
from pursuitlab.app.report.examination import examine
from pursuitlab.app.report.pdf import render
from pursuitlab.app.report.sections import compose
from pursuitlab.app.window.files.menu import lacks_target
from pursuitlab.app.window.setup.protocol_form import ProtocolForm
from pursuitlab.protocols.protocol import Protocol
from pursuitlab.protocols.tasks.block import Stage
from pursuitlab.protocols.tasks.fluency import Fluency
from pursuitlab.records.sources import RecordingFile, read_recordings
from pursuitlab.records.study import Study

MOUSE = Setup(tracker="mouse")
#: Four designs, of which the second is the first in two halves and the fourth is the third.
SCRIPT = "02 N 4 0 42 N 01 23 U N 1 x 0 N 13"


@pytest.fixture
def bench(study):
    return Bench(study, refresh_hz=30)


def protocol(**table):
    table = {"task": "fluency", "layout": "dice", "duration_s": 2, "practice": 0} | table
    return Protocol(name="fluency", fixation_s=0.2, rest_s=0, wait_for_key=False, trial=[table])


def until_board(bench, phase):
    bench.run_until(phase)
    while not bench.session.state.picture:
        bench.step()
    return bench.session.state.picture.board


def repeats(recording):
    return [design.is_repeat for design in finished_designs(recording.drawing)]


def test_practice_ends_with_its_third_design_and_a_burst_of_clicks_is_logged_whole(bench, study):
    session = bench.begin(protocol(practice=3), MOUSE)
    board = until_board(bench, Phase.PRELUDE)
    bench.display.clicks = clicks_of(board, "01 N N 01 N")
    bench.run_for(1)
    assert len(session.state.picture.sketch.finished) == 2
    bench.display.clicks = clicks_of(board, "12 N 23 N")
    bench.run_until(Phase.RUNNING, limit_s=1)
    until_board(bench, Phase.RUNNING)
    bench.run_for(1.7)
    bench.display.clicks, clicked_s = clicks_of(board, SCRIPT), bench.clock()
    bench.run_for(0.4)
    bench.display.clicks = clicks_of(board, "N")  # Too late.
    bench.run_until(Phase.DONE)
    [entry] = study.trials()
    recording, frames = study.recording(entry.id), study.stream(entry.id, "frames")
    assert repeats(recording) == [False, True, False, True]
    assert len(recording.drawing.actions) == 2 * len(SCRIPT.split())
    assert np.nanmax(np.abs(frames["action_s"] - clicked_s)) < 0.04
    assert (entry.status, entry.excluded, session.state.picture) == ("complete", None, None)


def test_what_was_drawn_is_in_the_study_while_the_part_runs(bench, study):
    bench.begin(protocol(duration_s=60), MOUSE)
    bench.display.clicks = clicks_of(until_board(bench, Phase.RUNNING), "01 N 10 N")
    bench.run_for(0.5)
    with Study(study.path) as after_a_crash:
        assert repeats(after_a_crash.recording(1)) == [False, True]


def test_the_simulated_person_looks_where_it_draws_and_exports_keep_the_log(bench, study, tmp_path):
    eye = Setup(tracker_settings={"rate_hz": 120, "blinks_per_min": 0})
    bench.begin(protocol(duration_s=8), eye)
    bench.run_until(Phase.DONE)
    recording = study.recording(1)
    lines = [action for action in recording.drawing.actions if action.kind == "line"]
    gaze_deg = recording.gaze_deg[np.searchsorted(recording.time_s, [a.time_s for a in lines]) - 1]
    assert np.median(np.hypot(*(gaze_deg - [a.place_deg for a in lines]).T)) < 2
    result = analyse(recording).result()
    assert result.summary["task"]["measures"]["designs"] >= 2
    assert not any(c.is_empty for row in task_sheet(View(recording, result)) for c in row)
    for kind in ("samples", "bids"):
        export_study(study, kind, tmp_path / kind)
    for path in (*(tmp_path / "samples").glob("sub-*.csv"), tmp_path / "bids"):
        [back] = read_recordings(path)
        assert (back.task, back.drawing) == ("fluency", recording.drawing)
        assert not lacks_target(RecordingFile(path))


def test_the_report_lists_each_part_and_holds_the_heat_map(qapp, bench, study):
    bench.begin(protocol(duration_s=4), Setup(tracker_settings={"blinks_per_min": 0}))
    bench.run_until(Phase.DONE)
    document = compose(examine(study, "S1"))
    [parts] = [b for b in document.blocks if "Unique designs" in getattr(b, "header", ())]
    unique = repeats(study.recording(1)).count(False)
    assert [row[:3] for row in parts.rows] == [["1", "Design fluency, dice", str(unique)]]
    assert b"/Subtype /Image" in render(document)


def test_a_poorly_tracked_part_is_excluded_once(bench, study):
    bench.begin(protocol(), MOUSE)
    until_board(bench, Phase.RUNNING)
    bench.run_for(1.5)
    bench.display.pointer_deg = lambda: np.full(2, np.nan)
    bench.run_until(Phase.DONE)
    assert "tracking ratio was 7" in study.entry(1).excluded
    study.exclude(1, None)
    study.save_result(1, analyse(study.recording(1)).result(), ())
    assert (study.entry(1).excluded, study.summary(1)["excluded"]) == (None, None)


def test_the_editors_form_takes_in_a_layout_and_keeps_it(qapp, tmp_path):
    path = tmp_path / "own.toml"
    path.write_text("dots = [[10, 10], [90, 10], [90, 90], [10, 90], [50, 10]]")
    form = ProtocolForm(Fluency())
    form.enter({"layout_file": str(path)})
    block = form.settings()
    path.unlink()
    assert ProtocolForm(block).settings() == block
    assert task_preview(block.design(Stage(), 0))[1]["Possible designs"] == "511"


@needs_xvfb
def test_the_real_window_under_a_real_mouse_gives_the_right_score(window, until, display):
    workspace = window.workspace
    monitor = Monitor(number=2, fullscreen=True, size_cm=SIZE_CM, distance_cm=50)
    plan = plan_session("S1", protocol(duration_s=5), Setup(tracker="mouse", monitor=monitor))
    board, screen = plan.steps[0].stimulus.board, monitor.screen(WIDTH_PX, HEIGHT_PX)
    words = []
    for is_down, place_deg in clicks_of(board, SCRIPT):
        x_px, y_px = screen.deg_to_px(place_deg).round().astype(int)
        words += ["mousemove", WIDTH_PX + x_px + 20, y_px - 15]
        words += ["mousedown" if is_down else "mouseup", 1]
    workspace.lab.begin(plan)
    until(lambda: workspace.state and workspace.state.picture)
    xdotool(*words)

    def colour(place):
        x_px, y_px = screen.deg_to_px(board.to_deg(place))
        return ImageGrab.grab(xdisplay=display).getpixel((WIDTH_PX + int(x_px), int(y_px)))

    until(lambda: colour((66, 66)) == (0x56, 0xB4, 0xE9))
    assert [colour(place) for place in ((18, 82), (34, 66))] == [(255,) * 3, (0,) * 3]
    until(lambda: workspace.state.phase is Phase.DONE)
    with Study(workspace.lab.study.path) as study:
        found = analyse(study.recording(1)).summary()["task"]["measures"]
    assert (found["designs"], found["unique_designs"], found["perseverations"]) == (4, 2, 2)
