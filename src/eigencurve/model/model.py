"""The fitted model, and the method that made it and can make it again."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import asdict, dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self, cast

import numpy as np

from eigencurve.data import Domain, SparseCurves
from eigencurve.data.axis import as_axes
from eigencurve.data.checks import check_count, refuse_options
from eigencurve.data.intake import Sample
from eigencurve.data.subjects import Subjects
from eigencurve.model import labelled
from eigencurve.model.adjustment import Adjustment, Effect, lines_of
from eigencurve.model.expansion import Expansion
from eigencurve.model.paths import Paths
from eigencurve.model.scorer import Scorer
from eigencurve.model.selection import Selection
from eigencurve.model.space import Space
from eigencurve.model.summary import Summary
from eigencurve.model.view import View
from eigencurve.numerics import Array


class Refit(NamedTuple):
    """What a bootstrap needs of a fit to a resample."""

    space: Space
    centre: Array
    basis: Array
    eigenvalues: Array
    total_variance: float
    #: Only those of a plain PCA tell its standard errors, so other methods may leave them out.
    scores: Array | None = None


#: From the rows that were drawn to their fit.
Refitter = Callable[[Array], Refit]
UNSEEN_POINTS = "Some points were observed in none of the resampled curves."
_ON_OUTLIERS = (
    "ec.outliers shows them, and robust=True (--robust) fits without them. "
    "If the data is just skewed, take logarithms instead."
)


@dataclass(frozen=True)
class Method(ABC):
    """A way to fit. Its fields are its options, with every choice that must not vary resolved."""

    #: The options, of the fitting functions and of the command line, that apply to it.
    options: ClassVar[tuple[str, ...]] = ()
    #: Whether asking for further modes leaves the first ones as they are.
    nested: ClassVar[bool] = True

    @property
    @abstractmethod
    def name(self) -> str:
        """What `Model.method` shows."""

    @property
    @abstractmethod
    def title(self) -> str:
        """How a summary begins."""

    @abstractmethod
    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> "Model":
        """The model of a sample that lies on the domain."""

    def refitter(self, sample: Sample, domain: Domain, selection: Selection) -> Refitter:
        """Fits to resamples. A method that tunes itself can start from the sample's own fit, and
        keep those of its choices that hardly affect the spread of the draws."""

        def refit(rows: Array) -> Refit:
            model = self.fit(sample.take(rows), domain, selection)
            return Refit(*(getattr(model, name) for name in Refit._fields))

        return refit

    @property
    def settings(self) -> dict[str, Any]:
        """The options, as the fitting function takes them."""
        return asdict(self)

    @property
    def remarks(self) -> tuple[str, ...]:
        """What every summary of this method should say."""
        return ()

    @property
    def view(self) -> View:
        """What the report and the figures should say and show beyond the modes."""
        return View()

    @property
    def is_plain_pca(self) -> bool:
        """Whether the modes of complete data are just the eigenpairs of its sample covariance."""
        return False

    def allow(self, **given: Any) -> None:
        """Refuse each option that was set although it does not apply."""
        others = {name: value for name, value in given.items() if name not in self.options}
        refuse_options(f"to {self.title}", **others)


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Model(Expansion):
    """The mean and the modes of variation of a sample.

    Attributes
    ----------
    grid, weights, ids
        Where functions are evaluated, their inner product, and the names of the curves.
    mean : array of shape grid_shape
    components : array of shape (K, *grid_shape), orthonormal under `weights`
    eigenvalues, explained_variance_ratio : arrays of shape (K,)
    total_variance : float, over all components, kept or not
    noise_variance : float, or 0 if the method does not separate noise from signal
    scores : array of shape (n, K)
    method, settings : the name of the method, and the options that it ran with

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, n_components=3)
    >>> model.components.shape, model.modes([-2, 2]).shape
    ((3, 31), (3, 2, 31))
    >>> model.inverse_transform(model.transform(heights[:5])).shape
    (5, 31)
    >>> model.truncate(2).at([2, 10, 18]).components.shape
    (2, 3)
    >>> model.trajectories(ec.SparseCurves(["Ann", "Ann"], [2, 6], [87, 116])).upper.shape
    (1, 31)
    """

    recipe: Method
    scorer: Scorer
    converged: bool = True
    #: How many rounds the fit took, if it reports them.
    iterations: int = 0
    notes: tuple[str, ...] = ()
    #: Set if the mean depends on covariates. The modes are those of what they leave.
    adjustment: Adjustment | None = None

    @property
    def method(self) -> str:
        return self.recipe.name

    @property
    def settings(self) -> dict[str, Any]:
        return self.recipe.settings

    @property
    def left_out(self) -> Array:
        """The ids of the training curves that a robust fit gave no say in the modes."""
        return self.ids[self.scorer.left_out_rows]

    @property
    def effects(self) -> dict[str, Effect]:
        """The effect of each covariate in the mean."""
        return {} if self.adjustment is None else self.adjustment.effects

    @property
    def summary(self) -> Summary:
        notes = (*self.recipe.remarks, *self.domain.remarks, *self.notes)
        if self.effects:
            left = f"The modes are of what is left after allowing for {', '.join(self.effects)}."
            notes = (left, *lines_of(self.effects.values()), *notes)
        elif "robust" in self.recipe.options:
            notes += tuple(f"{line} {_ON_OUTLIERS}" for line in self.scorer.influences(self))
        return Summary.of(self, self.recipe.title, self.converged, notes, self.scorer.left_out_rows)

    def conform(self, data: Any) -> Sample:
        """Data checked against the model's grid, as curves on it or as visits."""
        return self._adjusted(self.scorer.conform(self, data))

    def visits(self, data: Any) -> SparseCurves:
        """Data checked against the model's domain, as visits."""
        return cast(SparseCurves, self._adjusted(self.scorer.visits(self, data)))

    def _adjusted(self, sample: Sample) -> Sample:
        return self.scorer.adjusted(self, self.adjustment, sample) if self.adjustment else sample

    def transform(self, data: Any) -> Array:
        """The (n, K) scores of curves, which may have gaps, or of visits."""
        return self.scorer.scores(self, self.conform(data))

    def reconstruct(self, data: Any) -> Array:
        """The (n, *grid_shape) curves as the kept components describe them."""
        sample = self.scorer.conform(self, data)
        points = self.centre + self.transform(sample) @ self.basis
        return self._show(points if sample.is_adjusted else points + self.covariates_part(sample))

    def covariates_part(self, sample: Sample) -> Array | float:
        """What each curve's covariates add to the mean, as flat points of `space`."""
        if self.adjustment is None:
            return 0.0
        domain = self.space.domain
        return self.adjustment.terms(sample) @ domain.flatten(self.adjustment.on(domain))

    def trajectories(
        self,
        data: Any,
        grid: Any = None,
        level: float | None = 0.95,
        simultaneous: bool = False,
        *,
        noise: bool | None = None,
        derivative: int = 0,
    ) -> Any:
        """Each subject's curve given its visits, with a pointwise or simultaneous band.

        The prediction uses all the variation that the fit found, also beyond the kept components.
        `level=None` skips the bands, which are then NaN.

        With `noise`, the band is for a measurement; without, for the curve beneath. By default a
        table's blanks are measurements, unless the model was fitted with `smooth`. So are the
        points of a model that does not separate noise.

        `derivative` is 1 for each subject's rate of change, and 2 for its acceleration.

        The result has `fitted`, `lower` and `upper`, of shape (n, points). A model of several
        variables with visits gives a dict of them, each predicted from all the variables.
        """
        if self.domain.parts and self.scorer.predicts_scores:
            options: dict[str, Any] = {"noise": noise, "derivative": derivative}
            sample = self.conform(data)
            return {
                name: self[name].trajectories(sample, grid, level, simultaneous, **options)
                for name, part in self.domain.parts.items()
                if part.is_curve
            }
        return self._paths(data, noise, derivative).on(grid, level, simultaneous)

    def predict(
        self,
        data: Any,
        ids: Any = None,
        times: Any = None,
        level: float | None = 0.95,
        *,
        noise: bool | None = None,
        derivative: int = 0,
    ) -> Any:
        """As `trajectories`, but for each subject at times of its own; by default, its visits'.

        `ids` and `times` have an entry for each prediction. So has the result, a frame with `id`,
        `time`, `fitted`, `lower` and `upper`.

        Examples
        --------
        >>> import eigencurve as ec
        >>> visits = ec.datasets.load_pbc()
        >>> ec.fit(visits).predict(visits, [2, 2, 7], [9.5, 10.0, 7.0]).shape
        (3, 5)
        """
        return self._paths(data, noise, derivative).at(ids, times, level)

    def _paths(self, data: Any, noise: bool | None, derivative: int) -> Paths:
        if not self.space.is_pointwise:
            raise ValueError(
                "Trajectories need a linear model of each point, on some scale; elastic models "
                "and densities describe whole curves. Use reconstruct."
            )
        if self.domain.parts:
            raise ValueError("A trajectory needs curves of one variable: use model[name].")
        axis, sample = self.domain.curve_axis("A trajectory"), self.scorer.on_any_grid(self, data)
        adjustment = None if sample.is_adjusted else self.adjustment
        paths = Paths(self.scorer.predictor(self), self.visits(sample), axis, adjustment)
        if check_count(derivative, "derivative", 0):
            refuse_options("past the second", derivative=derivative > 2)
            refuse_options("to a derivative, which is never measured", noise=noise)
            return paths.differentiated(derivative)
        default = self.scorer.measures_by_default(sample)
        return paths.of_measurements(default if noise is None else noise)

    def discounted(self, data: Any) -> Any:
        """A frame of the visits that count as gross errors: their `id`, `time` and `value`."""
        import pandas as pd

        visits = self.scorer.visits(self, data)
        gross = self.scorer.discounted(self.visits(visits))
        ids, times = (
            visits.ids[visits.subjects[gross]],
            visits.axis(visits.times[gross]).coordinates,
        )
        return pd.DataFrame({"id": ids, "time": times, "value": visits.values[gross]})

    def truncate(self, k: Any) -> Self:
        """The same model with fewer components: a count, a share of variance or "elbow"."""
        selection = Selection.of(k)
        if selection.rule == "cv":
            raise ValueError("Cross-validation needs the data: pass n_components='cv' to the fit.")
        count = selection.count(self.eigenvalues, self.total_variance)
        spread = self.score_covariance
        return replace(
            self,
            basis=self.basis[:count],
            eigenvalues=self.eigenvalues[:count],
            scores=self.scores[:, :count],
            next_eigenvalue=float(np.append(self.eigenvalues, self.next_eigenvalue)[count]),
            score_covariance=None if spread is None else spread[:count, :count],
            dual_basis=None if self.dual_basis is None else self.dual_basis[:count],
        )

    def at(self, new_grid: Any) -> Self:
        """The same modes, interpolated to a new grid. Eigenvalues and scores do not change."""
        domain = self.domain.at(as_axes(new_grid))
        space, move = self.space.moved(self.domain, domain)
        centre, basis, scorer = move(self.centre), move(self.basis), self.scorer.moved(move)
        dual = None if self.dual_basis is None else move(self.dual_basis)
        return replace(
            self,
            domain=domain,
            space=space,
            scorer=scorer,
            centre=centre,
            basis=basis,
            dual_basis=dual,
        )

    def __getitem__(self, variable: str) -> Self:
        """One variable's part of a model of several: its own grid, mean, components and modes."""
        if variable not in self.domain.parts:
            raise KeyError(f"No variable {variable!r}; this model has {list(self.domain.parts)}.")
        domain, where = self.domain.parts[variable], self.domain.slices()[variable]
        return replace(
            self,
            domain=domain,
            space=self.space.part(domain, where),
            scorer=self.scorer.part(where),
            centre=self.centre[where],
            basis=self.basis[:, where],
            dual_basis=None,
        )

    def to_pandas(self, data: Any = None) -> labelled.Frames:
        """`scores`, `components` (with the mean) and `variance`, as labelled data frames.

        The scores are those of `data`, or else of the training curves.
        """
        return labelled.frames(self, *self._scored(data))

    def to_xarray(self, data: Any = None) -> Any:
        """A Dataset of the mean, components, eigenvalues and scores, on the data's own dimensions.

        With `data`, it has that data's scores and its `reconstruction`. A covariate's effect is
        under its name, as in `year_estimate`, `year_lower` and `year_upper`.
        """
        rebuilt = None if data is None else self.reconstruct(data)
        return labelled.dataset(self, *self._scored(data), rebuilt, self.effects.values())

    def _scored(self, data: Any) -> tuple[Subjects, Array]:
        if data is None:
            return self.roster, self.scores
        sample = self.conform(data)
        return sample.roster, self.scorer.scores(self, sample)

    def __repr__(self) -> str:
        return self.summary.as_text()

    def _repr_html_(self) -> str:
        return self.summary.as_html()


def refuse_model(data: Any, function: str) -> None:
    """Other functions take a model first, so it is easily passed to one that fits its own."""
    if isinstance(data, Model):
        raise ValueError(f"{function} takes the data itself, not a fitted model, and fits its own.")
