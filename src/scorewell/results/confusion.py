"""Which classes are taken for which."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from scorewell.aliases import Array, Label

MOST_DENSE = 100
"""The most classes whose matrix is saved whole, for other programs to read as it is."""


@dataclass(frozen=True)
class Cells:
    """Those of a confusion matrix that have any weight, row by row. Classes are their places."""

    actual: list[int]
    predicted: list[int]
    weight: list[int | float]

    @staticmethod
    def of(matrix: Array) -> "Cells":
        actual, predicted = matrix.nonzero()
        return Cells(actual.tolist(), predicted.tolist(), matrix[actual, predicted].tolist())


@dataclass(frozen=True)
class Confusion:
    """`matrix[i][j]` is the weight of the rows of class `labels[i]` predicted as `labels[j]`.

    With two classes the positive one comes second, and the four cells also have their names.
    """

    labels: list[Label]
    cells: Cells
    tn: int | float | None = None
    fp: int | float | None = None
    """False positives: type I errors."""
    fn: int | float | None = None
    """False negatives: type II errors."""
    tp: int | float | None = None
    strays: list[int | float] | None = None
    """For each class, the weight of the rows whose prediction is no class, which no cell holds."""

    @staticmethod
    def of_two(labels: list[Label], matrix: Array) -> "Confusion":
        (tn, fp), (fn, tp) = matrix.tolist()
        return Confusion(labels, Cells.of(matrix), tn=tn, fp=fp, fn=fn, tp=tp)

    @cached_property
    def matrix(self) -> list[list[int | float]]:
        rows: list[list[int | float]] = np.asarray(self).tolist()
        return rows

    @property
    def format(self) -> int:
        """The earliest that can hold it."""
        return 1 if len(self.labels) <= MOST_DENSE else 2

    def as_saved(self, fields: dict[str, Any]) -> dict[str, Any]:
        if self.format > 1:
            return fields
        del fields["cells"]
        return {"labels": self.labels, "matrix": self.matrix} | fields

    def most_confused(self, count: int = 5) -> list[tuple[Label, Label, float, float]]:
        """The commonest mistakes: actual, predicted, weight, and share of the actual class."""
        actual, predicted, weight = self._arrays
        mistakes = np.flatnonzero(actual != predicted)
        commonest = mistakes[np.argsort(-weight[mistakes], kind="stable")[:count]].tolist()
        shares = (weight / self.class_weights[actual])[commonest].tolist()
        return [
            (self.labels[actual[cell]], self.labels[predicted[cell]], weight[cell].item(), share)
            for cell, share in zip(commonest, shares, strict=True)
        ]

    def taken_for(self, place: int) -> list[tuple[int | None, float]]:
        """The places and weights of one class's mistakes, from the commonest. None is no class."""
        actual, predicted, weight = self._arrays
        own = (actual == place) & (predicted != place)
        found = list(zip(predicted[own].tolist(), weight[own].tolist(), strict=True))
        if self.strays and self.strays[place]:
            found.append((None, self.strays[place]))
        return sorted(found, key=lambda mistake: -mistake[1])

    def shares(self, labels: list[Label]) -> list[list[float]]:
        """The cells of some classes, each as a share of its whole row."""
        places = [self.labels.index(label) for label in labels]
        shares: list[list[float]] = self.as_shares(places, self.among(places)).tolist()
        return shares

    def as_shares(self, places: list[int], weights: Array) -> Array:
        """A row of weights for the class at each place, as shares of all its rows."""
        totals = self.class_weights[places, None]
        return np.asarray(weights / np.where(totals, totals, 1))

    @cached_property
    def _arrays(self) -> tuple[Array, Array, Array]:
        cells = self.cells
        return np.array(cells.actual, int), np.array(cells.predicted, int), np.array(cells.weight)

    def among(self, places: list[int]) -> Array:
        """The matrix of the classes at these places."""
        actual, predicted, weight = self._arrays
        moved = np.full(len(self.labels), -1)
        moved[places] = np.arange(len(places))
        inside = (moved[actual] >= 0) & (moved[predicted] >= 0)
        matrix = np.zeros((len(places), len(places)), weight.dtype)
        matrix[moved[actual[inside]], moved[predicted[inside]]] = weight[inside]
        return matrix

    @cached_property
    def class_weights(self) -> Array:
        actual, _, weight = self._arrays
        return np.asarray(
            np.bincount(actual, weight, len(self.labels)) + np.array(self.strays or 0)
        )

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> Array:
        return np.asarray(self.among(list(range(len(self.labels)))), dtype)


def read_saved(saved: dict[str, Any]) -> dict[str, Any]:
    """The fields of a saved one, which in format 1 has the whole matrix in place of its cells."""
    size = len(saved["labels"])
    if "matrix" in saved:
        matrix = np.array(saved["matrix"])
        if matrix.shape != (size, size):
            raise ValueError("the confusion matrix does not match its labels")
        return saved | {"cells": vars(Cells.of(matrix))}
    cells = Cells(**saved["cells"])
    places = np.array([cells.actual, cells.predicted])
    if len(cells.weight) != len(cells.actual) or ((places < 0) | (places >= size)).any():
        raise ValueError("the confusion matrix does not match its labels")
    return saved
