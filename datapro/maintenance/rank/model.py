"""The fitted models. Their weights are in `weights.json`, written by `benchmarks/fit_ranker.py`."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from numpy.typing import NDArray

Matrix = NDArray[np.float32]

_MAX_SCORE = 30  # log odds are clipped to this, so that exp() of them neither overflows nor gives 0


@dataclass(frozen=True)
class Scorer:
    """A linear model, with one small hidden layer beside it for features that matter only together."""

    names: Sequence[str]
    linear: Matrix
    bias: float
    hidden: Matrix
    hidden_bias: Matrix
    output: Matrix

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Scorer":
        table = np.array(list(body["features"].values()), dtype=np.float32)
        hidden_bias, output = (np.array(body[key], dtype=np.float32) for key in ("hidden_bias", "output"))
        return cls(list(body["features"]), table[:, 0], body["bias"], table[:, 1:], hidden_bias, output)

    def scores(self, rows: Sequence[Mapping[str, float]]) -> list[float]:
        """The log odds of each row against "none of these"."""
        table = as_matrix(rows, self.names)
        # einsum stays on one thread; a threaded BLAS spends more on waking up than on a table this small.
        layer = np.maximum(np.einsum("ij,jk->ik", table, self.hidden) + self.hidden_bias, 0)
        total = (table * self.linear).sum(axis=1) + (layer * self.output).sum(axis=1) + self.bias
        return [float(score) for score in np.clip(total, -_MAX_SCORE, _MAX_SCORE)]


@dataclass(frozen=True)
class Weights:
    pages: Scorer  # ranks the clusters of pages that are one record each
    rows: Scorer  # and those of lists
    confidence: Scorer

    @classmethod
    def from_dict(cls, body: Mapping[str, Any]) -> "Weights":
        return cls(*(Scorer.from_dict(body[part]) for part in ("pages", "rows", "confidence")))


@cache
def fitted_weights() -> Weights:
    return Weights.from_dict(json.loads(files(__package__).joinpath("weights.json").read_text(encoding="utf-8")))


def as_matrix(rows: Sequence[Mapping[str, float]], names: Sequence[str]) -> Matrix:
    return np.array([[row[name] for name in names] for row in rows], dtype=np.float32).reshape(len(rows), len(names))
