"""The modes of a whole sample, with their covariance split between two levels."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eigencurve.data import Curves, SparseCurves, labels
from eigencurve.data.arrays import first_seen, is_absent, named_columns
from eigencurve.data.intake import Sample
from eigencurve.data.subjects import Subjects
from eigencurve.model import Model, Selection
from eigencurve.multilevel import anova, posterior
from eigencurve.multilevel.coordinates import Measurements, measure, noise_of
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import Goal
from eigencurve.numerics.threads import blas_threads

#: At most these many modes are split. What the others hold counts as within subjects.
_MAX_MODES = 100
#: Of a fit to visits, only the modes that hold this share: the rest are of its rough part.
_SHARE_OF_VISITS = 0.99
#: A round costs the cube of the modes for each partial curve. This many leave it well under a
#: second, unless there would be too few modes.
_ROUND_COST, _LEAST_MODES = 1e8, 12
#: These many curves tell how many are partial.
_EXAMPLES = 300
#: More are no occasions that subjects share, and each mean would be mostly error.
_MAX_OCCASIONS = 1000


class Deviations(NamedTuple):
    """Coordinates on the modes: a row for each subject; and the others for each curve."""

    sample: Sample
    codes: Array
    subjects: Array
    own: Array
    #: From the overall mean to that of the curve's occasion.
    occasion: Array


@dataclass(frozen=True, eq=False)
class Split:
    """Coordinates are on the modes of `total`, in units of its standard deviation."""

    total: Model
    noise: Array
    between: Array
    within: Array
    #: A row for each occasion, and their average over the training curves.
    means: Array
    mean: Array
    #: The covariate that holds each curve's occasion, and the occasions' names.
    occasion: str | None = None
    occasions: tuple[str, ...] = ()
    converged: bool = True

    @staticmethod
    def selection(sample: Sample) -> Selection:
        """For the fit of all the curves. A weak mode can tell the levels apart when large ones
        cannot, so this goes a little into the noise."""
        share = _SHARE_OF_VISITS if isinstance(sample, SparseCurves) else 1 - 1e-6
        return Selection(Goal(_MAX_MODES, share), spare=2)

    @classmethod
    @blas_threads(1)
    def of(cls, total: Model, sample: Sample, occasion: str | None) -> tuple[Self, Deviations]:
        fitted = total.scorer.as_fitted(total, total.conform(sample))
        total = total.truncate(_affordable_modes(total, fitted))
        noise = noise_of(total, fitted)
        found = measure(total, noise, fitted)
        names = () if occasion is None else tuple(dict.fromkeys(_occasions_of(sample, occasion)))
        if len(names) > min(_MAX_OCCASIONS, len(sample) / 2):
            raise ValueError(
                f"{occasion!r} has {len(names):,} values for {len(sample):,} curves; an occasion "
                "is one that many subjects share, such as a visit or a day of the week."
            )
        places = _places(sample, occasion, names)
        codes = first_seen(sample.roster.owners)[0]
        analysis = anova.analyse(found, codes, places, total.explained_variance_ratio)
        mean = np.bincount(places) @ analysis.means / len(places)
        total = replace(total, roster=Subjects(len(sample)), scores=total.scores[:0])
        split = cls(
            total,
            noise,
            *analysis.covariances,
            analysis.means,
            mean,
            occasion,
            names,
            analysis.converged,
        )
        return split, split._predicted(fitted, found)

    @property
    def basis(self) -> Array:
        return self.total.basis * np.sqrt(self.total.total_variance)

    @property
    def centre(self) -> Array:
        return self.total.centre + self.mean @ self.basis

    @property
    def unsplit(self) -> float:
        """The variance beyond the modes, without the noise."""
        return max(self.total.total_variance - float(self.total.eigenvalues.sum()), 0.0)

    def deviations(self, data: Any) -> Deviations:
        fitted = self.total.scorer.as_fitted(self.total, self.total.conform(data))
        return self._predicted(fitted, measure(self.total, self.noise, fitted))

    def _predicted(self, sample: Sample, found: Measurements) -> Deviations:
        codes = first_seen(sample.roster.owners)[0]
        means = self.means[_places(sample, self.occasion, self.occasions)]
        levels = posterior.Covariances(self.between, self.within)
        subjects, own, *_ = posterior.predict(found, codes, means, levels)
        means -= self.mean
        return Deviations(sample, codes, subjects, own, means)

    def curves(self, found: Deviations, rows: Array | slice = slice(None)) -> Array:
        """The flat prediction of each curve."""
        deviations = found.occasion[rows] + found.subjects[found.codes[rows]] + found.own[rows]
        return self.centre + deviations @ self.basis

    def leftovers(self, found: Deviations, rows: Array | slice) -> Array | float:
        """The part of each curve that lies outside all the modes; for visits, none."""
        if isinstance(found.sample, SparseCurves):
            return 0.0
        values = found.sample.rows.select(self.total.domain.cells).read(rows)
        errors = np.nan_to_num(values - self.curves(found, rows), copy=False)
        return errors - errors @ self.total.dual().T @ self.total.basis


def _affordable_modes(total: Model, sample: Sample) -> int:
    share_partial = 1.0
    if isinstance(sample, Curves):
        examples = sample.rows.select(total.domain.cells).sample(_EXAMPLES)
        share_partial = np.isnan(examples).any(axis=1).mean()
    modes = (_ROUND_COST / max(share_partial * len(sample), 1)) ** (1 / 3)
    return int(np.clip(modes, _LEAST_MODES, _MAX_MODES))


def _occasions_of(sample: Sample, occasion: str) -> list[str]:
    columns = named_columns(sample.meta)
    if occasion not in columns:
        raise ValueError(
            f"The occasions are in the covariate {occasion!r}, but this data has "
            f"{labels.listed(columns) or 'no covariates'}."
        )
    if any(map(is_absent, columns[occasion])):
        raise ValueError(f"{occasion!r} has a missing entry; give each curve its occasion.")
    return list(labels.as_text(columns[occasion]))


def _places(sample: Sample, occasion: str | None, names: tuple[str, ...]) -> Array:
    """Each curve's row of the means."""
    if occasion is None:
        return np.zeros(len(sample), np.intp)
    own, rows = _occasions_of(sample, occasion), {name: row for row, name in enumerate(names)}
    if unknown := [name for name in dict.fromkeys(own) if name not in rows]:
        raise ValueError(f"The model has no mean for the {occasion} {labels.listed(unknown)}.")
    return np.array([rows[name] for name in own])
