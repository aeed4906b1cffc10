"""Multilevel functional PCA (Di, Crainiceanu, Caffo and Punjabi 2009)."""

import copy
from dataclasses import dataclass
from typing import Any, NoReturn, cast

import numpy as np

from eigencurve import families
from eigencurve.data import Curves
from eigencurve.data.arrays import as_column, first_seen
from eigencurve.data.checks import check_count
from eigencurve.data.intake import Sample, as_sample
from eigencurve.effects.adjusted import with_columns, with_covariates
from eigencurve.fitting import fit
from eigencurve.model import Model, Selection
from eigencurve.model.adjustment import Effect
from eigencurve.model.model import refuse_model
from eigencurve.model.summary import percent
from eigencurve.multilevel.level import Level, LevelScorer
from eigencurve.multilevel.split import Split
from eigencurve.numerics import Array

#: A covariance needs these many subjects, and as many curves beyond each subject's first.
_LEAST_FREEDOM = 3
#: On a shorter grid, noise cannot be told from the detail of a curve.
_LEAST_SMOOTHED = 20
#: Less noise than this share of the variance is not worth the sharp detail that smoothing would
#: cost. On a grid of over these many points it costs none, and saves time.
_NOTABLE_NOISE, _FINE_GRID = 0.03, 500
_EXAMPLES = 200


@dataclass(frozen=True, eq=False, repr=False)
class Levels:
    """curve = mean + the subject's deviation + the curve's own deviation + noise.

    Attributes
    ----------
    between, within : Model
        `between.scores` has a row for each subject, and `within.scores` for each curve. Both take
        data with all the curves of each subject, and work out their own part of it.
    between_share : float
        Of the variance without the noise.
    reliability : array of shape grid_shape
        The correlation between two curves of one subject, noise included.
    occasion_means : dict of arrays of shape grid_shape
    effects : dict
        Of each covariate in the mean. Both levels are of what these leave.
    """

    between: Model
    within: Model

    @property
    def _split(self) -> Split:
        return cast(LevelScorer, self.within.scorer.gaussian).split

    @property
    def between_share(self) -> float:
        return self._split.share

    @property
    def reliability(self) -> Array:
        return self.reliability_of_mean(1)

    def reliability_of_mean(self, curves: int) -> Array:
        """For the average of these many curves of a subject, by the Spearman-Brown formula."""
        return self._split.reliability(check_count(curves, "curves"))

    @property
    def occasion_means(self) -> dict[str, Array]:
        return self._split.occasion_means(self.within.space)

    @property
    def effects(self) -> dict[str, Effect]:
        return self._split.total.effects

    def reconstruct(self, data: Any) -> Array:
        """Each curve without its noise and gaps. A subject's other curves help to fill them."""
        split, space = self._split, self.within.space
        found = split.deviations(data, space)
        points = split.curves(found) + split.total.covariates_part(found.sample)
        return split.total.domain.unflatten(space.decode(points))

    @property
    def headline(self) -> str:
        low, middle, high = np.nanquantile(self.reliability, [0, 0.5, 1])
        lines = [
            f"Two levels in {self.within.n_curves:,} curves of {self.between.n_curves:,} subjects: "
            f"{percent(self.between_share)} of the variance is between subjects",
            f"One curve's reliability is {middle:.2f} ({low:.2f} to {high:.2f} along the grid).",
        ]
        if not self.within.converged:
            lines.append("The fit did not converge: treat its figures as approximate.")
        if names := self._split.occasions:
            lines.append(f"Each of the {len(names)} occasions has its own mean.")
        if self.effects:
            lines.append(
                f"Both levels are of what is left after allowing for {', '.join(self.effects)}."
            )
        return "\n".join([*lines, *map(repr, self.effects.values())])

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(f"Two levels have no {name!r}; use the model .between or .within.")

    def __repr__(self) -> str:
        return f"{self.headline}\n\n{self.between}\n\n{self.within}"


