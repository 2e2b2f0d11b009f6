"""Small neural networks as plain arrays."""

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from pursuitlab.analysis.events.model_file import Arrays
from pursuitlab.records.errors import PursuitLabError

Features: TypeAlias = NDArray[np.float32]


@dataclass(frozen=True, eq=False)
class Network:
    """Perceptrons with rectified hidden layers, whose outputs are averaged.

    Each layer is ``(members, inputs + 1, outputs)``, with the biases in the last row.
    """

    layers: tuple[Features, ...]

    @classmethod
    def from_arrays(cls, arrays: Arrays, name: str) -> "Network":
        """Pick the network of this name from a model file's arrays."""
        count = sum(key.startswith(f"{name}.") for key in arrays)
        return cls(tuple(arrays[f"{name}.{depth}"] for depth in range(max(count, 1))))

    def arrays(self, name: str) -> dict[str, Features]:
        """Return the layers as a model file holds them."""
        return {f"{name}.{depth}": layer for depth, layer in enumerate(self.layers)}

    def scores(self, features: Features) -> Features:
        """Return the ``(rows, classes)`` log-odds. For two classes there is one column."""
        if features.shape[1] + 1 != self.layers[0].shape[1]:
            raise PursuitLabError("The model is from another version of PursuitLab: retrain it.")
        values = features
        for layer in self.layers:
            values = values @ layer[:, :-1]
            values += layer[:, -1:]
            if layer is not self.layers[-1]:
                np.maximum(values, 0, out=values)
        return np.asarray(values.mean(axis=0))

    def chances(self, features: Features) -> Features:
        """Return the ``(rows, classes)`` probabilities, for three classes or more."""
        scores = self.scores(features).T.copy()  # NumPy reduces over long rows much faster.
        odds = np.exp(scores - scores.max(axis=0))
        return np.asarray((odds / odds.sum(axis=0)).T)
