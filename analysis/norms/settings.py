"""What a user can choose about a norm and about the comparison of groups."""

import math
from typing import Literal, TypeAlias

from pydantic import Field, field_validator

from pursuitlab.analysis.settings import AnalysisSettings, Names
from pursuitlab.records.settings import Settings

DensityName: TypeAlias = Literal["kde", "osa", "normal"]
DENSITY_LABELS = {"kde": "Kernel estimate", "osa": "Hermite series", "normal": "Normal"}
#: Laguerre coefficients can be compared only at one alpha, so none is searched for.
COMMON_ALPHA = 0.6


class NormSettings(Settings):
    """How a norm is built, and so how every trial is tested against it."""

    density: DensityName = Field(default="kde", title="Density")
    thresholds: Literal["calibrated", "published"] = Field(default="calibrated", title="Thresholds")
    instant_level: float = Field(default=0.01, ge=0.001, le=0.25, title="Level for an instant")
    level: float = Field(default=0.05, ge=0.001, le=0.25, title="Level for a trial or a measure")
    bandwidth: float = Field(default=0.5, ge=0.1, le=4, title="Kernel bandwidth (SD)")
    hermite_order: int = Field(default=4, ge=0, le=12, title="Hermite order")
    models: Names = Field(default=(), title="Further models, for their parameters")
    laguerre_alpha: float = Field(default=COMMON_ALPHA, ge=0.01, le=0.99, title="Laguerre alpha")

    @field_validator("models")
    @classmethod
    def _known_models(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return AnalysisSettings(models=names).models[1:]

    @property
    def analysis(self) -> AnalysisSettings:
        """The settings with which the controls and the tested trials are all measured."""
        return AnalysisSettings(
            models=self.models, coupled=False, laguerre_alpha=self.laguerre_alpha
        )

    @property
    def needed(self) -> int:
        """The fewest controls among whom a rank can reach ``level``."""
        return math.ceil(1 / self.level - 1e-9) - 1


class MixtureSettings(Settings):
    """Which Volterra coefficients a mixture is fitted to, and where it starts (Paper V, 3)."""

    kernel: Literal["first", "second"] = Field(default="second", title="Kernel")
    method: Literal["spice", "least_squares"] = Field(default="spice", title="Estimator")
    start: Literal["controls", "random"] = Field(default="controls", title="Start")
    axis: Literal["x", "y"] = Field(default="x", title="Axis")
    laguerre_alpha: float = Field(default=COMMON_ALPHA, ge=0.01, le=0.99, title="Laguerre alpha")
    laguerre_order: int = Field(default=3, ge=1, le=5, title="Laguerre order L")
    seed: int = Field(default=0, ge=0, le=2**32 - 1, title="Seed")

    @property
    def analysis(self) -> AnalysisSettings:
        """The settings with which every trial is refitted."""
        return AnalysisSettings(
            volterra_method=self.method,
            laguerre_alpha=self.laguerre_alpha,
            laguerre_order=self.laguerre_order,
        )
