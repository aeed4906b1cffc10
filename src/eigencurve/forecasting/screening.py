"""Stray readings, such as 9999, which a forecast would otherwise repeat a season later."""

import numpy as np

from eigencurve.data import Curves, labels

#: The usual range leaves out this share of the values at each end.
_TAIL = 0.005
#: A stray value lies these many usual ranges outside it.
_FAR = 3
#: A curve with more of them than this share, and more than one, has really changed.
_MOST_STRAY = 0.1
_EXAMPLES = 1000


def without_gross_errors(curves: Curves) -> tuple[Curves, list[str]]:
    """With gaps in their place, and a note if there were any."""
    if curves.variables or not curves.rows.in_memory:
        return curves, []
    low, high = np.nanquantile(curves.rows.sample(_EXAMPLES), [_TAIL, 1 - _TAIL], method="nearest")
    values, reach = curves.rows.read(), _FAR * (high - low)
    is_far = (values < low - reach) | (values > high + reach)
    is_rare = is_far.sum(axis=1) <= max(_MOST_STRAY * values.shape[1], 1)
    is_stray = is_far & is_rare[:, None] & np.isfinite(values)
    if not (reach and is_stray.any()):
        return curves, []
    where = labels.listed(labels.as_text(curves.ids[is_stray.any(axis=1)]), str)
    note = f"Values far beyond all the others count as missing: {is_stray.sum():,}, in {where}."
    screened = np.where(is_stray, np.nan, values).reshape(curves.values.shape)
    return curves.with_values(screened), [note]
