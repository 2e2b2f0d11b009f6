"""The commands and their options. It imports nothing heavy, so that help comes at once."""

import difflib
import re
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pursuitlab.records.version import VERSION


def parse(words: Sequence[str]) -> Namespace:
    """Read a command line. One without a command opens the window."""
    from pursuitlab.app.cli.norms_parser import add_norms  # It builds on this module.

    parser = ArgumentParser(
        prog="pursuitlab",
        usage="pursuitlab [STUDY]\n       pursuitlab COMMAND ...",
        description="Measures how well the eyes follow a moving target. A research tool, not a "
        "diagnostic device. Without a command, the window opens on a study or a recording file.",
    )
    parser.add_argument("--version", action="version", version=f"PursuitLab {VERSION}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", prog="pursuitlab")
    for add in (_add_run, _add_check, _add_design, _add_analyse, _add_study_commands):
        add(commands)
    _add_exchange(commands)
    _add_classify(commands)
    _add_emulate(commands)
    _add_visit_commands(commands)
    _add_events(commands)
    add_norms(commands)
    if words and (words[0] in commands.choices or words[0].startswith("-")):
        return parser.parse_args(words)
    # A mistyped command must not become a new study.
    if words and not Path(words[0]).exists():
        guesses = difflib.get_close_matches(words[0], commands.choices, 1, 0.75)
        if guesses or len(words) > 1:
            hint = f"; did you mean {guesses[0]!r}?" if guesses else ""
            parser.error(f"there is no command {words[0]!r}{hint}")
    if len(words) > 1:
        parser.error("the window opens one study or file")
    return Namespace(action="record:open_window", source=Path(words[0]) if words else None)


def _command(commands: Any, name: str, action: str, purpose: str, *aliases: str) -> ArgumentParser:
    parser: ArgumentParser = commands.add_parser(
        name, aliases=aliases, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}."
    )
    parser.set_defaults(action=action)
    return parser


def _add_run(commands: Any) -> None:
    parser = _command(commands, "run", "record:run", "record a session, unattended")
    parser.add_argument("protocol", metavar="PROTOCOL", help="quick, pursuit or a TOML file")
    parser.add_argument("--study", type=Path, required=True, metavar="DIR")
    parser.add_argument("--subject", required=True, metavar="CODE")
    _add_tracker(parser)
    _add_geometry(parser)
    parser.add_argument("--monitor", type=int, default=1, metavar="N", help="counted from the left")
    parser.add_argument("--fullscreen", action="store_true", help="fill that monitor")
    parser.add_argument("--field", type=float, metavar="DEG", help="the width of the field")
    parser.add_argument("--points", type=int, choices=(5, 9, 13), default=9, help="to calibrate")
    parser.add_argument("--eye", choices=("both", "left", "right"), default="both")
    parser.add_argument("--override", metavar="REASON", help="record though calibration fails")
    for part in ("display", "tracker"):
        parser.add_argument(f"--{part}-latency", type=_decimal, metavar="MS", help="if known")
    parser.add_argument("--corner-patch", action="store_true", help="for a photodiode")
    parser.add_argument("--resume", action="store_true", help="finish the subject's last run")
    parser.add_argument("--same-visit", action="store_true", help="join the subject's last visit")
    _add_notes(parser)
    parser.add_argument("--picture", type=Path, metavar="FILE", help="show the window and save it")
    _add_json(parser)


def _add_check(commands: Any) -> None:
    parser = _command(commands, "check", "record:check", "listen to a tracker")
    _add_tracker(parser)
    parser.add_argument("--seconds", type=float, default=3.0, metavar="S")
    _add_json(parser)


def _add_emulate(commands: Any) -> None:
    parser = _command(commands, "emulate", "emulate:emulate", "act as a tracker on this computer")
    parser.add_argument("tracker", metavar="TRACKER", help="see docs/trackers.md")
    _add_settings(parser, "a fault or a setting of the eye, such as loss=0.05")
    parser.add_argument("--seconds", type=float, metavar="S", help="until Ctrl+C by default")
    parser.add_argument("--preset", default="thesis-slow", metavar="NAME", help="what it follows")


def _add_design(commands: Any) -> None:
    parser = _command(commands, "design", "design:design", "write a stimulus as a recording table")
    parser.add_argument("--preset", metavar="NAME", help="start from thesis-slow or thesis-fast")
    parser.add_argument("--duration", dest="duration_s", metavar="S", help="26 by default")
    parser.add_argument("--cutoff", dest="cutoff_hz", metavar="HZ", help="1.3 by default")
    parser.add_argument("--seed", metavar="N")
    parser.add_argument("--method", metavar="NAME", help="spectrum (the default) or bouncing")
    _add_settings(parser, "another stimulus setting, such as max_speed_deg_s=50")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE")
    _add_plot(parser, "its path, spectrum, histogram and speed")


def _add_analyse(commands: Any) -> None:
    purpose = "measure trials and fit the models"
    parser = _command(commands, "analyse", "analyse:analyse", purpose, "analyze")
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
    _add_json(parser)
    _add_plot(parser, "the traces, the best fit and its residuals")


