import json
import shutil
from concurrent.futures import CancelledError

import numpy as np
import pytest
from known_people import gaze, path

from pursuitlab.app.api import norms
from pursuitlab.app.compare.demonstration import NORM_NAME
from pursuitlab.app.compare.people import preset_target
from pursuitlab.records.recording import Target
from pursuitlab.records.study import Study
from pursuitlab.records.tables.recording_table import write_table


def write_person(file, seed, rate_hz=60, scale=1.0, start_s=0.0, axes=(1, 1), **eye):
    time_s = np.arange(6 * rate_hz) / rate_hz
    gaze_deg = gaze(np.random.default_rng(seed), time_s, lambda t: path(t, scale), **eye) * axes
    target_deg = path(time_s, scale) * axes
    write_table(file, time_s + start_s, target_deg=target_deg, eyes_deg={"gaze": gaze_deg})
    return file


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    folder = tmp_path_factory.mktemp("controls")
    return [write_person(folder / f"c{n}.csv", n) for n in range(20)]


@pytest.fixture(scope="module")
def demonstration(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demonstration") / "study"
    stimulus, target = preset_target()
    start = Target(target.time_s[:540], target.position_deg[:540])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            "pursuitlab.app.compare.demonstration.preset_target", lambda: (stimulus, start)
        )
        norms.create_demonstration(folder, controls=10, patients=3)
    return folder


def test_files_are_tested_at_any_rate_and_bad_ones_stop_no_other(command, files, tmp_path):
    norm = tmp_path / "norm"
    status, out, errors = command("norms", "build", *files, "--out", norm)
    assert (status, "20 controls" in out, "personal data" in errors) == (0, True, True)
    tested = [
        write_person(tmp_path / "well.csv", 50, 250, start_s=1234.5),
        write_person(tmp_path / "other.csv", 51, scale=0.8),
        files[0],
        tmp_path / "absent.csv",
        write_person(tmp_path / "ill.csv", 52, 90, gain=0.85, delay_s=0.19),
    ]
    status, out, errors = command("norms", "test", norm, *tested, "--json")
    well, ill = json.loads(out)
    assert (status, well["source"], ill["source"]) == (1, str(tested[0]), str(tested[-1]))
    assert well["outlier_fraction"] < 0.03 < 0.15 < ill["outlier_fraction"]
    assert ill["p_value"] <= 0.05 < well["p_value"]
    assert ill["measures"]["x_delay_s"]["position"] == "above"
    assert "250 Hz, against 60 Hz" in well["notes"][0]
    for words in ("other.csv: The norm has no controls", "c0.csv: This person is", "absent.csv"):
        assert words in errors
    command("import", tested[-1], "--study", tmp_path / "study", "--subject", "S1")
    [same] = norms.compare_sources(norm, tmp_path / "study").comparisons
    assert same.outlier_fraction == ill["outlier_fraction"]


@pytest.mark.parametrize("density", ["kde", "osa", "normal"])
def test_few_controls_on_one_axis_give_a_fraction_and_no_p_value(command, tmp_path, density):
    flat = {"axes": (1, np.nan), "noise_deg": 0.1}
    few = [write_person(tmp_path / f"c{n}.csv", n, **flat) for n in range(4)]
    ill = write_person(tmp_path / "ill.csv", 9, gain=0.7, delay_s=0.25, **flat)
    assert command("norms", "build", *few, "--density", density, "--out", tmp_path / "n")[0] == 0
    plot = ["--plot", tmp_path / "plot.svg"] * (density == "kde")
    status, out, _ = command("norms", "test", tmp_path / "n", ill, "--json", *plot)
    [found] = json.loads(out)
    assert (status, found["p_value"]) == (0, None)
    assert found["outlier_fraction"] > 0.15
    assert "19 are needed" in found["withheld"]


