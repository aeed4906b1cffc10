"""A sample in one line."""

import re

from eigencurve.data.arrays import named_columns
from eigencurve.data.axis import Axis
from eigencurve.data.curves import Curves
from eigencurve.data.domain import Domain
from eigencurve.data.intake import Sample
from eigencurve.data.sparse import SparseCurves

#: More covariates would not fit on a line or two.
_MAX_NAMED = 8


def describe(sample: Sample, domain: Domain | None = None) -> str:
    """One line on what a sample holds; `domain` is that of a model which it conforms to."""
    if domain is not None and domain.parts:
        sizes = [
            f"{name} on {' x '.join(map(str, part.shape))} points"
            for name, part in domain.parts.items()
        ]
        return f"{len(sample):,} samples of {', '.join(sizes)}."
    has_own_grid = domain and (domain.axes[0].names or domain.axes[0].span != (0, 1))
    if domain and has_own_grid and isinstance(sample, Curves):
        sample = sample.with_values(sample.values, domain.axes)
    if isinstance(sample, SparseCurves):
        axes: tuple[Axis, ...] = (sample.axis(sample.times),)
        size = f"{len(sample):,} subjects with {len(sample.times):,} visits"
    else:
        axes, noun = sample.axes, "variables" if sample.variables else "points"
        size = f"{len(sample):,} samples of {' x '.join(f'{len(axis):,}' for axis in axes)} {noun}"
        size = size.replace("samples", "curves") if noun == "points" and len(axes) == 1 else size
    size = re.sub(r"(?<![\d,])1 (\w+)s\b", r"1 \1", size)
    spans = ", ".join(f"{axis.label} {axis.extent}" for axis in axes)
    if isinstance(sample, Curves) and not sample.has_grid:
        spans = "no grid: evenly on 0 to 1"
    names = list(named_columns(sample.meta))
    shown = ", ".join(names[:_MAX_NAMED]) + ", ..." * (len(names) > _MAX_NAMED)
    covariates = f"covariates {shown}" if names else ""
    parts = [f"{size} ({spans})", sample.origin, sample.roster.dependence.design, covariates]
    return "; ".join(filter(None, parts)) + "."
