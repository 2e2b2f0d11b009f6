import os
import sys

import pytest
import virtual_screen
from stepped_rig import Bench

from pursuitlab.records.study import Study

PATIENCE_MS = 90_000


@pytest.fixture(scope="session", autouse=True)
def _own_home(tmp_path_factory):
    """Keep preferences, logs and the default study out of the tester's home."""
    home = tmp_path_factory.mktemp("home")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("HOME", str(home))
        for kind in ("CONFIG_HOME", "DATA_HOME", "STATE_HOME", "DOCUMENTS_DIR"):
            patch.setenv(f"XDG_{kind}", str(home / kind.lower()))
        for kind in ("LOCAL_APPDATA", "PERSONAL"):
            patch.setenv(f"WIN_PD_OVERRIDE_{kind}", str(home / kind.lower()))
        yield


@pytest.fixture(scope="session")
def display():
    """Two virtual monitors where there is Xvfb; elsewhere Qt draws off screen."""
    if virtual_screen.HAS_XVFB and sys.platform == "linux":
        os.environ |= {"DISPLAY": virtual_screen.start(), "QT_QPA_PLATFORM": "xcb"}
    else:
        os.environ["QT_QPA_PLATFORM"] = "offscreen"
    return os.environ.get("DISPLAY")


@pytest.fixture(scope="session")
def qapp_args(display):
    return ["pursuitlab"]


@pytest.fixture
def study(tmp_path):
    with Study(tmp_path / "study", writable=True) as opened:
        yield opened


@pytest.fixture
def bench(study):
    return Bench(study)


@pytest.fixture(scope="session")
def lab(qapp):
    """The real processes, started once."""
    from pursuitlab.app.lab import Lab
    from pursuitlab.app.window.parts.theme import apply_theme

    apply_theme(qapp)
    running = Lab()
    yield running
    assert running.close() is None


@pytest.fixture
def window(lab, qapp, qtbot, tmp_path):
    """The real window on a new study."""
    from pursuitlab.app.live.setup import Monitor
    from pursuitlab.app.preferences import Preferences
    from pursuitlab.app.window.launch import SIZE
    from pursuitlab.app.window.main_window import MainWindow
    from pursuitlab.app.window.workspace import Workspace

    # Off screen, Qt claims a monitor that is too small for the protocols.
    is_off_screen = qapp.platformName() == "offscreen"
    monitor = Monitor(size_cm=virtual_screen.SIZE_CM) if is_off_screen else None
    workspace = Workspace(lab, Preferences(monitor=monitor))
    workspace.open_study(tmp_path / "window study")
    shown = MainWindow(workspace)
    shown.setGeometry(0, 0, SIZE.width(), SIZE.height())
    with qtbot.waitActive(shown, timeout=PATIENCE_MS):
        shown.show()
        shown.activateWindow()
    yield shown
    lab.command("stop")
    lab.post(lab.pool.cancel)
    qtbot.waitUntil(lambda: not (lab.state and lab.state.is_active), timeout=PATIENCE_MS)
    qtbot.waitUntil(lambda: not lab.unfinished_jobs and lab.news.empty(), timeout=PATIENCE_MS)
    workspace.close()
    shown.close()
    shown.deleteLater()


@pytest.fixture
def until(qtbot):
    """Run Qt's events until a condition is true."""
    return lambda condition: qtbot.waitUntil(lambda: bool(condition()), timeout=PATIENCE_MS)


@pytest.fixture
def command(capsys):
    """Run a command line in this process; return its status, output and errors."""
    from pursuitlab.app.cli.main import main

    def run(*words):
        try:
            status = main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run
