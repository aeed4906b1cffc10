"""Principal components of amplitude, of phase, or of both."""

from dataclasses import asdict, dataclass, replace
from typing import Any

import numpy as np

from eigencurve.alignment.align import register
from eigencurve.alignment.grids import PURPOSE, knots_of, ordered_values
from eigencurve.alignment.karcher import Channel
from eigencurve.alignment.space import ElasticSpace, linear_domain
from eigencurve.alignment.view import elastic_view
from eigencurve.alignment.warps import variance_split
from eigencurve.data import Domain
from eigencurve.data.checks import check_choice, check_nonnegative, refuse_options
from eigencurve.data.intake import Sample, as_curves, two_or_more
from eigencurve.dense.complete import estimate_complete
from eigencurve.model import Method, Model, Selection, assemble
from eigencurve.model.view import View
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows


@dataclass(frozen=True)
class Elastic(Method):
    """The options are `fit_elastic`'s. A fitted joint model has the `balance` that was used."""

    kind: str = "joint"
    balance: float | None = None
    penalty: float = 0.0
    smooth: bool = True
    max_iter: int = 50
    tol: float = 1e-3

    options = ("kind", "balance", "penalty", "smooth")

    def __post_init__(self) -> None:
        check_choice(self.kind, "kind", ("vertical", "horizontal", "joint"))
        if self.kind != "joint":
            refuse_options("unless kind='joint'", balance=self.balance)
        elif self.balance is not None and not check_nonnegative(self.balance, "balance"):
            raise ValueError("balance must be positive; without phase, use kind='vertical'.")

    @property
    def name(self) -> str:
        return self.kind

    @property
    def title(self) -> str:
        return f"{self.kind.capitalize()} elastic FPCA"

    @property
    def settings(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if value is not None}

    @property
    def view(self) -> View:
        return elastic_view(self.kind)

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        curves, axis = as_curves(sample, None, PURPOSE), domain.curve_axis(PURPOSE)
        axis = replace(axis, holes=())  # a warp runs across them
        values, domain = ordered_values(curves, domain), replace(domain, axes=(axis,))
        channel = Channel(values, knots_of(axis))
        found = register([channel], self.penalty, self.smooth, self.max_iter, self.tol)
        (state,), warps = found.registrations, found.warps
        aligned = state.composed(values, warps)
        size = state.unit if state.unit < np.inf else float(aligned.std()) or 1.0
        linear, recipe = linear_domain(axis, self.kind), self
        space = ElasticSpace(linear, axis, axis.span, state, self.kind, 2 * np.sqrt(size), 1.0)
        if self.kind == "joint":
            space = replace(space, balance=float(self.balance or _balance(space, aligned, warps)))
            recipe = replace(self, balance=space.balance)
        if self.kind == "horizontal":
            if np.ptp(warps, axis=0).max() < 1e-9:
                raise ValueError(
                    "The curves do not differ in timing, so there are no horizontal modes."
                )
            domain = replace(domain, value_label=f"own {axis.label}")
        estimate = estimate_complete(
            Rows(space.points(aligned, warps)), space, selection.among(curves.roster)
        )
        estimate = estimate._replace(converged=found.converged, iterations=found.iterations)
        return assemble(recipe, estimate, curves, domain)


def fit_elastic(
    data: Any,
    grid: Any = None,
    n_components: int | float | str | None = None,
    kind: str = "joint",
    *,
    balance: float | None = None,
    penalty: float = 0.0,
    smooth: bool = True,
    max_iter: int = 50,
    tol: float = 1e-3,
) -> Model:
    """Elastic FPCA: modes of the aligned shapes ("vertical"), the warps ("horizontal"), or both.

    Components, eigenvalues and scores live in a linear space of square-root slopes and shooting
    vectors. `mean`, `modes` and `inverse_transform` give curves, or warps for a horizontal model.

    `balance` is the weight of phase in a joint model. By default phase and amplitude get the
    shares of variance that they have in the curves themselves. The other options are `align`'s.

    `data` is (n, m) complete curves, and `grid` is (m,).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> velocity = ec.basis.derivative(heights[:10], age)
    >>> model = ec.fit_elastic(velocity, age, 2, "horizontal")
    >>> model.scores.shape, model.modes([-1, 1]).shape
    ((10, 2), (2, 2, 31))
    """
    method = Elastic(kind, balance, penalty, smooth, max_iter, tol)
    selection = Selection.of(n_components)
    curves = two_or_more(as_curves(data, grid, PURPOSE))
    return method.fit(curves, curves.domain(), selection)


def _balance(space: ElasticSpace, aligned: Array, warps: Array) -> float:
    """Neither part gets under a tenth of the other's variance, unless it has none at all."""
    variance = space.points(aligned, warps).var(axis=0, ddof=1) * space.domain.weights
    start = space.domain.slices()["phase"].start
    slopes, shots = variance[:start].sum(), variance[start:].sum()
    amplitude, phase = variance_split(aligned, warps, space.registration.knots)
    if min(slopes, amplitude) <= 0 or shots < 1e-6:
        return space.level_unit / 2
    return float(np.sqrt(np.clip(phase / amplitude, 0.1, 10) * slopes / shots))
