"""Every command and Python block of the manual is run, in its page's order and in one folder.

What would take minutes or need a device is made small here, and nothing else is replaced.
"""

import re
import signal
import socket
import sys
import threading
from functools import partial
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest
import tobii_native
from doc_examples import PAGES, examples, prepare, words_of
from stepped_rig import Bench

from pursuitlab.analysis.events import shape_training, training
from pursuitlab.app import api, event_training
from pursuitlab.app.analysing.jobs import run_job, stored_job
from pursuitlab.app.cli import record
from pursuitlab.app.cli.parser import parse
from pursuitlab.app.compare import demonstration
from pursuitlab.app.live.state import Phase
from pursuitlab.app.window import launch
from pursuitlab.drivers.eye import EyeSettings
from pursuitlab.protocols.protocol import load_protocol
from pursuitlab.records.clock import now_s
from pursuitlab.records.recording import Target

_SOONER = {
    "check": ["--seconds", "1"],
    "emulate": ["--seconds", "0.05"],
    "classify": ["--permutations", "1"],
}


def first_trial_only(name):
    protocol = load_protocol(name)
    first = protocol.trial[0].model_copy(update={"repeats": 1})
    return protocol.model_copy(update={"trial": (first,)})


def run_stepped(attendant, plan):
    """Record with the real session, presenter and driver, on a clock that does not wait."""
    study = attendant.lab.study
    bench = Bench(study, refresh_hz=20)
    bench.begin(plan=plan)
    bench.run_until(Phase.DONE, limit_s=300)
    for trial in bench.saved:
        attendant.hear(list(run_job(stored_job(study, trial)))[-1])


@pytest.fixture
def _small(monkeypatch, qapp):
    monkeypatch.setattr(record, "load_protocol", first_trial_only)
    monkeypatch.setattr(record, "Lab", partial(asleep, record.Lab))
    monkeypatch.setattr(record, "run_unattended", run_stepped)
    few = partial(demonstration.create_demonstration, controls=6, patients=8)
    monkeypatch.setattr(demonstration, "TRIALS_PER_VISIT", 1)
    monkeypatch.setattr(demonstration, "_RATE_HZ", 60.0)
    monkeypatch.setattr(demonstration, "create_demonstration", few)
    monkeypatch.setattr(api, "classify", partial(api.classify, permutations=1))
    monkeypatch.setattr(event_training, "SIMULATED_TRIALS", 0)
    for module in (training, shape_training):
        monkeypatch.setattr(module, "COPIES", 1)
    # The window opens in the tests' own application, and is closed again at once.
    monkeypatch.setattr(launch, "QApplication", Mock(return_value=qapp, exec=qapp.processEvents))
    monkeypatch.setattr(signal, "signal", Mock())


def asleep(lab_type, study=None, **_):
    return lab_type(study, asleep=True)


@pytest.fixture
def own_port():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as opened:
        opened.bind(("127.0.0.1", 0))
        yield opened.getsockname()[1]


@pytest.fixture(scope="module")
def store(tmp_path_factory):
    return tmp_path_factory.mktemp("examples")


@pytest.fixture
def tobii():
    """Tobii's own SDK over the stand-in for its native library, which sends a steady eye."""
    native, over = tobii_native.Tobii(now_s), threading.Event()
    target = Target(np.array([0.0, 20.0]), np.zeros((2, 2)))
    stamps_s, samples = tobii_native.eye_samples(target, EyeSettings(rate_hz=60), now_s(), 0, 0)

    def send():
        for stamp_s, sample in zip(stamps_s, samples, strict=True):
            if not over.wait(stamp_s - now_s()):
                native.send(tobii_native.GAZE, sample)

    (sender := threading.Thread(target=send)).start()
    yield
    over.set()
    sender.join()


def harmless(words, request):
    """Point a command at an emulator or at a socket of the test's own, and let it end soon."""
    tracker = words[words.index("--tracker") + 1] if "--tracker" in words else None
    if tracker == "tobii":
        if not tobii_native.HAS_SDK:
            pytest.skip("tobii-research is absent")
        request.getfixturevalue("tobii")
    elif tracker in ("smarteye", "eog"):
        words = [re.sub("^(port|address)=.*", "emulate=true", word) for word in words]
        words += ["--set", "emulate=true"]
    elif words[:2] == ["emulate", "smarteye"]:
        words += ["--set", f"port={request.getfixturevalue('own_port')}"]
    elif words[:2] == ["emulate", "eog"] and sys.platform == "win32":
        pytest.skip("Windows has no pseudo-terminals")
    return words + _SOONER.get("".join(words[:1]), [])


def is_whole(words):
    try:
        return bool(parse(words))
    except SystemExit as stop:
        return stop.code == 0


@pytest.mark.usefixtures("_small")
@pytest.mark.parametrize("page", [p for p in PAGES if examples(p)], ids=lambda page: page.name)
def test_the_examples_run(page, command, store, request, tmp_path, monkeypatch):
    prepare(page, tmp_path, store)
    monkeypatch.chdir(tmp_path)
    names = {"__name__": "__main__"}
    for kind, example in examples(page):
        if kind == "python":
            exec(compile(example, page.name, "exec"), names)
        elif kind == "toml":
            name = re.match(r"# (\S+\.toml)\n", example)
            assert name, "a TOML example starts with its file's name, for a command to use"
            Path(name[1]).write_text(example, "utf-8")
        elif kind == "inline" and not is_whole(words := words_of(example)):
            # A sentence names a command and some options, which must exist.
            options = [word for word in words if word.startswith("--")]
            status, out, _ = command(*(w for w in words[:2] if w not in options), "--help")
            assert (status, [word for word in options if word not in out]) == (0, []), example
        else:
            status, _, err = command(*harmless(words_of(example), request))
            assert status == 0, f"{example}\n{err}"
