import socket
from contextlib import closing

import numpy as np
import pytest
from driver_bench import Bench

from pursuitlab.app.cli.emulate import follow
from pursuitlab.app.cli.main import main
from pursuitlab.drivers.emulators import EMULATORS
from pursuitlab.drivers.smart_eye.packet import decode
from pursuitlab.drivers.trackers import TRACKERS, tracker_settings
from pursuitlab.protocols.design import PRESETS, design


@pytest.fixture
def receiver():
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as opened:
        opened.bind(("127.0.0.1", 0))
        opened.settimeout(5)
        yield opened


def test_the_command_sends_packets_and_says_how_to_hear_them(receiver, capsys):
    port = receiver.getsockname()[1]
    words = ["--set", f"port={port}", "--set", "object=Big screen", "--seconds", "0.02"]
    assert main(["emulate", "smarteye", *words]) == 0
    assert decode(receiver.recv(4096))["ClosestWorldIntersection"][0].name == "Big screen"
    assert f"smarteye --set port={port} --set 'object=Big screen'" in capsys.readouterr().out


def test_alone_its_eye_follows_the_preset(receiver):
    port, bench, batches = receiver.getsockname()[1], Bench(screen=None), []
    receiver.close()
    kind, stimulus = EMULATORS["smarteye"], design(PRESETS["thesis-slow"])
    emulator = kind(kind.settings_type(port=port, unit="metre"), bench.surroundings)
    settings = tracker_settings("smarteye", emulator.driver_settings)

    def sleep(_):
        batches.append(driver.read())
        bench.sleep(0.05)

    with closing(emulator), closing(TRACKERS["smarteye"](settings, bench.surroundings)) as driver:
        follow(emulator, stimulus, 5, sleep)
    samples = np.concatenate(batches)
    target_deg = stimulus.position_deg(samples["time_s"] - 100.1)
    assert np.ptp(target_deg, axis=0).min() > 4
    assert np.nanmedian(np.hypot(*(samples["left_deg"] - target_deg).T)) < 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["mouse"], "there is no emulator 'mouse'"),
        (["smarteye", "--set", "loss=2"], "loss: Input should be less than or equal to 1"),
        (["smarteye", "--seconds", "nan"], "more than 0"),
        (["smarteye", "--preset", "slow"], "there is no preset 'slow'"),
    ],
)
def test_bad_input_is_named(words, cause, capsys):
    assert main(["emulate", *words]) == 1
    assert cause in capsys.readouterr().err
