"""What a user can choose about the analysis. Importing this loads none of the models."""

from typing import Annotated, Literal, TypeAlias, get_args

from pydantic import BeforeValidator, Field, field_validator, model_validator

from pursuitlab.records.settings import Settings
from pursuitlab.records.task import Task

BASELINE = "gain_delay"

MODEL_LABELS = {
    BASELINE: "Gain and delay",
    "arx": "ARX as published",
    "linear": "Linear",
    "wiener": "Wiener",
    "volterra": "Volterra-Laguerre",
    "greybox": "Grey box",
}

MAX_LINEAR_ORDER = 6


def _split(value: object) -> object:
    return value.replace(",", " ").lower().split() if isinstance(value, str) else value


def _blank_as_none(value: object) -> object:
    is_blank = isinstance(value, str) and value.strip().lower() in ("", "none", "auto")
    return None if is_blank else value


def _digits_as_integer(value: object) -> object:
    return int(value) if isinstance(value, str) and value.strip().isdecimal() else value


def _task_as_spelt(value: object) -> object:
    """Take "Anti-saccades" for ``antisaccade`` and "step ramp" for ``step_ramp``."""
    letters = "".join(filter(str.isalpha, str(value).lower())).removesuffix("s") or "auto"
    names = {name.replace("_", ""): name for name in ("auto", *get_args(Task))}
    return names.get(letters, value)


Names: TypeAlias = Annotated[tuple[str, ...], BeforeValidator(_split)]
Signal: TypeAlias = Literal["position", "smooth_velocity"]
_OPTIONAL = BeforeValidator(_blank_as_none)


class GreyboxConstants(Settings):
    """The eye plant of Paper I, under its symbols. Recalled or chosen, and not verified."""

    jg: float = Field(default=6.0e-5, gt=0, title="Globe inertia Jg (gf s²/deg)")
    bg: float = Field(default=0.158, gt=0, title="Globe viscosity Bg (gf s/deg)")
    kg: float = Field(default=0.79, gt=0, title="Globe stiffness Kg (gf/deg)")
    r: float = Field(default=1.24, gt=0, title="Globe radius r (cm)")
    fmax: float = Field(default=100.0, gt=0, title="Largest muscle force Fmax (gf)")
    vmax: float = Field(default=2.164, gt=0, title="Largest muscle speed Vmax (cm/s)")
    lopt: float = Field(default=4.65, gt=0, title="Optimal muscle length lopt (cm)")
    w: float = Field(default=0.5, gt=0, title="Width of the force-length curve w")
    lmp: float = Field(default=4.0, gt=0, title="Muscle and tendon length lmp (cm)")
    lms: float = Field(default=3.7, gt=0, title="Muscle slack length lms (cm)")
    lmc: float = Field(default=4.8, gt=0, title="Length where the muscle turns linear lmc (cm)")
    lts: float = Field(default=0.2, ge=0, title="Tendon slack length lts (cm)")
    kml: float = Field(default=0.126, gt=0, title="Least muscle stiffness kml (gf/deg)")
    kme: float = Field(default=0.0387, gt=0, title="Muscle stiffening kme (1/deg)")
    kpm: float = Field(default=0.9, gt=0, title="Linear muscle stiffness kpm (gf/deg)")
    fmc: float = Field(default=20.0, gt=0, title="Force where the muscle turns linear Fmc (gf)")
    ktl: float = Field(default=1.5, gt=0, title="Least tendon stiffness ktl (gf/deg)")
    kte: float = Field(default=0.0333, gt=0, title="Tendon stiffening kte (1/deg)")
    ks: float = Field(default=2.5, gt=0, title="Linear tendon stiffness ks (gf/deg)")
    ftc: float = Field(default=30.0, gt=0, title="Force where the tendon turns linear Ftc (gf)")
    c: float = Field(default=0.01, gt=0, lt=1, title="Activation threshold c")

    @model_validator(mode="after")
    def _check_lengths(self) -> "GreyboxConstants":
        if self.lmc <= self.lms:
            raise ValueError("lmc must be longer than lms")
        return self


def volterra_terms(laguerre_order: int) -> list[str]:
    """Return the coefficients' names in the order of Paper V's (12)."""
    orders = range(laguerre_order + 1)
    pairs = [f"g2_{first}{second}" for first in orders for second in orders[first:]]
    return ["y0", *(f"g1_{order}" for order in orders), *pairs]


class AnalysisSettings(Settings):
    """The choices behind a result. Where a setting may be ``None``, that means estimate it."""

    #: For recordings that do not name their own. ``auto`` reads it from the target's path.
    task: Annotated[Literal["auto", Task], BeforeValidator(_task_as_spelt)] = Field(
        default="auto", title="Task of imported recordings"
    )
    models: Names = Field(default=tuple(MODEL_LABELS), title="Models")
    signal: Signal = Field(default="position", title="Signal to fit")
    coupled: bool = Field(default=True, title="Also fit horizontal and vertical together")
    linear_order: int = Field(default=3, ge=1, le=MAX_LINEAR_ORDER, title="Linear order")
    linear_mdl: bool = Field(default=False, title="Choose the order by description length")
    linear_delay_samples: Annotated[int | None, _OPTIONAL] = Field(
        default=None, ge=0, le=48, title="Linear delay (samples at 60 Hz)"
    )
    wiener_size: Annotated[Literal[4, 6, 10, 14], BeforeValidator(_digits_as_integer)] = Field(
        default=6, title="Wiener curve parameters"
    )
    wiener_method: Literal["batch", "recursive", "published"] = Field(
        default="batch", title="Wiener method"
    )
    wiener_range_deg: Annotated[float | None, _OPTIONAL] = Field(
        default=None, ge=0.1, le=500, title="Wiener grid half-width (°)"
    )
    laguerre_order: int = Field(default=3, ge=1, le=5, title="Laguerre order L")
    volterra_method: Literal["spice", "spice_refit", "least_squares"] = Field(
        default="spice", title="Volterra method"
    )
    laguerre_alpha: Annotated[float | None, _OPTIONAL] = Field(
        default=None, ge=0.001, le=0.999, title="Laguerre alpha"
    )
    largest_alpha: float = Field(default=0.9, ge=0.1, le=0.999, title="Largest alpha searched")
    volterra_support: Names = Field(default=(), title="Volterra terms to refit by least squares")
    greybox_variant: Literal["dynamic_gain", "static_gain", "first_order", "delayed"] = Field(
        default="dynamic_gain", title="Grey-box variant"
    )
    greybox_substeps: int = Field(default=16, ge=16, le=256, title="Grey-box steps per sample")
    greybox_constants: GreyboxConstants = Field(
        default=GreyboxConstants(), title="Eye plant constants"
    )

    @field_validator("models")
    @classmethod
    def _known_models_with_baseline(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        _check_known(names, list(MODEL_LABELS), "model")
        return tuple(name for name in MODEL_LABELS if name in (BASELINE, *names))

    @model_validator(mode="after")
    def _check_support(self) -> "AnalysisSettings":
        _check_known(self.volterra_support, volterra_terms(self.laguerre_order), "Volterra term")
        return self


def _check_known(names: tuple[str, ...], known: list[str], kind: str) -> None:
    for name in names:
        if name not in known:
            raise ValueError(f"no {kind} is called {name!r} (there are: {', '.join(known)})")
