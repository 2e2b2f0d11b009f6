"""Cohort statistics as users reach them: from Python, the command line and the window."""

import json
from concurrent.futures import CancelledError

import numpy as np
import openpyxl
import pytest
from cohort_tables import cohort
from exchange_files import record_trial
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.neighbors import KNeighborsClassifier

from pursuitlab.analysis.cohort.settings import PRESETS
from pursuitlab.app.cohort.tables import classify
from pursuitlab.records.entries import Subject
from pursuitlab.records.errors import PursuitLabError

ROLES = ("--target", "label", "--group", "person")


def found(table, target="label", group="person", **options):
    return classify(table, target, group, **({"permutations": 0} | options)).summary


@pytest.fixture
def small():
    return cohort(people=20, measures=4, effect=3)


def test_measures_that_only_identify_people_stay_at_chance_unlike_with_the_papers_split():
    tables = [cohort(seed=seed) for seed in range(4)]
    knn = {"classifier": "knn", "neighbours": 1, "selector": "none", "tests": "none"}
    assert 0.38 < np.mean([found(table, **knn)["accuracy"] for table in tables]) < 0.6
    assert 0.38 < np.mean([found(table, tests="none")["accuracy"] for table in tables]) < 0.6
    by_trial, table = StratifiedKFold(5, shuffle=True, random_state=0), tables[0]
    leaky = cross_val_score(KNeighborsClassifier(1), table.iloc[:, 2:], table.label, cv=by_trial)
    assert leaky.mean() > 0.95


def test_choosing_among_many_useless_measures_stays_at_chance():
    tables = [cohort(people=30, measures=150, repeats=1, seed=seed) for seed in range(3)]
    assert np.mean([found(table, tests="none")["accuracy"] for table in tables]) < 0.62


def test_a_real_effect_is_found_and_repeats_add_no_evidence(small):
    summary = found(small, permutations=39)
    assert summary["accuracy"] > 0.85
    assert summary["permutation"]["p_value"] <= 0.05
    assert 0.35 < summary["permutation"]["mean_balanced_accuracy"] < 0.65
    assert {t["measure"] for t in summary["tests"] if t["p_adjusted"] < 0.05} == {"m0", "m1"}
    repeated = found(small.loc[small.index.repeat(5)])
    p_values = [[test["p_value"] for test in s["tests"]] for s in (summary, repeated)]
    assert p_values[0] == pytest.approx(p_values[1])


@pytest.mark.parametrize("options", [{}, {"kernel": "gaussian"}, *({"preset": p} for p in PRESETS)])
def test_each_classifier_tells_three_classes_apart(options):
    table = cohort(people=45, measures=5, effect=4, classes=3)
    # By direction alone, the class around the origin is hard to find.
    least = 0.6 if options.get("preset") == "borys-knn" else 0.8
    assert found(table, tests="none", **options)["accuracy"] > least


def test_copies_of_the_class_and_identifiers_never_predict():
    table = cohort(people=40, measures=2).sort_values(["label", "person"], ignore_index=True)
    code = (table.label == "patient").astype(float)
    extra = {
        "coded": (7 - 3 * code).mask(table.index == 0),
        "slipped": code.mask(table.index == 5, 1),
        "line": table.index + 2,
        "enrolled": table.index // 3,
        "file": table.person.str[1:].astype(int),
        "dose": (code * table.m0).where(code == 1),
        "blank": np.nan,
        "rate": 300,
        "remark": "fine",
    }
    summary = found(table.assign(**extra))
    assert summary["predictors"] == ["m0", "m1"]
    assert {name for names in summary["left_out"].values() for name in names} == set(extra)
    named = found(table.assign(**extra), predictors=["label", "person", "coded", "m1"])
    assert named["predictors"] == ["m1"]


def test_a_median_split_leaves_out_what_made_it(small):
    table = small.assign(logged=np.exp(small.m0), m1=small.m2 + small.m3)
    summary = found(table, "m0", split="median")
    assert [each["trials"] for each in summary["classes"]] == [30, 30]
    assert summary["predictors"] == ["m1", "m2", "m3"]
    by_hand = found(table.assign(label=table.m2 > 0))
    assert "do not overlap at all in m2." in " ".join(by_hand["notes"])
    scored = small.rename(columns={"m0": "fluency_designs", "m2": "fluency_perseverations"})
    assert found(scored, "fluency_designs", split="median")["predictors"] == ["m1", "m3"]
    tied = found(small.assign(errors=(small.m0 - 2.5).clip(0)), "errors", split="median")
    assert tied["classes"][1]["trials"] == (small.m0 > 2.5).sum()


