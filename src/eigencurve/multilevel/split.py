"""The modes of a whole sample, with their covariance split between two levels."""

import copy
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from eigencurve.data import Curves, SparseCurves, labels
from eigencurve.data.arrays import first_seen, is_absent, named_columns
from eigencurve.data.intake import Sample
from eigencurve.model import Model, Selection
from eigencurve.model.space import Space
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
#: If more than this share of the curves is partial, the modes that fill them must be well
#: determined, and each needs these many curves.
_FEW_PARTIAL, _CURVES_FOR_A_MODE = 0.05, 15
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
    #: A number for each training curve, by which a bare array of them is known again.
    fingerprint: Array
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
    def of(cls, total: Model, sample: Sample, occasion: str | None) -> tuple[Self, Deviations]:
        fitted = total.scorer.as_fitted(total, total.conform(sample))
        total = total.truncate(_affordable_modes(total, fitted))
        noise = noise_of(total, fitted)
        return cls.on_modes(replace(total, scores=total.scores[:0]), noise, fitted, occasion)

    @classmethod
    @blas_threads(1)
    def on_modes(
        cls, total: Model, noise: Array, sample: Sample, occasion: str | None
    ) -> tuple[Self, Deviations]:
        """`total` need not have been fitted to this very sample."""
        found, codes = measure(total, noise, sample), first_seen(sample.roster.owners)[0]
        names = () if occasion is None else _occasion_names(sample, occasion, codes)
        places = _places(sample, occasion, names)
        means, covariances, converged = anova.analyse(
            found, codes, places, total.explained_variance_ratio
        )
        mean = np.bincount(places) @ means / len(places)
        split = cls(
            total, noise, *covariances, means, mean, _fingerprint(found), occasion, names, converged
        )
        return split, split._predicted(sample, found)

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

    @property
    def share(self) -> float:
        """Of the variance without the noise, that between subjects."""
        between, within = np.trace(self.between), np.trace(self.within)
        return float(between / (between + within + self.unsplit / self.total.total_variance))

    @property
    def variances(self) -> tuple[Array, Array]:
        """At each cell: between subjects, and within them but without the noise."""
        basis = self.basis
        between, within = (
            np.einsum("kj,kj->j", each @ basis, basis) for each in (self.between, self.within)
        )
        return between, within

    def reliability(self, curves: int = 1) -> Array:
        """For the average of these many curves of a subject, by the Spearman-Brown formula."""
        between, within = self.variances
        return self.total.domain.unflatten(between / (between + (within + self.noise) / curves))

    def occasion_means(self, space: Space) -> dict[str, Array]:
        means = space.decode(self.total.centre + self.means @ self.basis)
        return dict(zip(self.occasions, self.total.domain.unflatten(means)))

    def deviations(self, data: Any, space: Space) -> Deviations:
        """`space` is that of a level's model, which knows the scale that was split."""
        total = self.total
        latent = space.latent(total.scorer.conform(total, data))
        fitted = total.scorer.as_fitted(total, total.conform(latent))
        found = measure(total, self.noise, fitted)
        return self._predicted(self._with_subjects(fitted, found), found)

    def _with_subjects(self, sample: Sample, found: Measurements) -> Sample:
        """Data that does not say whose its curves are must be the training data, or one curve."""
        own, trained = sample.roster, self.total.roster
        by_ids = own.names is not None and trained.groups is None
        if (
            own.groups is not None
            or by_ids
            or len(sample) == 1
            or not own.dependence.is_independent
        ):
            return sample
        prints = _fingerprint(found)
        if prints.shape != self.fingerprint.shape or not np.allclose(prints, self.fingerprint):
            raise ValueError(
                "The data does not say whose each curve is. Pass ec.Curves(values, subjects=...), "
                "with subjects=False if each is of another subject."
            )
        sample = copy.copy(sample)
        sample.roster = trained.with_covariates(sample.meta)
        return sample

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
    if share_partial > _FEW_PARTIAL:
        modes = min(modes, len(sample) / _CURVES_FOR_A_MODE)
    return int(np.clip(modes, _LEAST_MODES, _MAX_MODES))


def _fingerprint(found: Measurements) -> Array:
    numbers = found.coordinates[:, 0].copy()
    numbers[found.partial] = found.pulls[:, 0]
    return numbers


def _occasion_names(sample: Sample, occasion: str, codes: Array) -> tuple[str, ...]:
    places, names = first_seen(np.array(_occasions_of(sample, occasion)))
    if len(names) > min(_MAX_OCCASIONS, len(sample) / 2):
        raise ValueError(
            f"{occasion!r} has {len(names):,} values for {len(sample):,} curves; an occasion "
            "is one that many subjects share, such as a visit or a day of the week."
        )
    if len(names) > 1 and len(np.unique(codes * len(names) + places)) == codes.max() + 1:
        raise ValueError(f"{occasion!r} never changes within a subject, so it is no occasion.")
    return tuple(names.tolist())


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
    places, own = first_seen(np.array(_occasions_of(sample, occasion)))
    wanted, known = labels.spelled_alike(own.tolist(), list(names))
    if unknown := [name for name in wanted if name not in known]:
        raise ValueError(f"The model has no mean for the {occasion} {labels.listed(unknown)}.")
    return np.array([known.index(name) for name in wanted])[places]
