"""The operator's window: a package for each step, and ``parts`` for what they share."""

import os
import sys

import PySide6  # noqa: F401

# PsychoPy installs PyQt6 too, which pyqtgraph would prefer.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"

# PySide reads the source of every module that is imported after it, for the sake of its optional
# naming styles. Nothing here uses them, and it slows the start and every late import.
if _styles := sys.modules.get("shibokensupport.feature"):
    vars(_styles)["_mod_uses_pyside"] = lambda _module: False