def test_clusters_come_from_the_highest_jump_and_do_not_predict_themselves(monkeypatch):
    table = cohort(people=30, measures=4, classes=3)
    place = np.unique(table.label, return_inverse=True)[1]
    table["m0"] += 20 * place
    table["m1"] += 30 * (place == 1)
    for most in (40, 4000):
        monkeypatch.setattr("pursuitlab.analysis.cohort.grouping.MAX_CLUSTERED", most)
        result = classify(table, ["m0", "m1"], "person", split="clusters", permutations=0)
        assert result.curves["groups"].tolist() == place.tolist()
        assert result.summary["predictors"] == ["m2", "m3"]
    table.loc[0, "m3"] = 1000
    lone = found(table, "m3", split="clusters")
    assert lone["accuracy"] is None
    assert "too few people" in lone["withheld"]


def test_conditions_within_people_are_paired(small):
    table = small.assign(label=np.tile(["before", "before", "after"], 20))
    table["m2"] += 0.6 * (table.label == "after")
    first = found(table, tests="anova")["tests"][0]
    assert (first["measure"], first["test"], first["p_adjusted"] < 0.001) == (
        "m2",
        "paired t",
        True,
    )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda t: t.assign(label="control"), "only one class"),
        (lambda t: t.head(12), "too few people"),
        (lambda t: t.assign(label=t.m0), "--split median"),
        (lambda t: t.assign(label=None), "only rows with no label"),
        (lambda t: t[["person", "label"]].assign(a=1, b=None), r"a \(constant\); b \(empty\)"),
        (lambda t: t.rename(columns={"label": "lable"}), "Did you mean lable"),
        (lambda t: t.assign(m1=t.m1.astype(str).mask(t.index == 4, "oops")), "row 5: m1 is 'oops'"),
        (lambda t: t.assign(origin=["simulated", "replayed"] * 30), "never mixed"),
    ],
)
def test_bad_tables_get_a_message(small, change, message):
    with pytest.raises(PursuitLabError, match=message):
        found(change(small))


def test_a_table_gives_the_same_however_it_was_saved(small, tmp_path):
    small.loc[3, "m2"] = np.nan
    untidy = small.sample(frac=1, random_state=0).rename(columns={"label": " Label"})
    untidy.loc[0, ["person", " Label"]] = " p0", untidy.loc[0, " Label"].upper()
    text = untidy.to_csv(sep=";", decimal=",", index=False, na_rep="n/a")
    (tmp_path / "a.csv").write_text(f"Our cohort\n\n{text};;;;;\nMean;;1;2;3;4\n", "utf-16")
    small.to_csv(tmp_path / "b.tsv", sep="\t")
    small.to_excel(tmp_path / "c.xlsx", startrow=2, index=False)
    small.to_parquet(tmp_path / "d.parquet")
    expected = found(small)
    for path in tmp_path.iterdir():
        summary = found(path)
        for key in ("confusion_matrix", "predictors", "classes"):
            assert summary[key] == expected[key], path
        assert summary["tests"][0]["groups"][0] == pytest.approx(expected["tests"][0]["groups"][0])


def test_our_measures_are_compared_task_by_task():
    table = cohort(people=40, measures=1, repeats=4)
    # Patients did more of the task in which everybody's measure is higher.
    is_fast = table.index % 4 < np.where(table.label == "patient", 3, 1)
    table["m0"] += 10 * is_fast
    table = table.assign(origin="measured", stimulus_id="a", task_name="sine")
    table["task_condition"] = np.where(is_fast, "fast", "slow")
    summary = found(table)
    assert summary["predictors"] == ["m0 [sine, fast]", "m0 [sine, slow]"]
    assert max(test["effect_size"] for test in summary["tests"]) < 0.2  # Pooled, it is 0.9.
    assert found(table, only={"task_condition": "FAST"})["predictors"] == ["m0"]
    with pytest.raises(PursuitLabError, match="several tasks"):
        found(table, "m0", split="median")


def test_progress_can_cancel(small):
    def cancel(stage, fraction):
        if stage == "Classifying" and fraction:
            raise CancelledError

    with pytest.raises(CancelledError):
        found(small, progress=cancel, permutations=100_000)


