"""The options of the commands that keep a study."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from pursuitlab.app.cli.parsers.shared import add_command, add_json, add_notes, add_reading_options


def add_commands(commands: Any) -> None:
    """Add these commands, in the order in which help lists them."""
    _add_trials(commands)
    _add_visits(commands)
    _add_report(commands)
    _add_exchange(commands)
    _add_safekeeping(commands)


def _add_trials(commands: Any) -> None:
    parser = _on_study(commands, "trials", "trials", "list, exclude or correct a study's trials")
    parser.add_argument("--exclude", nargs=2, metavar=("TRIAL", "REASON"))
    parser.add_argument("--include", type=int, metavar="TRIAL", help="undo an exclusion")
    parser.add_argument(
        "--correct",
        nargs=4,
        metavar=("TRIAL", "FROM_S", "TO_S", "LABEL"),
        help="give a stretch an event's label, or the label excluded",
    )
    parser.add_argument("--undo", type=int, metavar="TRIAL", help="undo its latest correction")
    add_json(parser)


def _add_visits(commands: Any) -> None:
    parser = _on_study(commands, "visits", "visits", "list a study's visits and their notes")
    parser.add_argument("--subject", metavar="CODE")
    add_json(parser)
    parser = _on_study(
        commands, "note", "visits", "change a visit's notes; an empty value clears one"
    )
    parser.add_argument("--visit", type=int, required=True, metavar="N")
    add_notes(parser)
    parser = _on_study(commands, "move", "visits", "file a visit under another subject")
    parser.add_argument("--visit", type=int, required=True, metavar="N")
    parser.add_argument("--to", required=True, metavar="CODE")
    parser.add_argument("--new", action="store_true", help="add that subject")
    parser = _on_study(commands, "erase", "visits", "remove a subject and all their data, for good")
    parser.add_argument("--subject", required=True, metavar="CODE")
    parser.add_argument("--yes", action="store_true", help="without it, only say what would go")


def _add_report(commands: Any) -> None:
    parser = _on_study(commands, "report", "report", "write a visit's report as a PDF")
    parser.add_argument("--subject", required=True, metavar="CODE")
    parser.add_argument("--visit", type=int, metavar="N", help="the subject's latest by default")
    parser.add_argument("--out", type=Path, metavar="FILE.pdf")
    parser.add_argument("--overwrite", action="store_true", help="replace a file that is no report")
    texts = ("letter", "methods")
    parser.add_argument("--print", action="append", choices=texts, help="a paragraph to paste")


def _add_exchange(commands: Any) -> None:
    parser = add_command(commands, "import", "exchange:import_", "add recordings to a study")
    what = "a file, a BIDS data set or a study"
    parser.add_argument("sources", type=Path, nargs="+", metavar="SOURCE", help=what)
    parser.add_argument("--study", type=Path, required=True, metavar="DIR", help="made if need be")
    parser.add_argument("--subject", metavar="CODE", help="without it, folders keep their codes")
    parser.add_argument("--person", metavar="NAME", help="which of a source's several people")
    add_reading_options(parser)
    parser = add_command(
        commands, "export", "exchange:export", "write a study's results or samples"
    )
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


def _add_safekeeping(commands: Any) -> None:
    parser = _on_study(
        commands, "backup", "safekeeping", "copy a study, even an open one, and verify it"
    )
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="new or empty")
    _on_study(commands, "verify", "safekeeping", "check a study's file, and read every trial back")


def _on_study(commands: Any, name: str, module: str, purpose: str) -> ArgumentParser:
    parser = add_command(commands, name, f"{module}:{name}", purpose)
    parser.add_argument("study", type=Path, metavar="STUDY")
    return parser
