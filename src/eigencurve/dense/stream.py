"""Functional PCA of curves that arrive in batches and are then forgotten."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from eigencurve.data import Curves, Domain
from eigencurve.data.subjects import Subjects
from eigencurve.dense.complete import estimate_complete
from eigencurve.dense.methods import Dense
from eigencurve.model import Model, Selection, assemble
from eigencurve.model.space import Space
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows

MAX_POINTS = 5000


@dataclass(frozen=True)
class Streamed(Dense):
    @property
    def settings(self) -> dict[str, Any]:
        return {}


@dataclass(frozen=True, eq=False)
class Stream:
    """The count, the mean less `origin`, and a triangle R with R'R the centred sum of squares.

    Updating R by QR, rather than R'R, keeps small eigenvalues exact.
    """

    domain: Domain
    origin: Array
    count: int
    mean: Array
    triangle: Array

    @classmethod
    def start(cls, domain: Domain, origin: Array) -> Self:
        if domain.size > MAX_POINTS:
            raise ValueError(
                f"partial_fit holds a points-by-points matrix, so it takes at most {MAX_POINTS:,} "
                f"points, not {domain.size:,}; use ec.fit on a memory map or a Zarr array."
            )
        return cls(domain, origin.copy(), 0, np.zeros(domain.size), np.zeros((domain.size,) * 2))

    def add(self, values: Array) -> Self:
        from scipy.linalg.lapack import dtpqrt

        values = values - self.origin
        count, mean = self.count + len(values), values.mean(axis=0)
        between = np.sqrt(self.count * len(values) / count) * (mean - self.mean)
        triangle = dtpqrt(
            0, min(32, len(mean)), self.triangle, np.vstack([values - mean, between])
        )[0]
        mean = self.mean + (mean - self.mean) * len(values) / count
        return replace(self, count=count, mean=mean, triangle=triangle)

    def model(self, selection: Selection) -> Model:
        """The rows of R and -R have mean zero and, once scaled, the stream's covariance."""
        half = self.triangle * np.sqrt((self.domain.size - 0.5) / (self.count - 1))
        estimate = estimate_complete(
            Rows(np.vstack([half, -half])), Space(self.domain), selection, self.count
        )
        estimate = estimate._replace(
            centre=self.origin + self.mean, scores=estimate.basis.T[:0].copy()
        )
        # The curves are gone, so a single one stands in for the sample, and its count is put back.
        model = assemble(Streamed(), estimate, Curves(self.mean[None]))
        return replace(model, roster=Subjects(self.count))
