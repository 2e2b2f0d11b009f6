"""What works on a visit, a study or a cohort."""

import shutil

import cohort
import numpy as np
from models_common import simulated
from norms_speed import plain, scipy_loop
from report import fill
from scipy.stats import gaussian_kde
from sklearn.model_selection import GroupKFold
from timing import once_s

from features.feature import TRIAL_S, Feature
from pursuitlab.analysis.norms.densities import estimate
from pursuitlab.analysis.norms.regions import grid_of
from pursuitlab.app import api
from pursuitlab.app.compare.people import preset_target, simulated_people
from pursuitlab.app.report.writing import report_visit
from pursuitlab.records.entries import Subject, TrialEntry
from pursuitlab.records.fingerprints import fingerprint
from pursuitlab.records.study import Study
from pursuitlab.records.study.imports import Arrival
from pursuitlab.records.study.safekeeping import back_up


def store(folder, trials, group=None):
    """Add trials, each with its subject's code, to the folder's study as one visit for each."""
    with Study(folder / "study", writable=True) as study, study.intake(folder, {}) as intake:
        intake.take(
            Arrival(
                recording,
                TrialEntry(number, "Path", "simulated"),
                fingerprint(recording),
                Subject(code=code, group=group),
                sitting=0,
                alone=False,
            )
            for number, (code, recording) in enumerate(trials, 1)
        )


def people(count, seed=0):
    target = preset_target()[1]
    return [(f"C{n}", each.record(target)) for n, each in enumerate(simulated_people(count, seed))]


class Visit(Feature):
    name, baseline = "analyse a visit", "each of its trials alone"
    input = property(lambda self: f"{2 * self.scale} trials at 300 Hz")
    command = "reanalyse study"

    def prepare(self, folder):
        store(folder, [("S1", simulated(seed, rate_hz=300)) for seed in range(2 * self.scale)])

    def api(self, folder):
        api.study_frame(folder / "study")

    def window(self, driven, folder):
        with driven.not_analysing():
            driven.begin("Review", folder / "study")
        study = driven.workspace.study
        return driven.time_s(
            driven.window.review.analyse_all.click,
            lambda: all(study.has_current_result(entry.id) for entry in study.trials()),
        )

    def baseline_s(self, folder):
        return once_s(
            lambda: [api.analyse(r).result() for r in api.read_recordings(folder / "study")]
        )


class Report(Visit):
    name, baseline = "report", "2% of the recording's length"
    command = "report study --subject S1 --out report.pdf"

    def prepare(self, folder):
        super().prepare(folder)
        super().api(folder)

    def api(self, folder):
        report_visit(folder / "study", "S1", folder / "report.pdf")

    def window(self, driven, folder):
        driven.begin("Subject", folder / "study")
        out, visit = folder / "report.pdf", driven.workspace.study.visit(1)
        taken_s = driven.time_s(
            lambda: driven.window.subject.errands.report(visit, out), out.exists
        )
        driven.dialog().close()
        return taken_s

    def baseline_s(self, _folder):
        return 0.02 * 2 * self.scale * TRIAL_S


class Build(Feature):
    name, baseline = "norms build", "a loop over SciPy's `gaussian_kde`"
    input = property(lambda self: f"{20 * self.scale} controls")
    command = "norms build study --out controls.norm"

    def prepare(self, folder):
        store(folder, people(20 * self.scale), "control")

    def api(self, folder):
        api.norms.build_from([folder / "study"], folder / "controls.norm")

    def window(self, driven, folder):
        driven.begin("Compare", folder / "study")
        return driven.time_s(
            driven.window.compare.panel.build.click, driven.workspace.study.chosen_norm
        )

    def baseline_s(self, _folder):
        """Find the regions of every 20th instant and scale up. It measures no trial."""
        traces = plain(20 * self.scale)[:, ::20]
        grid = grid_of(estimate(traces, np.ones(len(traces)), api.norms.NormSettings()))
        return 20 * once_s(lambda: scipy_loop(traces, grid))


class Test(Feature):
    name, baseline = "norms test", "a loop over SciPy's `gaussian_kde`"
    input = property(lambda self: f"{self.scale} trial{'s' * (self.scale > 1)}, 20 controls")
    command = "norms test controls.norm study --json"

    def prepare(self, folder):
        store(folder / "controls", people(20), "control")
        api.norms.build_from([folder / "controls" / "study"], folder / "controls.norm")
        shutil.rmtree(folder / "controls")
        store(folder, people(self.scale, seed=1))

    def api(self, folder):
        outcome = api.norms.compare_sources(folder / "controls.norm", folder / "study")
        assert len(outcome.comparisons) == self.scale

    def window(self, driven, folder):
        page = driven.window.compare
        driven.begin("Compare", folder / "study")

        def show(place):
            page.subjects.setCurrentIndex(place)
            page.subjects.activated.emit(place)

        taken_s = driven.time_s(lambda: page.panel.use(folder / "controls.norm"))
        assert page.chosen.comparison.outlier_fraction is not None
        others = [place for place in range(self.scale) if place != page.subjects.currentIndex()]
        return taken_s + sum(driven.time_s(lambda place=place: show(place)) for place in others)

    def baseline_s(self, _folder):
        instants = plain(20 + self.scale).transpose(1, 2, 0)
        return once_s(lambda: [gaussian_kde(each[:, :20])(each[:, 20:]) for each in instants])


class Classify(Feature):
    name, baseline = "classify", "scikit-learn's pipeline and permutation test"
    input = property(lambda self: f"{59 * self.scale} people, 3 trials each")
    command = "classify trials.csv --target label --group person --json"

    def prepare(self, folder):
        cohort.cohort(59 * self.scale, effect=1.5).to_csv(folder / "trials.csv", index=False)

    def api(self, folder):
        api.classify(folder / "trials.csv", "label", "person")

    def window(self, driven, folder):
        driven.begin("Cohort")
        page = driven.window.pages["Cohort"]
        opened_s = driven.time_s(lambda: page.open_table(folder / "trials.csv"))
        return opened_s + driven.time_s(page.start.click, lambda: page.view.result)

    def baseline_s(self, folder):
        return cohort.peer_s(folder / "trials.csv", GroupKFold(5))


class Backup(Feature):
    name, baseline = "backup and verify", "a plain copy, unverified"
    input = property(lambda self: f"{40 * self.scale} trials at 300 Hz")
    command = "backup study --out backup"

    def prepare(self, folder):
        with Study(folder / "study", writable=True) as study:
            fill(study, 40 * self.scale)

    def api(self, folder):
        with Study(folder / "study") as study:
            back_up(study, folder / "backup")

    def window(self, driven, folder):
        driven.begin("Subject", folder / "study")
        with driven.choosing(folder):
            back = driven.window.subject.errands.ask_to_back_up
            return driven.time_s(back, lambda: any(folder.glob("study *")))

    def baseline_s(self, folder):
        return once_s(lambda: shutil.copytree(folder / "study", folder / "backup"))
