"""What every family fits: a response, and nested designs of the covariates and the modes."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from eigencurve.data.arrays import as_column, is_frame, named_columns
from eigencurve.data.covariates import Covariates
from eigencurve.data.dependence import Dependence
from eigencurve.data.subjects import Subjects
from eigencurve.model import Model
from eigencurve.numerics import Array

_FOLDS = 10


@dataclass(frozen=True, eq=False)
class Problem:
    """The design is q @ r: the intercept, the covariates' terms, then the scores.

    Fits use q, whose columns are orthonormal over the whole sample, so that units do not matter.
    """

    q: Array
    r: Array
    #: How many columns come before the scores.
    fixed: int
    #: A number for each curve; or for labels, a column of indicators for each.
    response: Array
    roster: Subjects
    covariates: Covariates
    #: False for a part of the sample, over which q is no longer orthonormal.
    is_whole: bool = True

    @classmethod
    def of(cls, model: Model, response: Array, rows: Array, covariates: Any) -> Self:
        """`response` belongs to the model's curves in `rows`."""
        if not np.ptp(response):
            raise ValueError("The response is constant, so there is nothing to explain.")
        roster, count = model.roster, len(rows)
        table = roster.values_of(covariates, "The table of covariates")
        if count < roster.count:
            table, roster = _rows_of(table, rows, roster.count), roster.take(rows)
        terms = Covariates.of(table)
        fixed = terms.design(table, count)
        most = min(model.n_components, count - fixed.shape[1] - 1)
        if most < 1:
            raise ValueError(
                f"{count} curves are too few to estimate {fixed.shape[1] + 1} coefficients."
            )
        q, r = np.linalg.qr(np.hstack([fixed, model.scores[rows, :most]]))
        is_redundant = np.abs(r.diagonal()) <= 1e-11 * np.linalg.norm(r, axis=0)
        if is_redundant.any():
            raise ValueError(_redundancy(int(is_redundant.argmax()), terms.names))
        return cls(q, r, fixed.shape[1], response, roster, terms)

    @property
    def count(self) -> int:
        return len(self.q)

    @property
    def most(self) -> int:
        """The number of modes in the largest design."""
        return self.q.shape[1] - self.fixed

    @property
    def sizes(self) -> range:
        """The number of columns for each K."""
        return range(self.fixed + 1, self.q.shape[1] + 1)

    @property
    def dependence(self) -> Dependence:
        return self.roster.dependence

    @property
    def orthonormal(self) -> Array:
        return self.q if self.is_whole else np.linalg.qr(self.q)[0]

    def truncate(self, k: int) -> Self:
        if k > self.most:
            raise ValueError(
                f"{self.count} curves support at most {self.most} components here, not {k}."
            )
        size = self.fixed + k
        return replace(self, q=self.q[:, :size], r=self.r[:size, :size])

    def take(self, rows: Array) -> Self:
        """Some of the curves, with no more modes than they can support."""
        most = min(self.most, max(len(rows) - self.fixed - 1, 1))
        part = self.truncate(most)
        response, roster = self.response[rows], self.roster.take(rows)
        return replace(part, q=part.q[rows], response=response, roster=roster, is_whole=False)

    def with_modes_of(self, rows: Array) -> Self:
        """With the scores turned to the principal axes of these curves."""
        fixed, scores = np.hsplit(self.q @ self.r, [self.fixed])
        centred = scores[rows] - scores[rows].mean(axis=0)
        axes = np.linalg.eigh(centred.T @ centred).eigenvectors[:, ::-1]
        q, r = np.linalg.qr(np.hstack([fixed, scores @ axes]))
        return replace(self, q=q, r=r)

    def of_covariates(self) -> list[Self]:
        """For each term of the covariates, its own regression on the scores."""
        if self.fixed == 1:
            return []
        design = self.q @ self.r
        q, r = np.linalg.qr(np.delete(design, slice(1, self.fixed), axis=1))
        plain = replace(self, q=q, r=r, fixed=1, covariates=Covariates({}), is_whole=True)
        return [replace(plain, response=column) for column in design.T[1 : self.fixed]]

    def to_terms(self) -> Array:
        """The matrix from coefficients of q to those of the intercept, modes and covariates."""
        return np.linalg.inv(self.r)[np.r_[0, self.fixed : len(self.r), 1 : self.fixed]]

    def folds(self) -> list[tuple[Array, Array]]:
        """The rows kept and held out by each fold. Subjects and stretches of a series stay whole.

        They are dealt out in the order of their responses, so that each fold has its share of
        each label. Ties go by lots that follow the first score, and not the order of the rows.
        """
        units = self.dependence.folds(self.count)
        response = self.response if self.response.ndim == 1 else self.response.argmax(axis=1)
        first_score = self.q[:, : self.fixed + 1] @ self.r[: self.fixed + 1, self.fixed]
        scores, means = (
            np.bincount(units, x) / np.bincount(units) for x in (first_score, response)
        )
        lots = np.random.default_rng(0).permutation(len(means))[scores.argsort().argsort()]
        folds = (np.argsort(np.lexsort((lots, means))) % _FOLDS)[units]
        return [
            (np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in range(folds.max() + 1)
        ]


def _redundancy(column: int, terms: list[str]) -> str:
    """Why this column of the design adds nothing to those before it."""
    if column <= len(terms):
        term = terms[column - 1]
        return f"The covariate {term!r} is constant or repeats other predictors; remove it."
    mode = column - len(terms)
    advice = "remove the covariate that repeats it, or " * bool(terms)
    return (
        f"Among the curves with a response, the score of mode {mode} is constant or repeats other "
        f"predictors; {advice}use fewer modes."
    )


def _rows_of(table: Any, rows: Array, count: int) -> Any:
    """A curve without a response needs no covariates either."""
    if table is None:
        return None
    named = is_frame(table) or isinstance(table, dict)
    columns = named_columns(table) if named else {"": as_column(table)}
    if wrong := [len(column) for column in columns.values() if len(column) != count]:
        raise ValueError(f"The covariates have {wrong[0]} rows for {count} curves.")
    return {name: column[rows] for name, column in columns.items()} if named else columns[""][rows]
