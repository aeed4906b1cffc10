"""A model's results as pandas and xarray objects. Those libraries load only when asked for."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from eigencurve.data import Domain
from eigencurve.data.subjects import Subjects
from eigencurve.model.adjustment import Effect
from eigencurve.model.expansion import Expansion
from eigencurve.numerics import Array


class Frames(NamedTuple):
    """Indexed by id, by grid point and by mode."""

    scores: Any
    components: Any
    variance: Any


def _grid_index(domain: Domain) -> Any:
    import pandas as pd

    if domain.parts:
        points = [(name, at) for name, part in domain.parts.items() for at in _grid_index(part)]
        return pd.MultiIndex.from_tuples(points, names=["variable", "point"])
    levels = [pd.Index(axis.coordinates, name=axis.label) for axis in domain.axes]
    index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_product(levels)
    return index if domain.cells is None else index[domain.cells]


def frames(model: Expansion, subjects: Subjects, scores: Array) -> Frames:
    import pandas as pd

    modes = pd.RangeIndex(1, model.n_components + 1, name="mode")
    ids = pd.Index(subjects.ids[: len(scores)], name=subjects.label)
    functions = {"weight": model.space.domain.weights, "mean": model.flat_mean}
    functions |= {f"component_{k}": component for k, component in zip(modes, model.basis)}
    shares = model.explained_variance_ratio
    variance = {
        "eigenvalue": model.eigenvalues,
        "explained_variance_ratio": shares,
        "cumulative": shares.cumsum(),
    }
    return Frames(
        pd.DataFrame(scores, ids, [f"score_{k}" for k in modes]),
        pd.DataFrame(functions, _grid_index(model.space.domain)),
        pd.DataFrame(variance, modes),
    )


def dataset(
    model: Expansion,
    subjects: Subjects,
    scores: Array,
    rebuilt: Array | None,
    effects: Iterable[Effect],
) -> Any:
    """With several variables, each has its own arrays, such as rain_mean."""
    try:
        import xarray
    except ImportError as error:
        raise ImportError("to_xarray needs xarray: pip install xarray.") from error

    modes = {"mode": np.arange(1, model.n_components + 1)}
    ids = {subjects.label: subjects.ids[: len(scores)]}
    result = xarray.Dataset(
        {
            "eigenvalues": xarray.DataArray(model.eigenvalues, modes),
            "explained_variance_ratio": xarray.DataArray(model.explained_variance_ratio, modes),
            "scores": xarray.DataArray(scores, ids | modes),
        }
    )

    def add(name: str, domain: Domain, values: Array, leading: dict[str, Array]) -> None:
        for variable, part, own in domain.split(values):
            coordinates = dict(leading)
            for axis in part.axes:
                taken = axis.label in result.dims and not np.array_equal(
                    result[axis.label], axis.coordinates
                )
                dim = f"{variable or name}_{axis.label}" if taken else axis.label
                coordinates[dim] = axis.coordinates
            result[f"{variable}_{name}" if variable else name] = xarray.DataArray(own, coordinates)

    add("mean", model.domain, model.mean, {})
    add("components", model.space.domain, model.components, modes)
    if rebuilt is not None:
        add("reconstruction", model.domain, rebuilt, ids)
    for effect in effects:
        terms = {f"{effect.name}_term": np.array(effect.terms)}
        for name in ("estimate", "lower", "upper"):
            values = getattr(effect, name).reshape(len(effect.terms), *effect.domain.shape)
            add(f"{effect.name}_{name}", effect.domain, values, terms)
    return result
