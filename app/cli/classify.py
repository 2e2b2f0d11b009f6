"""``pursuitlab classify``."""

from argparse import Namespace

from pursuitlab.app.cli.console import Meter, print_json, table, tell, wrapped
from pursuitlab.app.cohort import tables, wording
from pursuitlab.app.cohort.saving import save_cohort
from pursuitlab.app.readout import Summary

_OPTIONS = (
    "split",
    "predictors",
    "ignore",
    "positive",
    "preset",
    "classifier",
    "selector",
    "tests",
    "correction",
    "clusters",
    "folds",
    "permutations",
    "seed",
)


def classify(arguments: Namespace) -> int:
    """Print how the groups of a table differ, and how well unseen people are classified."""
    if arguments.plot:
        from pursuitlab.app.charts.figure import check_destination

        check_destination(arguments.plot, 1)
    options = {key: value for key in _OPTIONS if (value := vars(arguments)[key]) is not None}
    options |= dict(arguments.set) | {"only": dict(arguments.only)}
    roles = arguments.table, arguments.target, arguments.group
    result = tables.classify(*roles, progress=Meter(), **options)
    if arguments.json:
        for note in wording.notes(result.summary):
            tell(note)
        print_json(result.summary)
    else:
        _print(result.summary)
    for path in filter(None, (arguments.plot, arguments.out)):
        save_cohort(result, path)
    return 0


def _print(summary: Summary) -> None:
    parts = [wrapped(wording.cohort_line(summary))]
    if summary["withheld"]:
        parts.append(wrapped(wording.verdict(summary)))
    if summary["accuracy"] is not None:
        parts.append(wrapped(wording.verdict(summary), wording.method_line(summary)))
        makers = (wording.score_rows, wording.confusion_rows, wording.selection_rows)
        parts += [table(make(summary)) for make in makers]
    if summary["tests"]:
        parts += [wording.differences_line(summary), table(wording.difference_rows(summary))]
        differing = [t for t in summary["tests"] if t.get("p_adjusted", 1) <= wording.LEVEL]
        parts += [table(wording.pair_rows(test)) for test in differing if len(test["pairs"]) > 1]
    print("\n\n".join(filter(None, [*parts, wrapped(*wording.notes(summary))])))
