"""``pursuitlab design``."""

from argparse import Namespace
from pathlib import Path

from pursuitlab.app.charts.stimulus import stimulus_figures, stimulus_sheet
from pursuitlab.app.cli.console import table
from pursuitlab.app.cli.options import nested_settings
from pursuitlab.protocols import design as stimuli
from pursuitlab.protocols.preview import preview
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.reading import read_file
from pursuitlab.records.settings import parse_settings
from pursuitlab.records.tables.recording_table import write_table


def design(arguments: Namespace) -> int:
    """Write a stimulus, and print its size and speeds."""
    stimulus = stimuli.design(_settings(arguments))
    looks = preview(stimulus)
    _protect(arguments.out)
    if arguments.plot:
        from pursuitlab.app.charts.figure import save_sheets

        save_sheets(arguments.plot, [(stimulus.label, stimulus_sheet(looks, stimulus.cutoff_hz))])
    write_table(arguments.out, looks.time_s, target_deg=looks.position_deg)
    print(f"{stimulus.label}, written to {arguments.out}")
    print(table([list(figure) for figure in stimulus_figures(looks).items()]))
    return 0


def _settings(arguments: Namespace) -> stimuli.StimulusSettings:
    values = {}
    if name := arguments.preset:
        if name not in stimuli.PRESETS:
            raise PursuitLabError(f"there is no preset {name!r} ({', '.join(stimuli.PRESETS)})")
        values = stimuli.PRESETS[name].model_dump()
    for key in ("duration_s", "cutoff_hz", "seed", "method"):
        if vars(arguments)[key] is not None:
            values[key] = vars(arguments)[key]
    return parse_settings(stimuli.StimulusSettings, values | nested_settings(arguments), "stimulus")


def _protect(path: Path) -> None:
    """Allow an earlier stimulus to be replaced, and nothing else: it might be a recording."""
    if not path.is_file() or path.stat().st_size == 0:
        return
    try:
        replaceable = not any(recording.eyes_deg for recording in read_file(path))
    except PursuitLabError:
        replaceable = False
    if not replaceable:
        raise PursuitLabError(f"{path}: this file exists and is no stimulus. Choose another name")
