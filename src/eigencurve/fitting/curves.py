"""Functional PCA of one variable, by the method that suits how it was observed."""

from functools import partial
from typing import Any

import numpy as np

from eigencurve import families
from eigencurve.data import Curves
from eigencurve.data.checks import check_choice, check_nonnegative, refuse_options
from eigencurve.data.conforming import normalised
from eigencurve.data.covariates import Covariates
from eigencurve.data.intake import Sample, two_or_more
from eigencurve.dense.variables import Vector
from eigencurve.effects.adjusted import blank_rows, columns_of, fit_adjusted, with_covariates
from eigencurve.families import Family, Plan
from eigencurve.fitting.choice import Request, fit_curves, fit_robustly, fit_visits, placed
from eigencurve.fitting.variables import pca
from eigencurve.model import Model, Selection
from eigencurve.model.model import refuse_model

METHODS = ("auto", "dense", "likelihood", "pace")


def fit(
    data: Any,
    grid: Any = None,
    n_components: int | float | str | None = None,
    smooth: bool | float = False,
    periodic: bool | float = False,
    method: str = "auto",
    *,
    quadrature: str = "auto",
    weights: Any = None,
    bandwidth: Any = None,
    dim: str | None = None,
    normalise: bool = False,
    robust: bool = False,
    covariates: Any = None,
    family: str = "gaussian",
) -> Model:
    """Functional PCA of curves, surfaces or sparse visits.

    Parameters
    ----------
    data : array of shape (n, *grid_shape), data frame, Curves or SparseCurves
        NaN marks a point that was not observed.
    grid : array, or a tuple with one array for each axis, optional
        The default is evenly spaced on [0, 1]. For visits, where results are evaluated.
    n_components : int, share of variance in (0, 1), "elbow" or "cv", optional
        The default is 95%, or for sparse data the rank that the likelihood supports.
        A count above the rank gives the rank.
    smooth : bool or float
        Smooth the components and take the noise out of the eigenvalues. A number sets the penalty.
    periodic : bool or float
        The curves are cycles. A number sets the period.
    method : {"auto", "dense", "likelihood", "pace"}
        "auto" keeps complete, nearly complete or detailed curves on their grid ("dense"), and fits
        others by penalised likelihood. "pace" is the estimator of Yao, Mueller and Wang (2005).
    quadrature : {"auto", "trapezoid"}
    weights : array that broadcasts to grid_shape, optional
        The inner product's own weights, such as areas, in place of the quadrature. Labelled
        weights are matched by name. The latitudes of an xarray get area weights by default.
    bandwidth : number, pair or "cv", optional
        For "pace": of the mean and the covariance. The default is 5% and 10% of the range.
    dim : str, optional
        The dimension of an xarray that counts the samples. The default is the first; or time, if
        the first is a direction in space.
    normalise : bool
        Stretch each curve's own span to 0 to 1, as for strides. New data is then stretched too.
    robust : bool
        Fit the bulk of the sample: leave out unusual curves, up to 40% of them, and replace bad
        cells. Every curve still gets scores. The curves must share a grid, and may have gaps.
    covariates : names of the data's covariates, or a table, optional
        The mean depends on these, with an effect for each in `Model.effects`. The modes are of
        what is left. New data must have them in its `meta`.
    family : {"gaussian", "lognormal", "binomial", "poisson", "density"}
        For values that are positive, 0 or 1, or counts (which may be overdispersed); or for
        densities, given as a table of heights or histograms, or as a mapping from ids to raw
        samples. The mean, modes, reconstructions and bands are then possible values. Components,
        eigenvalues, scores and effects are on the latent scale: logarithms, or log odds.

    Returns
    -------
    Model
        With `components` of shape (K, *grid_shape), `eigenvalues` (K,) and `scores` (n, K).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.fit(heights, age, n_components=2).explained_variance_ratio.round(3)
    array([0.81 , 0.135])
    """
    refuse_model(data, "fit")
    check_choice(method, "method", METHODS)
    selection = Selection.of(n_components)
    if not isinstance(smooth, bool | np.bool_):
        check_nonnegative(smooth, "smooth")
    smooth, periodic = (bool(x) if isinstance(x, np.bool_) else x for x in (smooth, periodic))
    if method != "pace":
        refuse_options("unless method='pace'", bandwidth=bandwidth)
    chosen = families.named(family)
    request = Request(selection, smooth, periodic, method, quadrature, weights, bandwidth, robust)
    sample = two_or_more(chosen.sample(data, grid, dim, normalise))
    if normalise and isinstance(sample, Curves) and sample.variables:
        Vector().allow(normalise=True)
    # Curves have used up the grid; for visits it says where results are wanted.
    plan = plan_for(request, None if isinstance(sample, Curves) else grid)
    sample = normalised(sample) if normalise else sample
    if covariates is None:
        return chosen.advised(chosen.fit(sample, plan), sample)
    refuse_options("with covariates, whose effects are fitted by least squares", robust=robust)
    sample, names = with_covariates(sample, covariates)
    is_blank, blank = blank_rows(sample, names)
    if is_blank.any():
        raise ValueError(f"The mean is unknown for {blank}. Fill them in, or leave them out.")
    design = Covariates.sorted(columns_of(sample, names))
    return chosen.advised(fit_with_effects(chosen, sample, plan, design), sample)


def fit_with_effects(
    family: Family, sample: Sample, plan: Plan, covariates: Covariates, level: float = 0.95
) -> Model:
    return fit_adjusted(partial(family.fit, plan=plan), sample, covariates, level, family.effects)


def plan_for(request: Request, grid: Any) -> Plan:
    gaussian = partial(_fit_gaussian, grid=grid, request=request)
    on_domain = partial(placed, grid=grid, request=request)
    return Plan(request.selection, request._asdict(), gaussian, on_domain)


def _fit_gaussian(sample: Sample, grid: Any, request: Request) -> Model:
    if isinstance(sample, Curves) and sample.variables:
        Vector().allow(
            smooth=request.smooth,
            periodic=request.periodic,
            weights=request.weights,
            method=request.method != "auto",
            quadrature=request.quadrature != "auto",
        )
        return pca(sample, request.selection, robust=request.robust)  # type: ignore[arg-type]
    if request.robust:
        return fit_robustly(sample, grid, request)
    if isinstance(sample, Curves):
        return fit_curves(sample, request)
    return fit_visits(sample, grid, request)
