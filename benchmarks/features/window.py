"""The real window, driven as far as everything.py needs, and timed until it is at rest."""

import os
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import patch

from application import run_events, window_on

sys.path.append(str(Path(__file__).resolve().parents[2] / "tests"))
import virtual_screen

#: Longer than the window's tick, so that work which follows other work is not missed.
QUIET_S = 0.2
PATIENCE_S = 300


class Driven:
    def __init__(self, window, home):
        self.window, self.workspace, self._home = window, window.workspace, home

    def begin(self, step, study=None):
        """Show a step, on a study or an empty one, before anything is timed."""
        self.window.go_to("Subject")
        self.workspace.open_study(study or self._home)
        self.time_s(lambda: self.window.go_to(step))

    def time_s(self, action, is_done=lambda: True):
        """Return the time until all that an action started has ended, and is painted."""
        lab, start_s = self.workspace.lab, time.perf_counter()
        action()
        busy_s = [time.perf_counter()]

        def is_at_rest():
            is_busy = self.workspace.unfinished or lab.unfinished_jobs or not lab.news.empty()
            if is_busy or not is_done():
                busy_s.append(time.perf_counter())
            return time.perf_counter() > min(busy_s[-1] + QUIET_S, start_s + PATIENCE_S)

        run_events(is_at_rest)
        assert is_done(), self.window.notice.text()
        paint_s = time.perf_counter()
        self.window.repaint()
        return busy_s[-1] - start_s + time.perf_counter() - paint_s

    def dialog(self):
        from PySide6.QtWidgets import QDialog

        return next(each for each in self.window.findChildren(QDialog) if each.isVisible())

    def click(self, text):
        from PySide6.QtWidgets import QAbstractButton

        buttons = self.window.findChildren(QAbstractButton)
        next(b for b in buttons if b.isVisible() and b.text().startswith(text)).click()

    def not_analysing(self):
        return patch.object(self.workspace.lab, "analyse")

    def choosing(self, folder):
        """Answer the system's dialog for a folder."""
        return patch("PySide6.QtWidgets.QFileDialog.getExistingDirectory", lambda *_: str(folder))


@contextmanager
def driven_window(scratch):
    if sys.platform == "linux" and not os.environ.get("DISPLAY"):
        os.environ["DISPLAY"] = virtual_screen.start()
    with window_on(scratch / "empty study") as window:
        window.workspace.lab.awake.set()
        try:
            yield Driven(window, scratch / "empty study")
        finally:
            if "Cohort" in window.pages:
                window.pages["Cohort"].worker.close()
