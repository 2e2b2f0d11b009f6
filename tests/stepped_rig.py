"""The real presenter, acquisition and session on a stepped clock, with a screen made of lists."""

import math

import numpy as np

from pursuitlab.app.failures import explain
from pursuitlab.app.live.acquisition import Acquisition
from pursuitlab.app.live.child import Died, Failed
from pursuitlab.app.live.plan import plan_session
from pursuitlab.app.live.presenter import Presenter
from pursuitlab.app.live.rig import Rig, new_rings
from pursuitlab.app.live.session import Session
from pursuitlab.app.live.setup import Setup
from pursuitlab.protocols.protocol import Protocol
from pursuitlab.records.errors import PursuitLabError


def short_protocol(trials=2, duration_s=4.0, **changes):
    tables = [{"stimulus": {"duration_s": duration_s, "seed": seed}} for seed in range(trials)]
    return Protocol.model_validate({"name": "short", "fixation_s": 0.5, "trial": tables} | changes)


class SteppedClock:
    def __init__(self):
        self.now_s = 1000.0

    def __call__(self):
        return self.now_s

    def sleep(self, seconds):
        self.now_s += seconds


class PaperDisplay:
    """Flips wait for a refresh, or take ``flip_s`` if there is no ``refresh_hz``."""

    def __init__(self, clock, refresh_hz=60.0, flip_s=0.002):
        self.clock, self.refresh_hz, self.flip_s = clock, refresh_hz, flip_s
        self.patches, self.rings_deg, self.clicks, self.picture = 0, [], [], None
        self.text, self.keys, self.is_open, self.closed_by_user = None, [], False, False

    def open(self, monitor, span_deg):
        self.span_deg = span_deg
        self.screen, self.is_open, self.closed_by_user = monitor.screen(1920, 1080), True, False
        return self

    def draw_circle(self, _centre_deg, _diameter_deg):
        self.text = None

    def draw_ring(self, centre_deg, _diameter_deg):
        self.rings_deg.append(centre_deg)

    def draw_board(self, picture, _pointer_deg):
        self.text, self.picture = None, picture

    def take_clicks(self):
        clicks, self.clicks = self.clicks, []
        return clicks

    def lacking_font(self, _texts):
        return None

    def draw_text(self, text):
        self.text = text

    def draw_patch(self):
        self.patches += 1

    def show_pointer(self, visible):
        self.shows_pointer = visible

    def flip(self):
        if self.closed_by_user:
            raise PursuitLabError("the subject's window was closed")
        self.clock.sleep(self.flip_s)
        if self.refresh_hz:
            self.clock.now_s = math.ceil(self.clock.now_s * self.refresh_hz) / self.refresh_hz

    def take_keys(self):
        keys, self.keys = self.keys, []
        return keys

    def pointer_deg(self):
        return np.array([1.0, -2.0])

    def close(self):
        self.is_open = False


class LocalLink:
    """A service in this process, which does nothing until it is told to ``work``."""

    def __init__(self, make_service):
        self._make, self._inbox, self._replies = make_service, [], []
        self.service = make_service(self._replies.append)

    def send(self, message):
        self._inbox.append(message)

    def receive(self):
        replies, self._replies[:] = list(self._replies), []
        return replies

    def work(self):
        try:
            while self._inbox:
                self.service.handle(self._inbox.pop(0))
            self.service.tick()
        except PursuitLabError as error:
            self.service.reset()
            self._replies.append(Failed(explain(error)))

    def die(self):
        self.service.reset()
        self.service = self._make(self._replies.append)
        self._replies.append(Died())


class Bench:
    def __init__(self, study, refresh_hz=60.0):
        self.study, self.clock, self.saved = study, SteppedClock(), []
        self.display = PaperDisplay(self.clock, refresh_hz)
        gaze, frames = new_rings()
        self.presenter = LocalLink(
            lambda reply: Presenter(reply, frames, self.display.open, self.clock, self.clock.sleep)
        )
        self.acquisition = LocalLink(lambda reply: Acquisition(reply, gaze, frames, self.clock))
        self.rig = Rig(gaze, frames, self.presenter, self.acquisition)

    def begin(self, protocol=None, setup=None, *, plan=None, subject="S1"):
        plan = plan or plan_session(subject, protocol or short_protocol(), setup or Setup())
        self.session = Session(
            self.study, self.rig, plan, self.clock, lambda trial, _step: self.saved.append(trial)
        )
        self.run_for(0.1)
        return self.session

    def calibrate(self, begin=None):
        """Run one attempt to its end, and return it."""
        calibrator = self.session.calibrator
        (begin or calibrator.begin)()
        end_s = self.clock() + 200
        while calibrator.state.activity:
            assert self.clock() < end_s, f"stuck in {calibrator.state}"
            self.step()
        return calibrator.attempts[-1]

    def step(self):
        before_s = self.clock()
        self.presenter.work()
        self.clock.sleep(0.01 * (self.clock() == before_s))
        self.acquisition.work()
        self.session.step()

    def run_for(self, seconds):
        end_s = self.clock() + seconds
        for _ in range(4):  # Opening the window moves the clock by a second at once.
            self.step()
        while self.clock() < end_s:
            self.step()

    def run_until(self, phase, limit_s=120):
        end_s = self.clock() + limit_s
        while self.session.state.phase is not phase:
            assert self.clock() < end_s, f"stuck in {self.session.state}"
            self.step()
        self.step()