def test_a_study_gives_only_its_controls_and_remembers_them(command, demonstration, tmp_path):
    study, norm = shutil.copytree(demonstration, tmp_path / "study"), tmp_path / "older.norm"
    status, _, errors = command("norms", "build", study, "--ages", "70-99", "--out", norm)
    assert (status, "choose the controls' group" in errors, norm.exists()) == (1, True, False)
    chosen = ["--group", "Control", "--ages", "60-99"]
    assert command("norms", "build", study, *chosen, "--out", norm)[0] == 0
    assert command("norms", "choose", study, norm)[0] == 0
    with Study(study) as opened:
        assert opened.chosen_norm() == norm.resolve()
        listed = [
            subject
            for subject in opened.subjects()
            if str(norm) in opened.foresee_erasure(subject.code).leftovers
        ]
    [reference] = norms.load_norm(norm).references
    assert reference.age_range[0] >= 60
    assert [s.group for s in listed] == ["control"] * reference.people_count
    assert not any(s.code.encode() + b'"' in norm.read_bytes() for s in listed)


def test_groups_and_change_of_the_demonstration(command, demonstration):
    one = ["--measure", "x_pursuit_gain", "--json"]
    mixture = ["--set", "method=spice", "--set", "kernel=first", "--set", "start=controls"]
    out = command("norms", "groups", demonstration, "--controls", "control", *one, *mixture)[1]
    [found] = json.loads(out)
    assert found["measures"][0]["roc_area"] < 0.2
    assert [(m["controls"], m["cases"]) for m in found["mixtures"]] == [(10, 3)]
    [found] = json.loads(command("norms", "change", demonstration, "--subject", "P01", *one)[1])
    assert [v["medication"] for v in found["visits"]] == ["off", "on", "off"]
    assert found["visits"][1]["change"] > found["visits"][1]["detectable"]


def test_the_compare_step_shows_every_tab(window, until, demonstration, tmp_path):
    page = window.compare

    def settled():
        until(lambda: not any(errand.is_running for errand in page.errands))

    window.go_to("Compare")
    settled()
    assert "demonstration" in page.view.message.text()
    window.workspace.open_study(shutil.copytree(demonstration, tmp_path / "study"))
    settled()
    assert page.subjects.currentData() == "P01"
    assert "there are 10, and 19 are needed" in page.sentence.text()
    page.view.slider.setValue(300)
    settled()
    assert page.view.charts.sheet[0][1].title == "At 5.00 s"
    for place, name in enumerate(page.views):
        page.tabs.setCurrentIndex(place)
        settled()
        assert page.view.currentIndex() == 1 or name == "Parameters", page.view.message.text()
    assert page.views["Visits"].table.rowCount() == 3
    page.panel.ages[0].setValue(55)
    page.panel.build.click()
    settled()
    study = window.workspace.study
    assert study.chosen_norm().name != NORM_NAME
    assert page.chosen.comparison.reference.age_range[0] >= 55
    page.panel.save_copy(tmp_path / "copy.norm")
    settled()
    holders = [
        s for s in study.subjects() if "copy.norm" in study.foresee_erasure(s.code).leftovers
    ]
    assert len(holders) == page.chosen.comparison.reference.people_count
    window.workspace.choose_subject("P01")
    window.go_to("Review")
    until(lambda: "of the instants lie outside" in window.review.comparison.findings.text())


def test_the_report_compares_a_patient_and_refuses_a_control(demonstration):
    from pursuitlab.app.report.comparison import comparison_in_brief, comparison_in_full
    from pursuitlab.app.report.examination import Examination, Trial

    def blocks(study, code):
        entry = next(entry for entry in study.trials() if entry.subject == code)
        visit, trials = study.visit(entry.visit), [Trial(entry, None, {}, None)]
        examination = Examination(study, study.subject(code), visit, "simulated", trials, [])
        return [*comparison_in_brief(examination), *comparison_in_full(examination)]

    with Study(demonstration) as study:
        brief, *_, table, _ = blocks(study, "P01")
        assert "outside their reference intervals" in brief.text
        assert table.rows[0][::4] == ["Horizontal pursuit gain", "below"]
        brief, _, refusals = blocks(study, "C01")
        assert "No trial could be compared" in brief.text
        assert "one of the norm's controls" in refusals.rows[0][1]


def test_a_cancelled_build_saves_no_norm_of_the_other_sources(demonstration, files, tmp_path):
    def cancel(stage, _fraction):
        if stage.startswith("Measuring"):
            raise CancelledError

    for sources in (str(demonstration), [demonstration, *files[:4]]):
        with pytest.raises(CancelledError):
            norms.build_from(sources, tmp_path / "norm", progress=cancel)
    assert not (tmp_path / "norm").exists()