def fit_multilevel(
    data: Any,
    grid: Any = None,
    n_components: Any = None,
    *,
    subjects: Any = None,
    occasions: Any = None,
    smooth: bool | float | None = None,
    periodic: bool | float = False,
    weights: Any = None,
    covariates: Any = None,
    family: str = "gaussian",
) -> Levels:
    """The modes of variation between subjects and within them, from several curves of each.

    Subjects can have any number of curves, even one. Curves can have gaps, or be visits.

    Parameters
    ----------
    data, grid, periodic, weights, covariates
        As for `fit`.
    family : "gaussian" or "lognormal"
    n_components : as for `fit`, or a pair for between and within
    subjects : array of shape (n,), or the name of a covariate, optional
        Whose curve each one is, if the data does not say.
    occasions : array of shape (n,), or the name of a covariate, optional
        Gives a mean to each visit or weekday. New data must have it as that covariate, or as
        the covariate "occasion".
    smooth : bool or float, optional
        The default is to take out white noise, if it is over about 3% of the variance.

    Returns
    -------
    Levels
        With the models `between`, whose scores are (subjects, K), and `within`, (n, L).

    Examples
    --------
    >>> import eigencurve as ec
    >>> rng, t, person = np.random.default_rng(0), np.linspace(0, 1, 50), np.arange(600) // 3
    >>> days = rng.normal(size=(200, 1))[person] * t + rng.normal(size=(600, 1)) * (1 - t)
    >>> levels = ec.fit_multilevel(days, t, subjects=person)
    >>> round(levels.between_share, 1), levels.between.scores.shape
    (0.5, (200, 1))
    """
    refuse_model(data, "fit_multilevel")
    counts = n_components if isinstance(n_components, tuple | list) else (n_components,) * 2
    selections = [Selection.of(count) for count in counts]
    if len(selections) != 2 or any(selection.rule == "cv" for selection in selections):
        raise ValueError(
            "n_components must be a count, a share of variance or 'elbow', or a pair of them, "
            f"not {n_components!r}."
        )
    chosen = families.pointwise(family, "A fit of two levels")
    sample = copy.copy(chosen.latent(as_sample(data, grid)))
    sample.roster = sample.roster.with_design(subjects, None)
    _check_repeats(sample)
    occasion = occasions
    if not isinstance(occasions, str | None):
        occasion, column = "occasion", sample.roster.column_of(occasions, "occasions")
        sample = with_columns(sample, {occasion: as_column(column)})
    sample, names = with_covariates(sample, [] if covariates is None else covariates)
    method = "auto"
    if isinstance(sample, Curves):
        smooth, grid = _is_noisy(sample) if smooth is None else smooth, None
        # The grid keeps a subject's own detail, which a few splines would count as noise.
        is_mostly_seen = np.isnan(sample.rows.sample(_EXAMPLES)).mean() < 0.5
        method = "dense" if is_mostly_seen and not sample.variables else "auto"
    selection: Any = Split.selection(sample)
    total = fit(
        sample,
        grid,
        selection,
        smooth or False,
        periodic,
        method,
        weights=weights,
        covariates=names or None,
    )
    split, found = Split.of(total, sample, occasion)
    between, within = (
        Level(level, total.recipe, occasion).model_of(split, found, selection)
        for level, selection in zip(("between", "within"), selections)
    )
    return Levels(chosen.around(between), chosen.around(within))


def _is_noisy(curves: Curves) -> bool:
    """The second differences of white noise have six times its variance."""
    points, last = curves.rows.shape[1], curves.axes[-1]
    if curves.variables or not _LEAST_SMOOTHED <= points <= _FINE_GRID:
        return points > _FINE_GRID and not curves.variables
    values = np.ma.masked_invalid(curves.rows.sample(_EXAMPLES))
    centred = (values - values.mean(axis=0)).reshape(-1, len(last))[:, last.order]
    bends = centred[:, 2:] - 2 * centred[:, 1:-1] + centred[:, :-2]
    if not bends.count():
        return True
    # The median passes over a sharp feature, such as a heel strike.
    return bool(np.ma.median(bends.var(axis=0)) / 6 > _NOTABLE_NOISE * centred.var())


def _check_repeats(sample: Sample) -> None:
    subjects = len(first_seen(sample.roster.owners)[1])
    if subjects == len(sample):
        raise ValueError(
            "No subject has two curves. Say whose each curve is with subjects, or by repeated ids."
        )
    if min(subjects, len(sample) - subjects) < _LEAST_FREEDOM:
        raise ValueError(
            f"Two levels need at least {_LEAST_FREEDOM} subjects and {_LEAST_FREEDOM} repeated "
            f"curves, not {subjects} and {len(sample) - subjects}."
        )