def test_the_command_prints_plots_and_saves(small, tmp_path, command):
    path, plot, book = tmp_path / "t.csv", tmp_path / "p.svg", tmp_path / "r.xlsx"
    small.rename(columns={"m0": r"=gain $\x$"}).to_csv(path, index=False)
    quick = ("classify", path, *ROLES, "--permutations", 3)
    status, out, _ = command(*quick, "--json")
    assert (status, json.loads(out)) == (0, found(path, permutations=3))
    status, out, _ = command(*quick, "--plot", plot, "--out", book)
    assert status == 0
    assert f"Accuracy on unseen people {found(small)['accuracy']:.0%}" in out
    assert r"=gain $\x$" in plot.read_text("utf-8")
    cells = [cell for row in openpyxl.load_workbook(book)["tests"] for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}
    status, _, errors = command(*quick, "--ignore", "nothing")
    assert (status, "t.csv: there is no column 'nothing'" in errors) == (1, True)


@pytest.fixture
def cohort_study(study):
    """Six people with two real trials each, and three trials that must not count."""
    from pursuitlab.analysis import AnalysisSettings, analyse

    for number in range(6):
        study.save_subject(Subject(code=f"S{number}", group=["control", "PD"][number % 2]))
        visit = study.start_visit(f"S{number}")
        for repeat in range(2):
            record_trial(study, visit, 2 * number + repeat, "measured")
    study.exclude(record_trial(study, visit, 20, "measured"), "sneezed")
    record_trial(study, visit, 21, "measured", "stopped")
    record_trial(study, visit, 22, "simulated")
    poor = record_trial(study, visit, 23, "measured")
    result = analyse(study.recording(1), AnalysisSettings(models=["gain_delay"])).result()
    for entry in study.trials():
        is_patient = int(entry.subject[1]) % 2
        result.summary["axes"]["x"]["pursuit_gain"] = 0.9 - 0.3 * is_patient + entry.id / 1000
        result.summary["quality"]["data_loss"] = is_patient / 10 + entry.id / 1000
        result.summary["quality"]["verdict"] = "repeat" if entry.id == poor else "good"
        study.save_result(entry.id, result, study.companions(entry.id))
    return study


def test_a_study_is_classified_by_its_usable_real_trials(cohort_study):
    summary = found(cohort_study.path, "group", "subject")
    assert (summary["trials"], summary["simulated"], summary["accuracy"]) == (12, False, 1)
    assert (summary["predictors"], summary["positive"]) == (["x_pursuit_gain"], "PD")
    for word in ("excluded", "interrupted", "simulated", "repeat"):
        assert word in " ".join(summary["notes"])


def test_the_window_gives_the_same_numbers_and_can_cancel(
    window, until, small, cohort_study, tmp_path, request
):
    window.go_to("Cohort")
    page = window.pages["Cohort"]
    request.addfinalizer(page.worker.close)
    small.to_csv(path := tmp_path / "t.csv", index=False)
    page.open_table(path)
    until(lambda: not page.errand.is_running)
    page.form.method.enter({"permutations": 3})
    page.start.click()
    until(lambda: not page.errand.is_running)
    expected = found(path, permutations=3)
    assert page.view.result.summary == expected
    assert page.view.scores.item(0, 1).text() == f"{expected['accuracy']:.0%}"
    cohort_study.close()
    window.workspace.open_study(cohort_study.path)
    page.use_study()
    until(lambda: not page.errand.is_running)
    page.start.click()
    until(lambda: not page.errand.is_running)
    assert page.view.result.summary["selected"] == {"x_pursuit_gain": 3}
    page.form.method.enter({"permutations": 100_000})
    assert "have changed" in page.message.text()
    page.start.click()
    page.progress.cancel()
    until(lambda: not page.errand.is_running)
    assert (page.message.text(), page.view.isVisible()) == ("Cancelled.", False)


def test_a_real_effect_is_above_chance_though_patients_have_more_trials():
    table = cohort(40, measures=3, effect=2.5, classes=2, repeats=8)
    person = table.person.str[1:].astype(int)
    is_patient = table.label == "patient"
    patients = person[is_patient].unique()[:6]
    kept = np.where(is_patient, person.isin(patients), table.index % 8 < 2)
    baseline = found(table[kept], permutations=19)["permutation"]
    assert baseline["p_value"] == 0.05
    assert baseline["mean_balanced_accuracy"] == pytest.approx(0.5, abs=0.08)
