import random
from itertools import combinations

import numpy as np
import pytest
from hand import board_of, drawing_of

from pursuitlab.analysis.fluency.scoring import (
    enumeration_runs,
    finished_designs,
    rotation_runs,
    turns,
)
from pursuitlab.protocols.layouts import LAYOUTS
from pursuitlab.records.fluency.dots import Layout

PAIRS = list(combinations(range(5), 2))


def ink(layout):
    """For each line, which of some points along all lines it covers. No segment is involved."""
    dots = np.array([complex(*dot) for dot in layout.dots])
    probes = np.array([dots[a] + t * (dots[b] - dots[a]) for a, b in PAIRS for t in (0.2, 0.8)])
    detours = {
        (a, b): abs(probes - dots[a]) + abs(probes - dots[b]) - abs(dots[a] - dots[b])
        for a, b in PAIRS
    }
    return {pair: frozenset(np.flatnonzero(detour < 1e-9)) for pair, detour in detours.items()}


@pytest.mark.parametrize("name", LAYOUTS)
def test_of_all_possible_drawings_those_are_repeats_that_look_like_an_earlier_one(name):
    chance, covers = random.Random(1), ink(LAYOUTS[name])
    drawings = [list(lines) for count in range(1, 11) for lines in combinations(PAIRS, count)]
    drawings += chance.sample(drawings, 100)
    chance.shuffle(drawings)
    script, seen, expected = [], set(), []
    for lines in drawings:
        for pair in chance.sample(lines, len(lines)):
            script.append(chance.choice(["", " "]).join(map(str, chance.sample(pair, 2))))
        script.append("N")
        look = frozenset().union(*(covers[pair] for pair in lines))
        expected.append(look in seen)
        seen.add(look)
    designs = finished_designs(drawing_of(board_of(name), " ".join(script)))
    assert [design.is_repeat for design in designs] == expected
    assert expected.count(False) == (255 if name == "dice" else 1023)


@pytest.mark.parametrize(
    ("script", "same_as"),
    [
        ("0 x x 1 N", "01 N"),
        ("0x 1 N", "01 N"),
        ("0 0 0 1x N", "01 N"),
        ("0 23 N", "23 N"),
        ("01 23 U N", "01 N"),
        ("01 2 U 3 4 N", "01 34 N"),
        ("01 23 10 U N", "01 N"),
        ("N N 01 N N U U 23", "01 N"),
        ("0 N 1 2 N", "12 N"),
        ("x1 2 3 N", "23 N"),
    ],
)
def test_misses_slips_double_clicks_and_undo(script, same_as):
    found, meant = (finished_designs(drawing_of(board_of(), s)) for s in (script, same_as))
    assert [each.design for each in found] == [meant[0].design]


def test_time_is_split_at_the_first_touch():
    designs = finished_designs(drawing_of(board_of(), "x 01 12 N N x 3 4 N"))
    assert [(d.pausing_s, d.drawing_s, d.end_s) for d in designs] == [(3, 4, 7), (6, 4, 17)]


@pytest.mark.parametrize(
    ("layout", "designs", "rotation", "enumeration"),
    [
        ("pentagon", "01,12,23,34,40,01", [5], []),
        ("pentagon", "01,23,40", [3], []),
        ("pentagon", "01,12,34", [], []),
        ("pentagon", "02 23,41 12,30 01,13", [3], []),
        ("pentagon", "01,01 12,01 12 23,12 23,23", [], [3, 3]),
        ("pentagon", "01,01 12,01 12 23 34", [], []),
        ("dice", "02,13,02,13", [], []),
        ("dice", "04,14,24,34", [4], []),
        ("dice", "01,01 02,01 02 13", [], [3]),
        ("scatter", "01,12,23", [3], []),
    ],
)
def test_strategies(layout, designs, rotation, enumeration):
    found = finished_designs(drawing_of(board_of(layout), designs.replace(",", " N ") + " N"))
    assert rotation_runs(found, LAYOUTS[layout]) == rotation
    assert enumeration_runs(found, LAYOUTS[layout]) == enumeration


@pytest.mark.parametrize(("name", "order"), [("pentagon", 5), ("dice", 4)])
def test_the_turns_of_a_regular_layout_are_its_rotations(name, order):
    dots = np.array([complex(*dot) for dot in LAYOUTS[name].dots])
    dots -= dots.mean()
    turned = [dots * np.exp(2j * np.pi * step / order) for step in range(1, order)]
    assert dots[np.array(turns(LAYOUTS[name]))] == pytest.approx(np.array(turned), abs=0.02)


def test_a_line_through_several_dots_or_grazing_one_is_its_pieces():
    row = Layout(name="row", dots=((10, 50), (90, 50), (35, 52), (60, 50), (50, 90)))
    assert row.line(1, 0) == row.line(0, 2) | row.line(2, 3) | row.line(3, 1)
    assert row.line(0, 1).bit_count() == 3
