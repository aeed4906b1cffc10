"""Functional PCA of one variable, by the method that suits how it was observed."""

from typing import Any

import numpy as np

from eigencurve.data import Curves
from eigencurve.data.checks import check_choice, check_nonnegative, refuse_options
from eigencurve.data.conforming import normalised
from eigencurve.data.covariates import Covariates
from eigencurve.data.intake import as_sample, two_or_more
from eigencurve.dense.variables import Vector
from eigencurve.effects.adjusted import columns_of, fit_adjusted, with_covariates
from eigencurve.fitting.choice import Request, fit_curves, fit_robustly, fit_visits
from eigencurve.fitting.variables import pca
from eigencurve.model import Model, Selection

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

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> ec.fit(heights, age, n_components=2).explained_variance_ratio.round(3)
    array([0.81 , 0.135])
    """
    check_choice(method, "method", METHODS)
    selection = Selection.of(n_components)
    if not isinstance(smooth, bool | np.bool_):
        check_nonnegative(smooth, "smooth")
    smooth, periodic = (bool(x) if isinstance(x, np.bool_) else x for x in (smooth, periodic))
    if method != "pace":
        refuse_options("unless method='pace'", bandwidth=bandwidth)
    sample = two_or_more(as_sample(data, grid, dim))
    if covariates is not None:
        refuse_options("with covariates, whose effects are fitted by least squares", robust=robust)
        grid = None if isinstance(sample, Curves) else grid
        sample, names = with_covariates(normalised(sample) if normalise else sample, covariates)
        options = {"quadrature": quadrature, "weights": weights, "bandwidth": bandwidth}
        return fit_adjusted(
            lambda each: fit(each, grid, n_components, smooth, periodic, method, **options),
            sample,
            Covariates.sorted(columns_of(sample, names)),
        )
    if isinstance(sample, Curves) and sample.variables:
        changed = {"method": method != "auto", "quadrature": quadrature != "auto"}
        Vector().allow(
            smooth=smooth, periodic=periodic, weights=weights, normalise=normalise, **changed
        )
        return pca(sample, n_components, robust=robust)
    if normalise:  # a grid has then been used up by the curves, or it is for the results of visits
        sample, grid = normalised(sample), None if isinstance(sample, Curves) else grid
    request = Request(selection, smooth, periodic, method, quadrature, weights, bandwidth, robust)
    if robust:
        return fit_robustly(sample, grid, request)
    if isinstance(sample, Curves):
        return fit_curves(sample, request)
    return fit_visits(sample, grid, request)
