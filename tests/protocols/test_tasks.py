import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from pursuitlab.protocols.protocol import Protocol, load_protocol, save_protocol, shipped_protocols
from pursuitlab.protocols.steps import reductions
from pursuitlab.protocols.tasks import TASKS
from pursuitlab.protocols.tasks.block import Stage
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings

ON_AXIS = ["sine", "step_ramp", "prosaccade", "antisaccade", "gaze_holding"]


def departures(stimulus):
    """Return the wait at the centre before each departure, and where that went, at 1 kHz."""
    x_deg = stimulus.frames(1000).position_deg[:, 0]
    jumps = np.flatnonzero(np.abs(np.diff(x_deg)) > 1) + 1
    return (jumps[::2] - np.append(0, jumps[1:-1:2])) / 1000, x_deg[jumps[::2]]


@pytest.mark.parametrize("task", [task for task in TASKS if task != "fluency"])
def test_every_task_starts_and_ends_at_the_centre_and_reaches_the_presenter(task):
    block = TASKS[task]()
    stimulus = pickle.loads(pickle.dumps(block.design(Stage(), 5)))
    assert (stimulus.task, stimulus.duration_s) == (task, block.length_s)
    assert np.abs(stimulus.frames().position_deg[[0, -1]]).max() < 1e-6
    assert block.shortened(2).design(Stage(), 5).duration_s < block.length_s / 2


@given(st.sampled_from(ON_AXIS), st.sampled_from([0, 1]), st.floats(3, 30), st.integers(0, 99))
def test_a_task_keeps_to_the_screen_and_says_if_it_shrank(task, axis, edge_deg, seed):
    block = TASKS[task](axis=("horizontal", "vertical")[axis])
    stimulus = block.design(Stage(((edge_deg, 99), (99, edge_deg))[axis]), seed)
    reach_deg = np.abs(stimulus.frames(200).position_deg).max(axis=0)
    assert reach_deg[1 - axis] == 0
    assert reach_deg[axis] == pytest.approx(min(block.reach_deg, edge_deg - 0.65), abs=0.051)
    assert stimulus.description["reach_deg"] == pytest.approx(reach_deg[axis], abs=0.001)
    assert bool(stimulus.reduction) == (reach_deg[axis] < block.reach_deg - 0.01)
    assert stimulus.duration_s == block.length_s


def test_a_screen_with_no_room_is_refused():
    with pytest.raises(PursuitLabError, match=r"Gaze holding.*too small"):
        TASKS["gaze_holding"]().design(Stage((2, 2)), 0)


def test_waits_are_a_truncated_exponential_whatever_their_order():
    block = TASKS["antisaccade"](count=120)
    (waits_s, sides_deg), (others_s, other_sides_deg), (again_s, _) = (
        departures(block.design(Stage(), seed)) for seed in (1, 2, 1)
    )
    scale_s = optimize.brentq(lambda s: stats.truncexpon.mean(2.5 / s, 1, s) - 1.5, 0.1, 5)
    assert stats.kstest(waits_s, stats.truncexpon(2.5 / scale_s, 1, scale_s).cdf).statistic < 0.01
    assert waits_s.mean() == pytest.approx(1.5, abs=0.001)
    assert (waits_s == again_s).all()
    assert abs(np.corrcoef(waits_s, others_s)[0, 1]) < 0.3
    assert 0.3 < (sides_deg == other_sides_deg).mean() < 0.7
    assert sides_deg.sum() == 0


def test_sizes_take_turns_and_unbalanced_sides_are_a_coin():
    block = TASKS["prosaccade"](count=12, amplitude_deg=15, sizes=3)
    assert sorted(departures(block.design(Stage(), 3))[1]) == sorted([-15, -10, -5, 5, 10, 15] * 2)
    coin = TASKS["prosaccade"](count=4, balanced=False)
    rights = [(departures(coin.design(Stage(), seed))[1] > 0).sum() for seed in range(80)]
    assert np.var(rights) == pytest.approx(1, abs=0.35)


def test_a_ramp_crosses_the_centre_after_its_crossing_time():
    block = TASKS["step_ramp"](count=1, mean_wait_s=1, slow_deg_s=20)
    x_deg = block.design(Stage(), 0).position_deg(np.array([0.99, 1.001, 1.2, 1.7, 2.2]))[:, 0]
    assert x_deg * np.sign(x_deg[-1]) == pytest.approx([0, -3.98, 0, 10, 14], abs=1e-6)


def test_clinic_holds_every_task_with_a_rehearsal_in_under_nine_minutes():
    clinic = load_protocol("clinic")
    steps = clinic.steps((23.8, 14.0))
    assert clinic.expected_s < 9 * 60
    assert {step.stimulus.task for step in steps} >= {"pursuit", "fixation", *ON_AXIS}
    assert {step.stimulus.task for step in steps if len(step.preludes) == 2} == {
        "fixation",
        *ON_AXIS,
    }
    assert reductions(steps) == []


def test_antoniades_has_the_published_blocks_practice_and_breaks():
    protocol = load_protocol("antoniades")
    steps = protocol.steps()
    blocks = [(s.stimulus.task[:3], len(departures(s.stimulus)[0])) for s in steps]
    assert blocks == [("pro", 60), *[("ant", 40)] * 3, ("pro", 60)]
    preludes = [prelude for step in steps for prelude in step.preludes]
    assert [len(departures(p.design(0))[0]) for p in preludes if p.kind == "practice"] == [10, 4]
    assert [p.break_s for p in preludes if p.kind == "break"] == [60] * 4
    assert protocol.expected_s < 20 * 60


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"task": "sine", "count": 3}, "trial.1.count: no such setting"),
        ({"task": "prosaccade", "mean_wait_s": 3}, "trial.1: mean_wait_s must"),
        ({"task": "step_ramp", "slow_deg_s": 30}, "trial.1: slow_deg_s must"),
        ({"task": ["sine"]}, "trial.1.task: .*'antisaccade'"),
        ("sine", r"\[\[trial\]\]"),
    ],
)
def test_a_wrong_table_is_named(table, message):
    with pytest.raises(PursuitLabError, match=message):
        parse_settings(Protocol, {"name": "a", "trial": [table]}, "file")


@given(st.sampled_from(shipped_protocols()), st.text(max_size=30) | st.just('"""\r\n\\ שלום\n'))
def test_a_saved_protocol_loads_back_equal(tmp_path_factory, name, text):
    values = load_protocol(name).model_dump() | {"closing_text": text}
    values["trial"][0]["instruction"] = text
    protocol, path = Protocol(**values), tmp_path_factory.getbasetemp() / "saved.toml"
    save_protocol(protocol, path, overwrite=True)
    assert load_protocol(str(path)) == protocol


def test_saving_replaces_no_file_unasked(tmp_path):
    (path := tmp_path / "mine.toml").write_text("mine")
    with pytest.raises(PursuitLabError, match="it exists"):
        save_protocol(load_protocol("quick"), path)
    assert path.read_text() == "mine"
    with pytest.raises(PursuitLabError, match="cannot be written"):
        save_protocol(load_protocol("quick"), tmp_path / "no" / "folder.toml")
