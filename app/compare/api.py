"""What a script needs to compare people: ``from pursuitlab.app.api import norms``."""

from pursuitlab.analysis.norms.building import build_norm
from pursuitlab.analysis.norms.change import reliability, trend
from pursuitlab.analysis.norms.comparison import RefusedError, compare
from pursuitlab.analysis.norms.groups import association, measure_roc
from pursuitlab.analysis.norms.identification import enrol, identify
from pursuitlab.analysis.norms.mixtures import fit_kernels, partition
from pursuitlab.analysis.norms.norm_file import load_norm, save_norm
from pursuitlab.analysis.norms.normality import lilliefors_p_values, quantile_pairs
from pursuitlab.analysis.norms.profile import TooFewError
from pursuitlab.analysis.norms.regions import outlier_level
from pursuitlab.analysis.norms.settings import MixtureSettings, NormSettings
from pursuitlab.analysis.norms.stimuli import by_stimulus
from pursuitlab.app.compare.demonstration import create_demonstration
from pursuitlab.app.compare.norms import build_from, compare_sources
from pursuitlab.app.compare.observing import observe, observe_sources
from pursuitlab.app.compare.selection import Selection

__all__ = [
    "MixtureSettings",
    "NormSettings",
    "RefusedError",
    "Selection",
    "TooFewError",
    "association",
    "build_from",
    "build_norm",
    "by_stimulus",
    "compare",
    "compare_sources",
    "create_demonstration",
    "enrol",
    "fit_kernels",
    "identify",
    "lilliefors_p_values",
    "load_norm",
    "measure_roc",
    "observe",
    "observe_sources",
    "outlier_level",
    "partition",
    "quantile_pairs",
    "reliability",
    "save_norm",
    "trend",
]
