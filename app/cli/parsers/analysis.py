"""The options of the commands that analyse."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pursuitlab.app.cli.parsers.shared import (
    add_command,
    add_json,
    add_plot,
    add_reading_options,
    add_settings,
    key_and_value,
)


def add_commands(commands: Any) -> None:
    """Add these commands, in the order in which help lists them."""
    _add_analyse(commands)
    _add_reanalyse(commands)
    _add_events(commands)
    _add_classify(commands)


def _add_analyse(commands: Any) -> None:
    purpose = "measure trials and fit the models"
    parser = add_command(commands, "analyse", "analyse:analyse", purpose, "analyze")
    parser.add_argument("sources", type=Path, nargs="+", metavar="SOURCE", help="a file or a study")
    parser.add_argument(
        "--validate",
        type=Path,
        nargs="+",
        action="extend",
        default=[],
        metavar="SOURCE",
        help="also give each model's error on these trials",
    )
    parser.add_argument(
        "--pooled",
        action="store_true",
        help="give each clinical task once for each file or visit, in place of each trial",
    )
    _add_analysis(parser)
    add_reading_options(parser)
    add_json(parser)
    add_plot(parser, "the traces, the best fit and its residuals")


def _add_reanalyse(commands: Any) -> None:
    purpose = "compute and store a study's results anew"
    parser = add_command(commands, "reanalyse", "analyse:reanalyse", purpose)
    parser.add_argument("study", type=Path, metavar="STUDY")
    _add_analysis(parser)


def _add_events(commands: Any) -> None:
    purpose = "label each sample as fixation, saccade, pso, pursuit, blink or other"
    parser = add_command(commands, "events", "events:events", purpose)
    parser.add_argument("sources", type=Path, nargs="+", metavar="SOURCE", help="a file or a study")
    parser.add_argument("--method", choices=("learned", "ivt", "shape"), help="learned by default")
    add_settings(parser, "a detector setting, such as preset=borys")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    add_reading_options(parser)
    purpose = "train an event detector on your own labels"
    parser = add_command(commands, "train-events", "train_events:train_events", purpose)
    parser.add_argument("sources", type=Path, nargs="+", metavar="TABLE", help="with labels")
    parser.add_argument("--labels", default="label", metavar="COLUMN", help="label by default")
    parser.add_argument("--method", choices=("learned", "shape"), default="learned")
    parser.add_argument("--credit", default="", metavar="TEXT", help="whose data these are")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.npz")
    add_reading_options(parser)


def _add_classify(commands: Any) -> None:
    purpose = "compare groups of trials, and classify people who were not trained on"
    parser = add_command(commands, "classify", "classify:classify", purpose)
    add = parser.add_argument
    add("table", type=Path, metavar="TABLE", help="CSV, TSV, xlsx, Parquet or a study")
    add("--target", action="append", required=True, metavar="COLUMN", help="the class")
    add("--group", required=True, metavar="COLUMN", help="the person")
    add(
        "--split",
        choices=("column", "median", "clusters"),
        help="make the classes from a measure; clusters take --target several times",
    )
    add("--clusters", metavar="N", help="from the dendrogram's highest jump by default")
    add("--positive", metavar="CLASS", help="the class that sensitivity is about")
    for name, what in (("predictors", "use only these columns"), ("ignore", "do not use these")):
        add(f"--{name}", nargs="+", action="extend", metavar="COLUMN", help=what)
    rows = "keep only such rows"
    add(
        "--only", type=key_and_value, action="append", default=[], metavar="COLUMN=VALUE", help=rows
    )
    add("--preset", metavar="NAME", help="borys-knn, borys-trees, borys-svm-1 or borys-svm-2")
    add("--classifier", choices=("svm", "knn", "trees", "none"), help="svm by default")
    add("--selector", choices=("stepwise", "chi2", "none"), help="stepwise by default")
    add("--tests", choices=("auto", "anova", "ranks", "none"), help="auto checks normality")
    add("--correction", choices=("holm", "fdr"), help="for multiple tests; holm by default")
    for name, default in (("folds", 5), ("permutations", 99), ("seed", 0)):
        add(f"--{name}", metavar="N", help=f"{default} by default")
    add_settings(parser, "another setting, such as neighbours=5 (see docs/cohort.md)")
    add_json(parser)
    add_plot(parser, "the groups, the clearest measures and the chance level")
    add("--out", type=Path, metavar="FILE", help="save the tables (.xlsx) or the JSON (.json)")


def _add_analysis(parser: ArgumentParser) -> None:
    add_settings(parser, "an analysis setting, such as models=linear,volterra")
    parser.add_argument("--jointly", action="store_true", help="fit a visit's trials together")
