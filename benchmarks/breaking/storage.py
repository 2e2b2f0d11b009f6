"""Faults of the disk and the study's file. Each function returns what it saw."""

import json
import re
import shutil
import sqlite3
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import numpy as np

from breaking.application import TRIAL_S, Application, protocol
from breaking.checks import (
    UnavailableError,
    command,
    expect,
    expect_whole,
    outcomes,
    sound_study,
    wait_for,
)
from pursuitlab.app.live.state import Phase
from pursuitlab.records.errors import PursuitLabError
from pursuitlab.records.sources import read_recordings
from pursuitlab.records.study import Study
from pursuitlab.records.study.database import FILE_NAME
from pursuitlab.records.study.safekeeping import verify

#: A study at rest, which every release must open.
AT_REST = Path(__file__).parents[2] / "tests" / "format_1" / "study"
RUN = ("run", "quick", "--subject", "S1", "--tracker", "simulated", "--study")
#: Long enough that a fault lands within the trial on a busy machine too.
ROOMY_S = 4.0


@contextmanager
def small_disk(folder):
    disk = folder / "disk"
    disk.mkdir()
    mount = ["mount", "-t", "tmpfs", "-o", "size=128m", "tmpfs", disk]
    if subprocess.run(mount, capture_output=True).returncode:
        raise UnavailableError("mounting is not allowed")
    try:
        yield disk
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)


def fill(disk):
    with (disk / "filling").open("wb", buffering=0) as file, suppress(OSError):
        while True:
            file.write(bytes(2**20))


def full_disk(application, folder):
    """Full in a trial, then cleared: the operator is told, and no sample is lost."""
    with small_disk(folder) as disk:
        application.record(disk / "study", protocol(1, ROOMY_S))
        application.wait_for_trial()
        fill(disk)
        application.wait_until_told("the disk is full")
        wait_for(lambda: application.seen.phase is Phase.SAVING, "the trial did not wait")
        command("backup", disk / "study", "--out", disk / "backup", status=1, says="full")
        expect(len(list(disk.iterdir())) == 2, "a failed backup left files")
        (disk / "filling").unlink()
        application.wait_until_done()
        with sound_study(disk / "study") as study:
            expect_whole(study, 1, application.gaze, ROOMY_S)
            return f"all {len(study.stream(1, 'gaze'))} samples stored"


def full_disk_for_good(_, folder):
    """Full until the application is closed: the trial is rescued, and no other begins."""
    with small_disk(folder) as disk, Application() as application:
        application.record(disk / "study", protocol(2, ROOMY_S))
        application.wait_for_trial()
        fill(disk)
        wait_for(lambda: application.seen.phase is Phase.SAVING, "the trial did not wait")
        named = re.search("written to (.*)", application.quit())
        expect(named, "no rescued file was named")
        [rescued] = read_recordings(named[1])
        steps_s = np.diff(rescued.time_s)
        is_whole = steps_s.sum() > ROOMY_S - 0.05 and np.ptp(steps_s) < 1e-4
        expect(is_whole and rescued.status == "complete", "the rescue is not whole")
        command(*RUN, disk / "study", status=1, says="the disk is full")
        with sound_study(disk / "study") as study:
            expect(outcomes(study) == ["the program stopped"], f"trials: {outcomes(study)}")
        return f"{len(rescued.time_s)} samples rescued"


def read_only_folder(_, folder):
    """Recording is refused. The study can be read, even one that was left by a crash."""
    with small_disk(folder) as disk:
        with Study(shutil.copytree(AT_REST, folder / "open"), writable=True) as study:
            study.exclude(1, "only in the log")
            shutil.copytree(study.path, disk / "crashed")
        shutil.copytree(AT_REST, disk / "closed")
        subprocess.run(["mount", "-o", "remount,bind,ro", disk], check=True)
        for name in ("closed", "new"):
            command(*RUN, disk / name, status=1, says="ead-only")
        command("backup", disk / "closed", "--out", folder / "backup", says="is sound")
        with sound_study(disk / "crashed") as study:
            expect(study.entry(1).excluded, "the last changes before the crash are not seen")
    return "refused in one line; verified and backed up"


