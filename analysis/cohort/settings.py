"""What is asked of a table of trials, and by which methods."""

from collections.abc import Mapping
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, model_validator

from pursuitlab.records.settings import Settings

MAX_GROUPS = 12

_HINGE = {"classifier": "svm", "loss": "hinge", "kernel_scale": 4, "selector": "chi2"}
#: The classifiers of Borys et al., sections 4.1 and 4.3, with as many predictors as they had.
PRESETS: dict[str, dict[str, Any]] = {
    "borys-knn": {"classifier": "knn", "neighbours": 15, "distance": "cosine"}
    | {"min_predictors": 2, "max_predictors": 2},
    "borys-trees": {"classifier": "trees", "trees": 30, "selector": "chi2"}
    | {"min_predictors": 5, "max_predictors": 5},
    "borys-svm-1": _HINGE | {"box": 3, "min_predictors": 4, "max_predictors": 4},
    "borys-svm-2": _HINGE | {"box": 4, "min_predictors": 5, "max_predictors": 5},
}

_Names = Annotated[tuple[str, ...], BeforeValidator(lambda v: (v,) if isinstance(v, str) else v)]


class Question(Settings):
    """The columns' roles. Their names match in any letter case."""

    target: _Names = Field(min_length=1)
    person: str
    split: Literal["column", "median", "clusters"] = "column"
    #: Without any, every column that is a measure.
    predictors: _Names = ()
    ignore: _Names = ()
    #: Keeps the rows in which each of these columns has that value.
    only: dict[str, str] = Field(default_factory=dict)
    #: The class that sensitivity and precision are about, where there are two.
    positive: str | None = None

    @model_validator(mode="after")
    def _one_target(self) -> "Question":
        if len(self.target) > 1 and self.split != "clusters":
            raise ValueError("only clusters are made from more than one column")
        return self


class Method(Settings):
    """How the groups are compared and told apart. ``preset`` names one of ``PRESETS``."""

    classifier: Literal["svm", "knn", "trees", "none"] = Field("svm", title="Classifier")
    selector: Literal["stepwise", "chi2", "none"] = Field("stepwise", title="Selection")
    tests: Literal["auto", "anova", "ranks", "none"] = Field("auto", title="Group tests")
    correction: Literal["holm", "fdr"] = Field("holm", title="Correction")
    clusters: int | None = Field(None, ge=2, le=MAX_GROUPS, title="Clusters")
    folds: int = Field(5, ge=2, le=20, title="Folds")
    permutations: int = Field(99, ge=0, le=100_000, title="Permutations")
    seed: int = Field(0, ge=0, lt=2**32, title="Seed")
    min_predictors: int = Field(1, ge=1, title="Fewest predictors")
    max_predictors: int = Field(10, ge=1, title="Most predictors")
    entry_p: float = Field(0.05, gt=0, le=1, title="p to enter")
    tolerance: float = Field(0.05, ge=1e-6, lt=1, title="Tolerance")
    neighbours: int = Field(15, ge=1, title="Neighbours")
    distance: Literal["euclidean", "cosine"] = Field("euclidean", title="Distance")
    trees: int = Field(30, ge=1, le=2000, title="Trees")
    kernel: Literal["linear", "gaussian"] = Field("linear", title="SVM kernel")
    loss: Literal["squared_hinge", "hinge"] = Field("squared_hinge", title="Linear loss")
    box: float = Field(1.0, ge=1e-4, le=1000, title="Box constraint")
    kernel_scale: float | None = Field(None, ge=0.1, le=1000, title="Kernel scale")

    @model_validator(mode="before")
    @classmethod
    def _from_preset(cls, values: Mapping[str, Any]) -> dict[str, Any]:
        given = dict(values)
        preset = given.pop("preset", None)
        if preset is not None and preset not in PRESETS:
            raise ValueError(f"there is no preset {preset!r} (there are: {', '.join(PRESETS)})")
        return PRESETS.get(preset, {}) | given

    @model_validator(mode="after")
    def _ordered(self) -> "Method":
        if self.min_predictors > self.max_predictors:
            raise ValueError("min_predictors is more than max_predictors")
        return self
