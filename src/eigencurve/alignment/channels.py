"""Several channels of the same subjects, checked and put in one order."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from eigencurve.alignment.grids import PURPOSE, longest_step, span_text
from eigencurve.data import Curves, Domain
from eigencurve.data.checks import check_nonnegative
from eigencurve.data.intake import as_curves, two_or_more
from eigencurve.data.labels import listed
from eigencurve.data.variables import join_variables


def matched_channels(data: Mapping[str, Any], grid: Any) -> dict[str, Curves]:
    """With the subjects of the first channel that has ids, in its order."""
    if not data:
        raise ValueError("The mapping has no channels to align.")
    channels = {}
    for name, values in data.items():
        try:
            has_own = isinstance(values, Curves) and values.has_grid
            channels[name] = as_curves(values, None if has_own else grid, PURPOSE)
            channels[name].domain().curve_axis(PURPOSE)
            two_or_more(channels[name]).complete_values(PURPOSE)
        except ValueError as error:
            raise ValueError(f"The channel {name!r}: {error}") from error
    _check_spans(channels)
    domain = Domain.join({name: curves.domain() for name, curves in channels.items()})
    joined = join_variables(channels, domain)
    for name, columns in domain.slices().items():
        own = channels[name] = channels[name].with_values(
            np.ascontiguousarray(joined.values[:, columns])
        )
        own.roster, own.notes = joined.roster, joined.notes
        own.value_label = str(name) if own.value_label == "value" else own.value_label
    return channels


def _check_spans(channels: dict[str, Curves]) -> None:
    """Sensors with different rates end within a step of each other."""
    (first, axis), *others = ((name, curves.axes[0]) for name, curves in channels.items())
    for name, other in others:
        step = max(longest_step(axis), longest_step(other))
        mismatch = np.abs(np.subtract(axis.span, other.span)).max()
        if axis.unit != other.unit or mismatch > 1.001 * step:  # a step, allowing for rounding
            raise ValueError(
                f"Channels share one warp, so they need the same span of time; but {first!r} runs "
                f"from {span_text(axis)}, and {name!r} from {span_text(other)}. Give each its "
                "grid in one unit, or align one and apply that to the other."
            )


def weights_of(weights: Mapping[str, float] | None, names: list[str]) -> dict[str, float]:
    """A channel that is not named has the weight 1."""
    if not isinstance(weights, Mapping | None):
        raise ValueError(f"weights must map the names of channels to numbers, not {weights!r}.")
    given = dict(weights or {})
    if unknown := [name for name in given if name not in names]:
        raise ValueError(f"weights has {listed(unknown)}, but the channels are {listed(names)}.")
    sizes = {
        name: check_nonnegative(given.get(name, 1), f"The weight of {name!r}") for name in names
    }
    if not any(sizes.values()):
        raise ValueError("weights are all zero, so no channel would decide the warps.")
    return sizes
