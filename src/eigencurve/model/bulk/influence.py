"""Whether curves and cells outside the bulk have shaped a plain fit."""

import numpy as np

from eigencurve.model.bulk.bulk import Bulk
from eigencurve.model.expansion import Expansion

#: A mode, or the whole variance, is driven by what lies outside the bulk if that holds this share.
_DRIVEN = 0.5
#: Later modes are small, and few readers interpret them.
_LEADING = 4


def influences(model: Expansion, bulk: Bulk) -> list[str]:
    """Compare the variance along each leading mode, and in all, with the bulk's."""
    modes, weights = bulk.modes, model.space.domain.weights
    outside = 1 - (bulk.variances(model.dual()) / model.eigenvalues)[:_LEADING]
    total = (modes.eigenvalues.sum() + modes.variance @ modes.weights) * weights.sum()
    if (outside > _DRIVEN).any():
        mode = int(np.argmax(outside > _DRIVEN))
        share, what = outside[mode], f"mode {mode + 1}'s variance"
    else:
        share, what = 1 - total * (bulk.unit / np.sqrt(model.total_variance)) ** 2, "all variance"
    causes = [
        f"{100 * part:.2g}% of the {noun}"
        for noun, part in (("sample", bulk.curves_left_out), ("cells", bulk.cells_left_out))
        if part
    ]
    if share <= _DRIVEN or not causes:
        return []
    return [
        f"Outliers, {' and '.join(causes)}, hold {min(share, 0.99):.0%} of {what}. "
        "ec.outliers shows them, and robust=True (--robust) fits without them."
    ]
