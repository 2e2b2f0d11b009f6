import pytest

from pursuitlab.protocols.protocol import load_protocol, save_protocol
from pursuitlab.protocols.tasks.block import Stage
from pursuitlab.protocols.tasks.fluency import Fluency
from pursuitlab.records.errors import PursuitLabError

DOTS = "dots = [[10, 10], [90, 10], [90, 90], [10, 90], [40, 60.5]]\n"


def own_protocol(folder, layout):
    (folder / "form A.toml").write_text(layout, encoding="utf-8")
    (folder / "p.toml").write_text('[[trial]]\ntask = "fluency"\nlayout_file = "form A.toml"')
    return load_protocol(str(folder / "p.toml"))


def test_the_shipped_protocol_has_the_papers_five_parts():
    steps = load_protocol("fluency").steps()
    boards = [step.stimulus.board for step in steps]
    assert [board.duration_s for board in boards] == [60] * 5
    assert [board.layout.dots == boards[0].layout.dots for board in boards] == [1, 1, 1, 0, 0]
    assert len({step.stimulus.identity for step in steps}) == 5
    assert [[p.design(0).board.designs for p in step.preludes] for step in steps] == [[3]] * 5


def test_an_own_layout_is_taken_into_the_protocol(tmp_path):
    protocol = own_protocol(tmp_path, f"\ufeff{DOTS}lines = [[0, 0, 100, 30]]\r\n")
    (tmp_path / "form A.toml").unlink()
    save_protocol(protocol, tmp_path / "saved.toml")
    assert load_protocol(str(tmp_path / "saved.toml")) == protocol
    layout = protocol.steps()[0].stimulus.board.layout
    assert (layout.name, layout.dots[4], layout.lines) == ("form A", (40, 60.5), ((0, 0, 100, 30),))


@pytest.mark.parametrize(
    ("layout", "cause"),
    [
        ("dots = [[10, 10], [90, 90]]", "give 5 dots, not 2"),
        (DOTS.replace("40, 60.5", "20, 20"), "numbers 1 and 5 must be at least 20 apart"),
        (DOTS.replace("60.5", "160"), "dots.5.2: .* 95"),
        (DOTS + "stars = []", "stars: no such setting"),
        ("dots = [", "not valid TOML"),
    ],
)
def test_a_bad_layout_is_refused_with_its_file_and_the_cause(tmp_path, layout, cause):
    with pytest.raises(PursuitLabError, match=f"form A.toml: .*{cause}"):
        own_protocol(tmp_path, layout)


@pytest.mark.parametrize("edge_deg", [(10, 30), (30, 8)])
def test_the_board_shrinks_to_the_screen_and_says_so(edge_deg):
    stimulus = Fluency().design(Stage(edge_deg), 0)
    margins_deg = [edge - reach for edge, reach in zip(edge_deg, stimulus.reach_deg, strict=True)]
    assert 0 <= min(margins_deg) + 1e-9 < 0.06
    assert "not 30°" in stimulus.reduction
