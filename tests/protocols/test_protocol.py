import json

import numpy as np
import pytest

from pursuitlab.protocols.design import PRESETS, design
from pursuitlab.protocols.protocol import Protocol, load_protocol, shipped_protocols
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings

TRIAL = '[[trial]]\nstimulus = "thesis-slow"\n'


def load(tmp_path, content):
    path = tmp_path / "mine.toml"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_protocol(str(path))


def test_quick_runs_two_trials_unattended():
    quick = load_protocol("quick")
    assert [step.stimulus.duration_s for step in quick.steps()] == [26, 26]
    assert (quick.wait_for_key, quick.duration_s) == (False, 2 * (1.5 + 1 + 26))


def test_pursuit_interleaves_both_thesis_stimuli_three_times():
    pursuit = load_protocol("Pursuit")
    pair = [design(PRESETS[name]).identity for name in ("thesis-slow", "thesis-fast")]
    assert [step.stimulus.identity for step in pursuit.steps()] == pair * 3
    assert (pursuit.wait_for_key, pursuit.duration_s) == (True, 6 * 27)


@pytest.mark.parametrize("name", shipped_protocols())
def test_a_stored_protocol_comes_back_the_same(name):
    protocol = load_protocol(name)
    stored = json.dumps(protocol.model_dump(mode="json"))
    assert parse_settings(Protocol, json.loads(stored), "visit") == protocol


def test_a_users_file_sets_words_field_and_stimuli(tmp_path):
    protocol = load(
        tmp_path,
        f'\ufeffinstruction = "Följ"\r\nfield_deg = 12\ncircle_deg = 2\n{TRIAL}repeats = 3\n'
        '[[trial]]\ninstruction = ""\nstimulus = { method = "bouncing", duration_s = 5 }',
    )
    steps = protocol.steps()
    assert protocol.name == "mine"
    assert [(s.instruction, s.stimulus.duration_s) for s in steps] == [
        ("Följ", 26),
        ("", 5),
        ("Följ", 26),
        ("Följ", 26),
    ]
    assert 4.9 < np.abs(steps[0].stimulus.position_deg(np.arange(0, 26, 0.01))).max() <= 5


FAULTS = {
    "empty": ("", r"trial: .*\[\[trial\]\]"),
    "single brackets": ('[trial]\nstimulus = "thesis-slow"', r"trial: .*\[\[trial\]\]"),
    "misspelt key": ("fixation = 1\n" + TRIAL, "fixation: no such setting"),
    "out of range": (TRIAL + "[[trial]]\nstimulus.cutoff_hz = 9", "trial.2.stimulus.cutoff_hz"),
    "nan": ("rest_s = nan\n" + TRIAL, "rest_s"),
    "unknown preset": ('[[trial]]\nstimulus = "slow"', "trial.1.stimulus: .*thesis-slow"),
    "unknown task": (TRIAL + 'task = "reading"', "trial.1.task"),
    "newer": ("format = 2\nnovelty = 1\n" + TRIAL, "format: 2 needs a newer PursuitLab[^:]*$"),
    "decimal comma": ("\nrest_s = 1,5\n" + TRIAL, "not valid TOML.*line 2"),
    "not utf-8": ('name = "å"'.encode("latin-1"), "UTF-8"),
    "circle too large": ("field_deg = 3\ncircle_deg = 2\n" + TRIAL, "field_deg"),
    "too many tables": (TRIAL * 501, "1 to 500"),
    "too many repeats": ((TRIAL + "repeats = 300\n") * 2, "more than 500 trials"),
    "too long": ("[[trial]]\nrepeats = 30\nstimulus.duration_s = 600", "more than 4 hours"),
    "too large": ("#" * 1_000_001, "larger than 1 MB"),
    "too deep": ("a = " + "[" * 5000, "not valid TOML"),
}


@pytest.mark.parametrize(("content", "message"), FAULTS.values(), ids=FAULTS)
def test_a_fault_names_the_file_and_the_key(tmp_path, content, message):
    with pytest.raises(PursuitLabError, match=rf"mine\.toml: .*{message}"):
        load(tmp_path, content)


def test_an_unknown_name_lists_the_shipped_protocols():
    with pytest.raises(PursuitLabError, match=r"quik: .*clinic, fluency, pursuit, quick"):
        load_protocol("quik")
