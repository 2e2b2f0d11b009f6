"""Recordings in, results out.

The models take most of a second to import, so they load when first asked for.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from pursuitlab.analysis.settings import MODEL_LABELS, AnalysisSettings, GreyboxConstants

if TYPE_CHECKING:
    from pursuitlab.analysis.trial import TrialAnalysis, analyse, analyse_stepwise, warm_up

__all__ = [
    "MODEL_LABELS",
    "AnalysisSettings",
    "GreyboxConstants",
    "TrialAnalysis",
    "analyse",
    "analyse_stepwise",
    "warm_up",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module("pursuitlab.analysis.trial"), name)
