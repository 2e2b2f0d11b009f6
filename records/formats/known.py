"""The table of formats."""

from collections.abc import Callable
from pathlib import Path

from pursuitlab.records.arrays import Records
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.formats import (
    bids,
    exported,
    eyelink,
    mapped,
    openbci,
    smart_eye,
    tobii,
    tobii_sdk,
)
from pursuitlab.records.formats.targets import with_logged_target, with_paths
from pursuitlab.records.formats.units import Ruler
from pursuitlab.records.reading import Geometry, OnProgress, Reading, unpack_target
from pursuitlab.records.recording import Recording, Target
from pursuitlab.records.tables.document import Document
from pursuitlab.records.tables.recording_table import read_named_columns

#: Each reader returns ``None`` for a document that is not its own. They are tried in this order.
#: A format whose source is a folder comes first, and uses only ``path`` and ``progress``.
FORMATS: dict[str, Callable[[Document, Reading], list[Recording] | None]] = {
    "exported folder": exported.read_folder,
    "BIDS": bids.read,
    "OpenBCI": openbci.read,
    "mapped table": mapped.read,
    "exported table": exported.read,
    "recording table": read_named_columns,
    "EyeLink ASC": eyelink.read,
    "Tobii export": tobii.read,
    "Tobii SDK dump": tobii_sdk.read,
    "Smart Eye log": smart_eye.read,
}


def read_known(path: Path, reading: Reading, progress: OnProgress | None) -> list[Recording]:
    """Read a file with the first reader that knows it."""
    document = Document(path, progress)
    recordings = _with_target(_read(document, reading), document, reading)
    if path.is_file() and openbci.is_openbci(document):
        recordings = [openbci.in_degrees(document, each, reading.eog) for each in recordings]
    document.progress(1.0)
    return recordings


def read_microvolts(path: Path, reading: Reading) -> tuple[Records, Target]:
    """Return an OpenBCI file as rows of ``GAZE``, with its target, to calibrate from."""
    document = Document(path)
    if (recordings := openbci.read(document, reading)) is None:
        raise document.refusal("not a raw file of the OpenBCI GUI")
    (recording,) = _with_target(recordings, document, reading)
    if recording.target is None:
        raise document.refusal("a calibration needs its target: name a table of its steps too")
    return openbci.raw_samples(recording), recording.target


def _read(document: Document, reading: Reading) -> list[Recording]:
    for read in FORMATS.values():
        if (recordings := read(document, reading)) is not None:
            return recordings
    raise mapped.unknown(document, reading)


def _with_target(
    recordings: list[Recording], document: Document, reading: Reading
) -> list[Recording]:
    source, ruler = reading.target, Ruler(document.path, reading.geometry, document.geometry)
    if source is None:
        return recordings
    if source.position:
        return with_logged_target(recordings, source, ruler)
    if source.file is None:
        return with_paths(recordings, [unpack_target(path) for path in source.stimuli], source)
    on_same_screen = reading.model_copy(update={"geometry": Geometry.model_validate(ruler.known)})
    trials = _read(Document(source.file), on_same_screen)
    paths = {trial.trial: trial.target for trial in trials if trial.target}
    if len(paths) < len(trials):
        raise PursuitLabError(f"{source.file}: it holds no target, such as a column target_x_deg")
    is_by_name = all(recording.trial in paths for recording in recordings)
    names = [recording.trial for recording in recordings] if is_by_name else list(paths)
    return with_paths(recordings, [paths[name] for name in names], source)
