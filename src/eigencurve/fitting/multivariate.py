"""Functional PCA of several variables, each on its own domain."""

import copy
from collections.abc import Mapping
from typing import Any, cast

from eigencurve import families
from eigencurve.data import Curves, Domain, SparseCurves
from eigencurve.data.checks import refuse_options
from eigencurve.data.intake import Sample, as_sample, two_or_more
from eigencurve.data.variables import join_variables
from eigencurve.dense.variables import Multivariate
from eigencurve.fitting.curves import fit
from eigencurve.joint.method import ALL_MODES, fit_jointly
from eigencurve.model import Model, Selection
from eigencurve.model.model import refuse_model
from eigencurve.robust import robustly


def fit_multivariate(
    variables: Mapping[str, Any],
    n_components: int | float | str | None = None,
    scale: bool = True,
    *,
    smooth: bool | None = None,
    grid: Any = None,
    dim: str | None = None,
    robust: bool = False,
    family: str | Mapping[str, str] = "gaussian",
) -> Model:
    """One set of scores for several variables of the same subjects.

    `model["rain"]` is one variable's part, with its own grid, mean, components and modes.

    Parameters
    ----------
    variables : mapping from names to arrays, Curves or SparseCurves
        Each has its own grid or times. Those with ids are matched by them. With visits or
        `smooth`, a subject may lack some variables.
    scale : bool
        Give each variable unit total variance, so that units do not matter.
    smooth : bool, optional
        Smooth each variable, and leave out its noise. This is the default if any has visits.
    grid : array, or a mapping from names to arrays, optional
        Where the results of visits are evaluated.
    family : "gaussian" or "lognormal", or a mapping from names to these
        Variables that a mapping leaves out are Gaussian.
    n_components, dim, robust
        As for `fit`.

    Returns
    -------
    Model
        With `scores` of shape (n, K). Each part has `components` of shape (K, *its grid_shape).

    Examples
    --------
    >>> import eigencurve as ec
    >>> markers = {name: ec.datasets.load_pbc(name) for name in ("log_bilirubin", "albumin")}
    >>> ec.fit_multivariate(markers, 2)["albumin"].components.shape
    (2, 101)
    """
    selection = Selection.of(n_components)
    if not isinstance(variables, Mapping) or not variables:
        raise ValueError("fit_multivariate needs a mapping from names to curves.")
    if not isinstance(smooth, bool | None):
        raise ValueError(f"smooth must be True or False for several variables, not {smooth!r}.")
    samples = {name: _sample_of(name, data, dim) for name, data in variables.items()}
    grids = _grids_for(samples, grid)
    chosen = _families_for(samples, family)
    if not (grids or smooth) and set(chosen.values()) == {"gaussian"}:
        return _on_their_grids(cast(dict[str, Curves], samples), selection, scale, robust)
    refuse_options("with visits, smooth or a family, which fit each variable alone", robust=robust)
    is_smoothed = bool(grids) if smooth is None else smooth

    def alone(name: str) -> Model:
        sample = samples[name]
        is_vector = isinstance(sample, Curves) and bool(sample.variables)
        return fit(
            sample, grids.get(name), ALL_MODES, is_smoothed and not is_vector, family=chosen[name]
        )

    return fit_jointly(alone, samples, selection, bool(scale))


def _sample_of(name: str, data: Any, dim: str | None) -> Sample:
    refuse_model(data, "fit_multivariate")
    sample = copy.copy(two_or_more(as_sample(data, None, dim)))
    if sample.value_label == "value":
        sample.value_label = name
    return sample


def _families_for(samples: dict[str, Sample], family: Any) -> dict[str, str]:
    given = family if isinstance(family, Mapping) else dict.fromkeys(samples, family)
    if others := [name for name in given if name not in samples]:
        raise ValueError(f"family is for the variables {list(samples)}, not for {others}.")
    for own in given.values():
        families.pointwise(own, "A fit of several variables")
    return {name: given.get(name, "gaussian") for name in samples}


def _grids_for(samples: dict[str, Sample], grid: Any) -> dict[str, Any]:
    """An entry for each variable that has visits."""
    names = [name for name, sample in samples.items() if isinstance(sample, SparseCurves)]
    if not names:
        refuse_options(
            "without visits; give each variable its own, as ec.Curves(values, grid)",
            grid=grid is not None,
        )
    if not isinstance(grid, Mapping):
        return dict.fromkeys(names, grid)
    if others := [name for name in grid if name not in names]:
        raise ValueError(f"grid is for the variables with visits, {names}, not for {others}.")
    return {name: grid.get(name) for name in names}


def _on_their_grids(
    samples: dict[str, Curves], selection: Selection, scale: bool, robust: bool
) -> Model:
    parts = {}
    for name, curves in samples.items():
        seen = curves.count_gaps(allow_empty=True) < len(curves)  # the others then fill it
        parts[name] = curves.domain() if seen.all() else curves.domain().masked(seen)
    joined = Domain.join(parts)
    method = robustly(Multivariate(bool(scale)), robust)
    return method.fit(join_variables(samples, joined), joined, selection)
