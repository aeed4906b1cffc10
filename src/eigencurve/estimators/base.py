"""What all the estimators share: scikit-learn's checks of their input."""

import re
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from eigencurve.data import Curves, SparseCurves
from eigencurve.data.arrays import is_frame, is_stored
from eigencurve.data.intake import as_curves, frame_sample, width_of
from eigencurve.data.xarrays import is_xarray
from eigencurve.model import Model
from eigencurve.numerics.blocks import has_mask, unmasked


def with_gaps(values: Any) -> Any:
    """NaN in place of a mask, which scikit-learn's checks would drop."""
    return unmasked(values) if has_mask(values) else values


def _has_generated_names(frame: Any) -> bool:
    """x0, x1, ...; or some of those, after a step that picks columns or puts its name first."""
    names = [re.fullmatch(r"(\w+__)?x(\d+)", str(name)) for name in frame.columns]
    return all(names) and any(name[1] or name[2] == "0" for name in names if name)


class Estimator(BaseEstimator):  # type: ignore[misc]
    grid: Any
    model_: Model
    _takes_gaps = True

    def _checked(self, X: Any, reset: bool, least: int = 1) -> Any:
        """Apply scikit-learn's checks of shape and names. Values are checked by the fit."""
        if reset:
            for name in [name for name in vars(self) if name.endswith("_")]:
                delattr(self, name)
        else:
            check_is_fitted(self)
        if isinstance(X, Curves | SparseCurves):
            return X
        if is_frame(X):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return self._from_frame(X)
        if is_xarray(X):  # its dimensions are matched by name, in any order
            return X
        if is_stored(X):
            return validate_data(self, X, reset=reset, skip_check_array=True)
        return validate_data(
            self,
            with_gaps(X),
            reset=reset,
            allow_nd=True,
            ensure_all_finite=False,
            ensure_min_samples=least,
            ensure_min_features=2 if reset else 1,
        )

    def _from_frame(self, frame: Any) -> Any:
        """Headers give the grid, unless there is a `grid` or scikit-learn made them up."""
        if _has_generated_names(frame):
            return Curves(frame)
        curves = as_curves(frame_sample(frame, width_of(self.grid), "rows"), None, "An estimator")
        if self.grid is None:
            return curves
        ungridded = Curves(curves.values).labelled_as(curves)
        ungridded.headers = curves.headers
        return ungridded

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = self._takes_gaps
        return tags
