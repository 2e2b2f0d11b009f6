"""A simulated study, norm and protocol of format 1, which every later release must open."""

import shutil
from pathlib import Path

import numpy as np
import pytest

from pursuitlab.app.api import norms
from pursuitlab.app.live.setup import Setup
from pursuitlab.protocols.protocol import Protocol, load_protocol
from pursuitlab.records.entries import Subject
from pursuitlab.records.study import Study
from pursuitlab.records.study.safekeeping import verify

STORED = Path(__file__).with_name("format_1")


def test_the_study_opens_whole(tmp_path):
    with Study(shutil.copytree(STORED / "study", tmp_path / "study"), writable=True) as study:
        recordings = [study.recording(entry.id) for entry in study.trials()]
        assert [len(recording.time_s) for recording in recordings] == [361, 649, 361, 361]
        squares = [np.nansum(recording.gaze_deg**2) for recording in recordings]
        assert squares == pytest.approx([38216.17, 23250.03, 37647.35, 37014.12], abs=0.01)
        assert (recordings[1].task, recordings[0].corrections[0].label) == (
            "prosaccade",
            "excluded",
        )
        assert study.subjects()[0] == Subject(
            code="S1", birth_year=1950, sex="female", group="control"
        )
        assert study.visits("S1")[0].notes.last_dose_h == 13
        assert study.result(1).summary["axes"]["x"]["pursuit_gain"] == pytest.approx(0.921492)
        [run] = study.runs("S1")
        assert Protocol.model_validate(run.protocol) == load_protocol(str(STORED / "protocol.toml"))
        assert Setup.model_validate(run.setup).calibrated_by == "mapping"
        assert not verify(study).problems


def test_the_protocol_gives_the_same_path():
    steps = load_protocol(str(STORED / "protocol.toml")).steps()
    assert [step.stimulus.task for step in steps] == ["pursuit", "prosaccade"]
    assert steps[0].stimulus.identity == "d717aa51b216"


def test_the_norm_opens():
    norm = norms.load_norm(STORED / "controls.norm")
    assert (norm.origin, norm.settings.density) == ("simulated", "kde")
    assert norm.summary()["stimuli"][0]["people"] == 3
