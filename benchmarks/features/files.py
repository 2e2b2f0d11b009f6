"""Reading, importing and exporting."""

import sqlite3
from contextlib import closing

import pandas as pd
import readers
from exchange import bids_by_pandas, write_recording
from timing import once_s

from features.feature import TRIAL_S, Feature
from features.studies import people, store
from pursuitlab.app import api
from pursuitlab.records.study import Study


class Read(Feature):
    name, baseline = "read a table", "`pandas.read_csv`"
    input = property(lambda self: f"{TRIAL_S * self.scale} s at 1200 Hz")

    def prepare(self, folder):
        write_recording(folder / "a.csv", TRIAL_S * self.scale)

    def api(self, folder):
        api.read_recordings(folder / "a.csv")

    def baseline_s(self, folder):
        return once_s(lambda: pd.read_csv(folder / "a.csv"))


class Asc(Feature):
    name, baseline, needs_peers = "read EyeLink ASC", "pymovements", True
    input = property(lambda self: f"{30 * self.scale} s at 1000 Hz")

    def prepare(self, folder):
        readers.write_asc(folder / "a.asc", 30_000 * self.scale)

    def api(self, folder):
        screen = api.Geometry(width_cm=53, height_cm=30, distance_cm=60)
        api.read_recordings(folder / "a.asc", api.Reading(geometry=screen))

    def baseline_s(self, folder):
        return readers.timed(self.peers, readers.PEER, folder / "a.asc", 1)[1]


class Import(Read):
    name, baseline = "import", "pandas, into SQLite"
    command = "import a.csv --study study --subject S1"

    def api(self, folder):
        assert api.import_sources(folder / "a.csv", folder / "study", "S1")[0].added

    def window(self, driven, folder):
        """Leave out the analysis that the window goes on to, which has its own row."""
        driven.begin("Subject", folder / "study")
        driven.window.files.import_paths([folder / "a.csv"])
        driven.dialog().subject.setCurrentText("S1")
        with driven.not_analysing():
            return driven.time_s(driven.dialog().confirm, driven.workspace.study.trials)

    def baseline_s(self, folder):
        with closing(sqlite3.connect(folder / "peer.sqlite")) as to:
            return once_s(lambda: pd.read_csv(folder / "a.csv").to_sql("samples", to, index=False))


class Samples(Read):
    name, baseline = "export samples", "`DataFrame.to_csv`"
    kind, choice, out = "samples", "Samples", "out"
    command = property(lambda self: f"export study --format {self.kind} --out {self.out}")

    def prepare(self, folder):
        super().prepare(folder)
        api.import_sources(folder / "a.csv", folder / "study", "S1")
        api.study_frame(folder / "study")

    def api(self, folder):
        api.export_study(folder / "study", self.kind, folder / self.out)

    def window(self, driven, folder):
        driven.begin("Subject", folder / "study")
        driven.window.files.ask_to_export()
        driven.dialog().kind.setCurrentText(self.choice)
        driven.dialog().path.setText(str(folder / self.out))
        return driven.time_s(driven.dialog().confirm, (folder / self.out).exists)

    def baseline_s(self, folder):
        frame = pd.read_csv(folder / "a.csv")
        return once_s(lambda: frame.to_csv(folder / "peer.csv", index=False))


class Bids(Samples):
    name, baseline = "export BIDS", "pandas, the samples alone"
    kind, choice = "bids", "BIDS data set"

    def baseline_s(self, folder):
        frame = pd.read_csv(folder / "a.csv")
        return once_s(lambda: bids_by_pandas(frame, folder))


class Results(Samples):
    name, baseline = "export results", "`json_normalize` and `to_csv`"
    kind, choice, out = "table", "Results as text (.csv)", "out.csv"
    input = property(lambda self: f"{20 * self.scale} trials")

    def prepare(self, folder):
        store(folder, trials := people(20 * self.scale))
        result = api.analyse(trials[0][1]).result()  # One result takes as long to write as another.
        with Study(folder / "study", writable=True) as study:
            for entry in study.trials():
                study.save_result(entry.id, result, [])

    def baseline_s(self, folder):
        def export():
            summaries = [study.summary(entry.id) for entry in study.trials()]
            pd.json_normalize(summaries).to_csv(folder / "peer.csv")

        with Study(folder / "study") as study:
            return once_s(export)