def _add_events(commands: Any) -> None:
    purpose = "label each sample as fixation, saccade, pso, pursuit, blink or other"
    parser = _command(commands, "events", "events:events", purpose)
    parser.add_argument("sources", type=Path, nargs="+", metavar="SOURCE", help="a file or a study")
    parser.add_argument("--method", choices=("learned", "ivt", "shape"), help="learned by default")
    _add_settings(parser, "a detector setting, such as preset=borys")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    add_reading_options(parser)
    purpose = "train an event detector on your own labels"
    parser = _command(commands, "train-events", "train_events:train_events", purpose)
    parser.add_argument("sources", type=Path, nargs="+", metavar="TABLE", help="with labels")
    parser.add_argument("--labels", default="label", metavar="COLUMN", help="label by default")
    parser.add_argument("--method", choices=("learned", "shape"), default="learned")
    parser.add_argument("--credit", default="", metavar="TEXT", help="whose data these are")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.npz")
    add_reading_options(parser)


def _add_classify(commands: Any) -> None:
    purpose = "compare groups of trials, and classify people who were not trained on"
    parser = _command(commands, "classify", "classify:classify", purpose)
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
    add("--only", type=_setting, action="append", default=[], metavar="COLUMN=VALUE", help=rows)
    add("--preset", metavar="NAME", help="borys-knn, borys-trees, borys-svm-1 or borys-svm-2")
    add("--classifier", choices=("svm", "knn", "trees", "none"), help="svm by default")
    add("--selector", choices=("stepwise", "chi2", "none"), help="stepwise by default")
    add("--tests", choices=("auto", "anova", "ranks", "none"), help="auto checks normality")
    add("--correction", choices=("holm", "fdr"), help="for multiple tests; holm by default")
    for name, default in (("folds", 5), ("permutations", 99), ("seed", 0)):
        add(f"--{name}", metavar="N", help=f"{default} by default")
    _add_settings(parser, "another setting, such as neighbours=5 (see docs/cohort.md)")
    _add_json(parser)
    _add_plot(parser, "the groups, the clearest measures and the chance level")
    add("--out", type=Path, metavar="FILE", help="save the tables (.xlsx) or the JSON (.json)")


def _add_study_commands(commands: Any) -> None:
    purpose = "compute and store a study's results anew"
    parser = _command(commands, "reanalyse", "analyse:reanalyse", purpose)
    parser.add_argument("study", type=Path, metavar="STUDY")
    _add_analysis(parser)
    parser = _command(
        commands, "trials", "trials:trials", "list, exclude or correct a study's trials"
    )
    parser.add_argument("study", type=Path, metavar="STUDY")
    parser.add_argument("--exclude", nargs=2, metavar=("TRIAL", "REASON"))
    parser.add_argument("--include", type=int, metavar="TRIAL", help="undo an exclusion")
    parser.add_argument(
        "--correct",
        nargs=4,
        metavar=("TRIAL", "FROM_S", "TO_S", "LABEL"),
        help="give a stretch an event's label, or the label excluded",
    )
    parser.add_argument("--undo", type=int, metavar="TRIAL", help="undo its latest correction")
    _add_json(parser)


def _add_visit_commands(commands: Any) -> None:
    def on_study(name: str, module: str, purpose: str) -> ArgumentParser:
        parser = _command(commands, name, f"{module}:{name}", purpose)
        parser.add_argument("study", type=Path, metavar="STUDY")
        return parser

    parser = on_study("visits", "visits", "list a study's visits and their notes")
    parser.add_argument("--subject", metavar="CODE")
    _add_json(parser)
    parser = on_study("note", "visits", "change a visit's notes; an empty value clears one")
    parser.add_argument("--visit", type=int, required=True, metavar="N")
    _add_notes(parser)
    parser = on_study("move", "visits", "file a visit under another subject")
    parser.add_argument("--visit", type=int, required=True, metavar="N")
    parser.add_argument("--to", required=True, metavar="CODE")
    parser.add_argument("--new", action="store_true", help="add that subject")
    parser = on_study("erase", "visits", "remove a subject and all their data, for good")
    parser.add_argument("--subject", required=True, metavar="CODE")
    parser.add_argument("--yes", action="store_true", help="without it, only say what would go")
    parser = on_study("report", "report", "write a visit's report as a PDF")
    parser.add_argument("--subject", required=True, metavar="CODE")
    parser.add_argument("--visit", type=int, metavar="N", help="the subject's latest by default")
    parser.add_argument("--out", type=Path, metavar="FILE.pdf")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is no report")
    texts = ("letter", "methods")
    parser.add_argument("--print", action="append", choices=texts, help="a paragraph to paste")
    parser = on_study("backup", "safekeeping", "copy a study, even an open one, and verify it")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="new or empty")
    on_study("verify", "safekeeping", "check a study's file, and read every trial back")


