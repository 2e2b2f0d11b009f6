"""Designing a path, and analysing one recording."""

from dataclasses import replace

import numpy as np
from events_speed import peers_s
from models_common import series, simulated
from models_speed import dual_spice, grid_s
from stimulus import algorithm_as_printed
from timing import once_s

from features.feature import TRIAL_S, Feature
from pursuitlab.analysis.events import EventSettings, detect
from pursuitlab.app import api
from pursuitlab.protocols.design import StimulusSettings, design
from pursuitlab.records.formats.exported import write_exported

from hand import performed  # isort: skip
from task_blocks import performed as performed_block  # isort: skip

#: One process times both peers, on the recording that every detector gets.
_PEERS_S = {}


class Design(Feature):
    name, baseline = "design", "the paper's algorithm as printed"
    input = property(lambda self: f"{TRIAL_S * self.scale} s")
    command = property(lambda self: f"design --duration {TRIAL_S * self.scale} --out path.csv")

    def api(self, _folder):
        design(StimulusSettings(duration_s=TRIAL_S * self.scale))

    def window(self, driven, _folder):
        driven.begin("Set-up")
        driven.click("Design")
        seed = np.random.default_rng().integers(10**6)  # The window remembers its last design.
        driven.dialog().form.enter({"duration_s": TRIAL_S * self.scale, "seed": int(seed)})
        return driven.time_s(driven.dialog().confirm)

    def baseline_s(self, _folder):
        return once_s(lambda: algorithm_as_printed(TRIAL_S * self.scale))


class Analyse(Feature):
    name, baseline = "analyse a file", "one model by `linprog` at the paper's 200 alphas"
    input = property(lambda self: f"{TRIAL_S * self.scale} s at 300 Hz")
    command = "analyse a.csv --json"

    def recording(self):
        return simulated(1, {"duration_s": TRIAL_S * self.scale}, rate_hz=300)

    def prepare(self, folder):
        write_exported(folder / "a.csv", self.recording())

    def api(self, folder):
        api.analyse(*api.read_recordings(folder / "a.csv")).result()

    def window(self, driven, folder):
        driven.begin("Review")
        review = driven.window.review

        def is_shown():
            summary = review.panel.summary
            return summary["finished"] and summary["source"] == str(folder / "a.csv")

        return driven.time_s(lambda: driven.window.files.open_paths([folder / "a.csv"]), is_shown)

    def baseline_s(self, folder):
        """Solve the dual, its quickest form, at two alphas and scale up."""
        (recording,) = api.read_recordings(folder / "a.csv")
        return sum(grid_s(dual_spice, series(recording, axis), 2)[0] for axis in (0, 1))


class Task(Analyse):
    name, baseline = "task: antisaccades", "our I-VT event table alone"
    input = property(lambda self: f"{20 * self.scale} steps at 300 Hz")

    def recording(self):
        return performed_block("antisaccade", {"count": 20 * self.scale}, rate_hz=300).recording

    def baseline_s(self, folder):
        path, settings = folder / "a.csv", EventSettings(method="ivt")
        return once_s(lambda: detect(*api.read_recordings(path), settings).table())


class Fluency(Task):
    name = "task: design fluency"
    input = property(lambda self: f"{60 * self.scale} s at 300 Hz")

    def recording(self):
        return performed(duration_s=60 * self.scale, rate_hz=300)[0]


class Events(Analyse):
    name, baseline, method, peer = "events, learned", "REMoDNaV", "learned", 0
    command = property(lambda self: f"events a.csv --method {self.method} --out events")
    needs_peers = True

    def prepare(self, folder):
        self.made = self.recording()
        write_exported(folder / "a.csv", self.made)

    def api(self, _folder):
        detect(replace(self.made), EventSettings(method=self.method))

    def window(self, driven, folder):
        tabs = driven.window.review.tabs
        driven.begin("Review")
        with driven.not_analysing():
            driven.time_s(lambda: driven.window.files.open_paths([folder / "a.csv"]))
            taken_s = driven.time_s(lambda: tabs.show_tab("Events"), lambda: tabs.events.sheet)
        tabs.tabs.setCurrentIndex(0)
        return taken_s

    def baseline_s(self, _folder):
        if self.scale not in _PEERS_S:
            _PEERS_S[self.scale] = peers_s(self.peers, [self.made])
        return _PEERS_S[self.scale][self.peer]


class Threshold(Events):
    name, baseline, method, peer, window = "events, I-VT", "pymovements", "ivt", 1, None


class Shape(Events):
    name, method, window = "events, by shape", "shape", None
