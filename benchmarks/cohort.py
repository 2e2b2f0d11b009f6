"""Cohort statistics: speed beside scikit-learn's own pipeline, and behaviour on known truth.

Usage: python benchmarks/cohort.py [speed] [truth]
"""

import sys
import tempfile
import time
from concurrent.futures import CancelledError
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn import model_selection as validation
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_selection import SelectKBest
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC
from threadpoolctl import threadpool_limits
from timing import cpu_s

from pursuitlab.analysis.cohort.settings import Method, Question
from pursuitlab.app.cohort.tables import classify, load_table
from pursuitlab.app.cohort.worker import Worker

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from cohort_tables import cohort

#: The peer takes minutes, so it runs these few of the 99 permutations and is scaled up.
PEER_PERMUTATIONS = 4
TABLES = 100


def peer_s(path, splitter):
    """Time the usual script, with a cheaper selection and without group tests or intervals."""
    table = pd.read_csv(path)
    steps = SimpleImputer(), StandardScaler(), SelectKBest(k=5), LinearSVC(dual=False)
    data = make_pipeline(*steps), table.iloc[:, 2:].to_numpy(), table.label.to_numpy()
    options = {"groups": table.person.to_numpy(), "cv": splitter}
    runs_s, _ = cpu_s(
        lambda: validation.permutation_test_score(
            *data, n_permutations=PEER_PERMUTATIONS, **options
        ),
        1,
    )
    return runs_s * 100 / (PEER_PERMUTATIONS + 1)


def cancel_s(path):
    """Return the wall time from asking the window's worker to stop until it has."""
    asked_s = []

    def cancel(stage, _fraction):
        if stage == "Classifying":
            asked_s.append(time.perf_counter())
            raise CancelledError

    with closing(Worker()) as worker, suppress(CancelledError):
        question = Question(target="label", person="person")
        worker.examine(load_table(path), question, Method(preset="borys-trees"), cancel)
    return time.perf_counter() - asked_s[0]


def speed_row(people, path):
    cohort(people, effect=1.5, seed=people).to_csv(path, index=False)
    told_s = []
    ours_s, _ = cpu_s(
        lambda: classify(
            path, "label", "person", progress=lambda *_: told_s.append(time.process_time())
        ),
        1,
    )
    peers_s = [peer_s(path, s(5)) for s in (validation.StratifiedGroupKFold, validation.GroupKFold)]
    peers = " | ".join(f"{each:.1f} ({each / ours_s:.1f}×)" for each in peers_s)
    gap_s = np.diff(told_s).max()
    return f"| {3 * people:,} | {ours_s:.1f} | {peers} | {gap_s:.2f} | {cancel_s(path):.2f} |"


def speed():
    print("| Rows | Ours (CPU s) | Peer, stratified | Peer, unstratified | Progress gap | Cancel |")
    print("|---|---|---|---|---|---|")
    classify(cohort(), "label", "person", permutations=0)
    with tempfile.TemporaryDirectory() as folder:
        for people in (59, 5900):
            print(speed_row(people, Path(folder, "table.csv")), flush=True)


def papers_accuracy(table):
    """Choose five predictors on all the rows, then split the trials at random."""
    values = SelectKBest(k=5).fit_transform(table.iloc[:, 2:], table.label)
    parts = validation.train_test_split(values, table.label, test_size=0.2, random_state=0)
    return RandomForestClassifier(30, random_state=0).fit(*parts[::2]).score(*parts[1::2])


def summaries(count, effect=0.0, measures=24, **options):
    tables = (cohort(60, measures, effect, seed=5000 + seed) for seed in range(count))
    return [classify(t, "label", "person", **{"permutations": 0} | options).summary for t in tables]


def holds(summary, accuracy):
    low, high = summary["intervals"]["accuracy"]
    return low <= accuracy <= high


def truth():
    null, real = summaries(2 * TABLES), summaries(TABLES // 5, 1.5, tests="none")
    trees = summaries(TABLES // 5, preset="borys-trees", tests="none")
    shuffled = summaries(TABLES, measures=4, permutations=19, folds=2, tests="none")
    known = summaries(TABLES, 1.5, measures=2, tests="none")
    tables = [cohort(60, seed=5000 + seed) for seed in range(TABLES)]
    by_trial = [stats.f_oneway(*(g.iloc[:, 2:] for _, g in t.groupby("label")))[1] for t in tables]
    best = stats.norm.cdf(1.5 * np.sqrt(2 / 1.09) / 2)
    rows = {
        "No effect: accuracy, defaults": [s["accuracy"] for s in null],
        "No effect: accuracy, `borys-trees`": [s["accuracy"] for s in trees],
        "No effect: accuracy, the paper's split": [papers_accuracy(t) for t in tables[:20]],
        "No effect: any measure differs": [s["tests"][0]["p_adjusted"] <= 0.05 for s in null],
        "The same, were repeats independent": [24 * p.min() <= 0.05 for p in by_trial],
        "No effect: called above chance": [s["permutation"]["p_value"] <= 0.05 for s in shuffled],
        "No effect: interval holds 50%": [holds(s, 0.5) for s in null],
        f"Effect: accuracy (at best {best:.0%})": [s["accuracy"] for s in real],
        "Effect: both measures chosen in all folds": [
            s["selected"].get("m0") == s["selected"].get("m1") == 5 for s in real
        ],
        f"Effect, no useless measures: interval holds {best:.0%}": [holds(s, best) for s in known],
    }
    print("| Figure | Tables | Mean |\n|---|---|---|")
    for name, values in rows.items():
        print(f"| {name} | {len(values)} | {np.mean(values):.0%} |")


if __name__ == "__main__":
    threadpool_limits(1)
    for part in sys.argv[1:] or ["speed", "truth"]:
        {"speed": speed, "truth": truth}[part]()
