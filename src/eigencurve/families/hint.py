"""Notes on modes that leave the range of the data, and on the family that would not."""

from dataclasses import replace

import numpy as np

from eigencurve.data import Curves
from eigencurve.data.intake import Sample
from eigencurve.families.values import is_count, largest
from eigencurve.model import Model
from eigencurve.model.reach import FAR_BEYOND
from eigencurve.numerics import Array

#: The kind of data is judged from about these many values.
_LOOKED_AT = 100_000
#: Modes are shown, and bands reach, these many standard deviations from the mean.
_REACH = 2.0
#: Passing a limit by less than this share of the mean's largest value shows in no plot.
_UNSEEN = 0.02
#: Densities have integrals this close to each other.
_SAME_INTEGRAL = 0.02


def with_hint(model: Model, sample: Sample) -> Model:
    if not model.n_components or model.domain.variables:
        return model
    mean = model.flat_mean
    if mean.min() < -_UNSEEN * mean.max() or mean.max() <= 0:
        return model
    reach = _REACH * np.sqrt(model.eigenvalues @ np.square(model.basis) + model.noise_variance)
    lowest, highest, slack = (mean - reach).min(), (mean + reach).max(), _UNSEEN * mean.max()
    is_below, is_above = lowest < -slack, mean.max() <= 1 + slack < highest
    if not (is_below or is_above):
        return model
    kind, family = _kind(model, sample)
    if not (family and (is_below or family == "binomial")):
        return model
    note = (
        f"The data looks like {kind}, but the modes or bands reach "
        f"{lowest if is_below else highest:.3g}. "
        f"A fit with the family {family!r} keeps them possible."
    )
    return replace(model, notes=(*model.notes, note))


def with_caution(model: Model, sample: Sample) -> Model:
    """On a log scale, skewed scores or dropout can carry a mode far beyond anything seen."""
    reach = np.sqrt(model.eigenvalues)[:, None] * np.abs(model.basis)
    peaks = model.space.decode((model.centre + _REACH * reach).max(axis=1))
    if not len(peaks) or peaks.max() <= FAR_BEYOND * (seen := largest(sample)):
        return model
    note = (
        f"At {_REACH:g} standard deviations, mode {peaks.argmax() + 1} reaches {peaks.max():.3g}, "
        f"but the largest value is {seen:.3g}: figures follow it less far."
    )
    return replace(model, notes=(*model.notes, note))


def _kind(model: Model, sample: Sample) -> tuple[str, str | None]:
    """What the values look like, and the family that takes them, if one does."""
    values: Array = sample.values
    if isinstance(sample, Curves):
        values = sample.rows.select(model.domain.cells).sample(_LOOKED_AT // model.domain.size + 2)
    seen = values[~np.isnan(values)]
    if seen.min() < 0:
        return "", None
    if model.domain.is_curve and is_count(seen).all():
        return ("zeros and ones", "binomial") if seen.max() == 1 else ("counts", "poisson")
    if model.domain.is_curve and values.ndim == 2:
        for totals in (values @ model.domain.weights, values.sum(axis=1)):
            if (np.abs(totals - 1) < _SAME_INTEGRAL).all():
                return "densities", "density"
    return ("positive values", "lognormal") if seen.min() > 0 else ("", None)