def _add_notes(parser: ArgumentParser) -> None:
    add = parser.add_argument_group("the visit's notes").add_argument
    add("--medication", metavar="STATE", help="on, off or none")
    add("--last-dose", dest="last_dose_h", metavar="HOURS", help="the time since, as 1.5 or 90min")
    add("--dbs", metavar="STATE", help="deep-brain stimulation: on, off or none")
    add("--glasses", metavar="WHAT", help="none, glasses or 'contact lenses'")
    add("--updrs", dest="updrs_iii", metavar="SCORE", help="MDS-UPDRS part III, 0 to 132")
    add("--note", dest="text", metavar="TEXT", help="free text, without names")


def _add_exchange(commands: Any) -> None:
    parser = _command(commands, "import", "exchange:import_", "add recordings to a study")
    what = "a file, a BIDS data set or a study"
    parser.add_argument("sources", type=Path, nargs="+", metavar="SOURCE", help=what)
    parser.add_argument("--study", type=Path, required=True, metavar="DIR", help="made if need be")
    parser.add_argument("--subject", metavar="CODE", help="without it, folders keep their codes")
    parser.add_argument("--person", metavar="NAME", help="which of a source's several people")
    add_reading_options(parser)
    parser = _command(commands, "export", "exchange:export", "write a study's results or samples")
    add = parser.add_argument
    add("study", type=Path, metavar="STUDY")
    add("--format", required=True, choices=("table", "samples", "bids"))
    what = "a .csv, .xlsx or .parquet file for a table, and otherwise a new or empty folder"
    add("--out", type=Path, required=True, metavar="PATH", help=what)
    add(
        "--notes",
        action="store_true",
        help="include visits' free text, reasons, file names and messages",
    )
    add("--dates", action="store_true", help="include the dates of the recordings")
    add("--overwrite", action="store_true", help="replace an existing table")


def _add_analysis(parser: ArgumentParser) -> None:
    _add_settings(parser, "an analysis setting, such as models=linear,volterra")
    parser.add_argument("--jointly", action="store_true", help="fit a visit's trials together")


def _add_tracker(parser: ArgumentParser) -> None:
    parser.add_argument("--tracker", required=True, metavar="NAME", help="see docs/trackers.md")
    _add_settings(parser, "a tracker setting, such as rate_hz=600")


def _add_settings(parser: ArgumentParser, purpose: str) -> None:
    parser.add_argument(
        "--set", type=_setting, action="append", default=[], metavar="KEY=VALUE", help=purpose
    )


def add_reading_options(parser: ArgumentParser) -> None:
    """Add the options that ``options.reading_of`` turns into a ``Reading``."""
    group = parser.add_argument_group("what a file does not say itself (see docs/formats.md)")
    _add_geometry(group)
    add = group.add_argument
    add("--mapping", type=Path, metavar="FILE", help="which column of a table holds what (TOML)")
    add("--target-file", type=Path, metavar="FILE", help="a table that holds the target")
    add("--stimulus", metavar="NAME", help="the preset or protocol that was shown")
    add(
        "--target-position",
        action="append",
        default=[],
        metavar="PATTERN",
        help="messages that give it, as 'TRIAL_VAR t_x {x_px}'; * is any word",
    )
    add("--target-on", metavar="PATTERN", help="the message at which the target starts")
    add("--target-off", metavar="PATTERN", help="the message at which it ends")
    add("--target-start", type=_decimal, metavar="S", help="after that message or the first sample")
    add("--target-rest", choices=["unknown", "centre"], help="where it is at other times")
    add("--eog-channels", type=_numbers, metavar="H,V", help="of an OpenBCI file, counted from 1")
    add("--eog-scale", type=_numbers, metavar="H,V", help="microvolts per degree right and up")
    add(
        "--eog-calibration",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="find the scale from a recording of steps, and a table of its target",
    )
    add("--mains", type=_decimal, default=50.0, metavar="HZ", help="the hum to remove from EOG")


def _add_geometry(parser: Any) -> None:
    parser.add_argument("--screen", type=_pair, metavar="WxH", help="in cm, as 53x30")
    parser.add_argument("--resolution", type=_pair, metavar="WxH", help="in pixels, as 1920x1080")
    parser.add_argument("--distance", type=_decimal, metavar="CM", help="from eyes to screen")


def _add_json(parser: ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of a table")


def _add_plot(parser: ArgumentParser, what: str) -> None:
    parser.add_argument("--plot", type=Path, metavar="FILE", help=f"draw {what} (.png, .svg, .pdf)")


def _setting(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"{text!r} is not of the form KEY=VALUE")
    return key.strip(), value


def _decimal(text: str) -> float:
    try:
        return float(text.replace(",", "."))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number") from None


def _numbers(text: str) -> list[float]:
    return [_decimal(part) for part in text.split(",")]


def _pair(text: str) -> tuple[float, float]:
    parts = re.split("[xX×]", text)
    if len(parts) != 2:
        raise ArgumentTypeError(f"{text!r} is not of the form WIDTHxHEIGHT")
    return _decimal(parts[0]), _decimal(parts[1])
