"""A hand on the board of design fluency, and the simulated person's whole part."""

from dataclasses import replace

import numpy as np

from pursuitlab.app.live.performer import Performer
from pursuitlab.app.live.sketching import Click, Sketching
from pursuitlab.drivers.eye import EyeSettings, simulate
from pursuitlab.protocols.layouts import LAYOUTS
from pursuitlab.records.fluency.board import NEXT, UNDO, Board
from pursuitlab.records.fluency.drawing import logged_drawing
from pursuitlab.records.recording import Target
from pursuitlab.records.samples import FRAME, blank

PLACES = {"N": NEXT.centre, "U": UNDO.centre, "x": (-30, 50)}


def board_of(layout="pentagon", duration_s=1e6):
    return Board(layout=LAYOUTS[layout], width_deg=30, duration_s=duration_s)


def clicks_of(board, script):
    """Read words such as "01", a drag between dots, and "3" or "N", a click. "x" is nowhere."""
    places = PLACES | {str(number): dot for number, dot in enumerate(board.layout.dots)}
    places_deg = {name: tuple(board.to_deg(place).tolist()) for name, place in places.items()}
    return [
        Click(is_down, places_deg[name])
        for word in script.split()
        for is_down, name in ((True, word[0]), (False, word[-1]))
    ]


def drawing_of(board, script):
    """Return the log of a script whose presses and releases come a second apart, from 1 s."""
    clicks, sketching = clicks_of(board, script), Sketching(board)
    frames = blank(FRAME, len(clicks))
    frames["time_s"] = 1 + np.arange(len(clicks))
    for row, click in enumerate(clicks):
        sketching.take([click], row + 1, row + 1)
        sketching.log_in(frames[row : row + 1])
    return logged_drawing(board, frames, 0.0)


def performed(layout="pentagon", seed=0, duration_s=60, **eye):
    """Return a recording of a part, the truth about the eye, and the paths that were drawn."""
    board = board_of(layout, duration_s)
    performer, sketching = Performer(board, seed), Sketching(board)
    frames = blank(FRAME, 60 * duration_s + 1)
    frames["time_s"] = np.arange(len(frames)) / 60
    for row, time_s in enumerate(frames["time_s"].tolist()[:-1]):
        sketching.take(performer.advance(time_s), time_s, time_s)
        sketching.log_in(frames[row : row + 1])
        frames["look_deg"][row : row + 2] = performer.look_deg
    looks = Target(frames["time_s"].copy(), frames["look_deg"].astype(float))
    simulation = simulate(looks, EyeSettings(seed=seed, **eye), "fluency")
    drawing = logged_drawing(board, frames, 0.0)
    recording = replace(simulation.recording, target=None, drawing=drawing)
    return recording, simulation.truth, performer.paths
