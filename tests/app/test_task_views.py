"""The clinical tasks on the command line and in the window."""

import json

import numpy as np
import pandas as pd
import pytest
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QApplication
from task_blocks import performed

from pursuitlab.analysis import analyse
from pursuitlab.analysis.settings import AnalysisSettings
from pursuitlab.app import readout
from pursuitlab.app.window.review.tabs import POOLED, TASK
from pursuitlab.records.study import Study


@pytest.fixture
def antisaccades(tmp_path):
    """A file of three trials with four steps each, which does not name its task."""
    tables = []
    for seed in range(3):
        eye = {"seed": seed, "rate_hz": 120, "blinks_per_min": 0, "anti_error_share": 0}
        recording = performed("antisaccade", {"count": 4}, **eye).recording
        frames = np.searchsorted(recording.target.time_s, recording.time_s + 1e-9) - 1
        columns = {"trial": seed + 1, "time_s": recording.time_s}
        columns["target_x_deg"] = recording.target.position_deg[frames, 0]
        tables.append(pd.DataFrame(columns | {"gaze_x_deg": recording.gaze_deg[:, 0]}))
    pd.concat(tables).to_csv(tmp_path / "anti.csv", index=False)
    return tmp_path / "anti.csv"


def test_the_command_gives_reasons_for_each_trial_and_numbers_for_the_file(command, antisaccades):
    words = ["analyse", antisaccades, "--set", "task=antisaccade"]
    trials, pooled = command(*words)[1].split("pooled")
    assert trials.count("Direction errors: Needs 8 valid responses, and has 4.") == 3
    assert "Quality: good" in trials
    assert "Pursuit" not in trials
    assert "Direction errors (%)" in pooled
    assert "Needs 200 Hz" in pooled
    assert len(json.loads(command(*words, "--json")[1])) == 3
    plot = antisaccades.with_suffix(".svg")
    [whole] = json.loads(command(*words, "--json", "--pooled", "--plot", plot)[1])
    assert (whole["trials"], whole["task"]["measures"]["error_fraction"]) == (["1", "2", "3"], 0)
    assert "Aligned on the step" in plot.read_text()


def test_step_ramps_show_their_own_latency_and_none_over_the_whole_trial():
    recording = performed("step_ramp", {"count": 6}, rate_hz=120).recording
    summary = analyse(recording, AnalysisSettings(models=("gain_delay",))).summary()
    rows = [*readout.task_rows(summary["task"]), *readout.measure_rows(summary)]
    assert [row[0] for row in rows if "latency" in row[0]] == ["Onset latency (ms)"]


def test_stating_the_task_in_review_pools_the_whole_file_as_that(window, until, antisaccades):
    review = window.review
    window.files.open_paths([antisaccades])
    until(lambda: review.blocks.pooled.task)
    assert "If these were anti-saccades" in review.panel.pooled.text()
    bar = review.tabs.tabs
    shown = [bar.tabText(index) for index in range(bar.count()) if bar.isTabVisible(index)]
    assert shown == [TASK, POOLED, "Traces", "Events", "Across trials"]
    assert bar.tabRect(1).width() > 0
    review.refit.click()
    dialog = QApplication.activeModalWidget()
    choice = dialog.form.fields["task"]
    choice.setCurrentIndex(choice.findText("antisaccade", Qt.MatchFlag.MatchFixedString))
    dialog.confirm()
    until(lambda: "Direction errors (%)" in review.panel.pooled.text())
    assert review.blocks.pooled.task["valid_trials"] == 12
    review.tabs.show_tab(POOLED)
    aligned = review.tabs.charts[POOLED].sheet[0][1]
    assert [len(line.x) for line in aligned.lines if line.label == "Onset"] == [12]
    assert window.notice.text() == ""
    assert review._shelf.job(review.trials.items[1]).settings.task == "antisaccade"


def test_other_settings_for_every_trial_leave_each_its_stated_task(command, antisaccades, tmp_path):
    folder = tmp_path / "study"
    command("import", antisaccades, "--study", folder, "--subject", "S1")
    command("reanalyse", folder, "--set", "task=antisaccade")
    assert command("reanalyse", folder, "--set", "models=linear")[0] == 0
    with Study(folder) as study:
        assert study.summary(1)["task"]["name"] == "antisaccade"
