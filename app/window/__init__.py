"""The operator's window. Only this package imports Qt."""

import os

# PsychoPy installs PyQt6 too, which pyqtgraph would prefer.
os.environ["PYQTGRAPH_QT_LIB"] = "PySide6"