def damaged_database(_, folder):
    """Damage is named, no number comes of damaged samples, and the file is left as it is."""
    whole = (AT_REST / FILE_NAME).read_bytes()
    with Study(AT_REST) as study:
        sample = whole.rindex(study.stream(1, "gaze")[200].tobytes()[:28]) + 27
    damages = {
        "cut short": whole[: len(whole) // 2],
        "header overwritten": bytes(100) + whole[100:],
        "one bit of a sample": whole[:sample] + bytes([whole[sample] ^ 1]) + whole[sample + 1 :],
    }
    for name, content in damages.items():
        (folder / name).mkdir()
        (folder / name / FILE_NAME).write_bytes(content)
        command("verify", folder / name, status=1, says="damaged")
        results = command("analyse", folder / name, "--json", status=1, says="damaged")
        expect(all(r["trial"] != "1" for r in json.loads(results or "[]")), f"{name}: a result")
        expect((folder / name / FILE_NAME).read_bytes() == content, f"{name}: it was changed")
    return "; ".join(damages)


def newer_database(_, folder):
    """It is refused untouched, for reading and for recording."""
    file = shutil.copytree(AT_REST, folder / "study") / FILE_NAME
    with closing(sqlite3.connect(file)) as connection:
        connection.execute("PRAGMA user_version = 2")
    before = {path: path.read_bytes() for path in file.parent.iterdir()}
    for words in (RUN, ["verify"]):
        command(*words, file.parent, status=1, says="from a newer PursuitLab")
    expect(before == {p: p.read_bytes() for p in file.parent.iterdir()}, "it was changed")
    return "refused; not a byte changed"


def copied_while_open(application, folder):
    """The recording is unharmed. A copy holds its beginning, or says that it is damaged."""
    original, copies = folder / "study", []
    application.record(original, protocol(2))
    application.wait_for_trial()

    def copy():
        copies.append(shutil.copytree(original, folder / f"copy {len(copies)}"))
        time.sleep(0.1)
        return application.seen.phase is Phase.DONE

    with ThreadPoolExecutor() as meanwhile:
        backup = meanwhile.submit(command, "backup", original, "--out", folder / "backup")
        wait_for(copy, "the session did not end")
        backup.result()
    application.wait_until_done()
    (folder / "alone").mkdir()
    shutil.copy(original / FILE_NAME, folder / "alone")
    with sound_study(original) as study, sound_study(folder / "alone") as alone:
        expect(outcomes(alone) == [None, None], f"a copy of {FILE_NAME} lacks finished trials")
        for trial in (1, 2):
            expect_whole(study, trial, application.gaze, TRIAL_S)
        expect(_is_sound_beginning(folder / "backup", study), "the backup is not sound")
        sound = sum(_is_sound_beginning(each, study) for each in copies)
    return f"{sound} of {len(copies)} copies sound"


def _is_sound_beginning(folder, original):
    with suppress(PursuitLabError), Study(folder, writable=True) as copy:
        if not verify(copy).problems:
            for entry in copy.trials():
                part, whole = (s.stream(entry.id, "gaze").tobytes() for s in (copy, original))
                is_right = part == whole if entry.status == "complete" else whole.startswith(part)
                expect(is_right, f"{folder.name} passes as sound and is wrong")
            return True
    return False


def awkward_path(_, folder):
    """Spaces, accents and signs in the study's path and the subject's code change nothing."""
    place, code = folder / "Étude d'été #1, 100% [Żółć] 日本?", "Zoë 7/b"
    study, subject = place / "my study", ("--subject", code)
    place.mkdir()
    (place / "é.toml").write_text("rest_s = 0.2\n[[trial]]\nstimulus = { duration_s = 4 }\n")
    command("run", place / "é.toml", "--study", study, *subject, "--tracker", "simulated")
    command("report", study, *subject, "--out", place / "rapport é.pdf")
    command("backup", study, "--out", place / "sauvegarde é", says="is sound")
    for kind in ("samples", "bids"):
        command("export", study, "--format", kind, "--out", place / kind)
    sources = [study, place / "sauvegarde é", place / "bids", *place.glob("samples/sub-*.csv")]
    counts = [len(recording.time_s) for path in sources for recording in read_recordings(path)]
    expect(len(counts) == 4 and len(set(counts)) == 1, f"samples read back: {counts}")
    # A path that is misread alike by every command would pass all of the above.
    with sound_study(shutil.copytree(study, folder / "plain")) as moved:
        expect(outcomes(moved) == [None], "the trial is not in the study's own folder")
    return "recorded, reported, backed up, exported and read back"
