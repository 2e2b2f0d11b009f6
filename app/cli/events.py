"""``pursuitlab events``."""

from argparse import Namespace
from collections.abc import Iterator
from pathlib import Path

from pursuitlab.analysis.events import EventSettings, detect
from pursuitlab.app.cli.console import tell
from pursuitlab.app.cli.options import nested_settings, reading_of
from pursuitlab.app.exchange.event_files import Names, bare_name, write_events
from pursuitlab.app.failures import explain
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.sources import Source, open_source, study_folder


def events(arguments: Namespace) -> int:
    """Write the labels and the event table of every source that can be read."""
    chosen = {"method": arguments.method} if arguments.method else {}
    settings = parse_settings(EventSettings, nested_settings(arguments) | chosen, "--set")
    reading = reading_of(arguments)
    arguments.out.mkdir(parents=True, exist_ok=True)
    names, failed = Names(map(bare_name, arguments.sources)), False
    for path in arguments.sources:
        try:
            with open_source(path, reading) as source:
                for name, trials in _outputs(path, source):
                    failed |= not _written(
                        source, trials, settings, arguments.out, names.claim(name)
                    )
        except (PursuitLabError, OSError) as error:
            tell(f"pursuitlab: {explain(error)}")
            failed = True
    return failed


def _outputs(path: Path, source: Source) -> Iterator[tuple[str, list[int]]]:
    """Yield each output's name and trials: all of a file's together, and a study's one by one."""
    trials = [entry.id for entry in source.trials()]
    if not trials:
        tell(f"{path}: this study has no trials yet")
    if path.is_dir() or study_folder(path):
        name = bare_name(study_folder(path) or path)
        yield from ((f"{name}_trial-{trial}", [trial]) for trial in trials)
    else:
        yield bare_name(path), trials


def _written(
    source: Source, trials: list[int], settings: EventSettings, folder: Path, name: str
) -> bool:
    try:
        found = [detect(source.recording(trial), settings) for trial in trials]
        print(f"{source.path} -> {write_events(folder, name, found)}", flush=True)
    except PursuitLabError as error:
        tell(f"pursuitlab: {error}")
        return False
    return True
