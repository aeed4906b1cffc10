"""What curves and visits share: their subjects, and how they were read."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import Any, Self

import numpy as np

from eigencurve.data.arrays import is_frame
from eigencurve.data.subjects import Subjects
from eigencurve.numerics import Array


class BaseSample(ABC):
    """A sample can be indexed by subject, also by scikit-learn."""

    roster: Subjects
    value_label: str
    #: How the sample was found in a file or a table.
    origin: str = ""
    #: The options of `ec.read` that find it there again.
    reading: Mapping[str, Any] = {}
    #: What was dropped or guessed on the way here. A model's summary repeats it.
    notes: tuple[str, ...] = ()
    #: Whether a model's effects of covariates have been taken out.
    is_adjusted: bool = False
    #: Whether the values are the logarithms of those that were given.
    is_logged: bool = False
    #: A model's `Adjustment`, if its effects cannot be taken out of the values, as for counts.
    offset: Any = None

    @abstractmethod
    def take(self, rows: Array) -> Self:
        """The subjects at these positions."""

    def __len__(self) -> int:
        return self.roster.count

    @property
    def shape(self) -> tuple[int]:
        return (len(self),)

    @property
    def ids(self) -> Array:
        return self.roster.ids

    @property
    def meta(self) -> Any:
        return self.roster.covariates

    @meta.setter
    def meta(self, table: Any) -> None:
        self.roster = self.roster.with_covariates(table)

    @property
    def groups(self) -> Array:
        """A code for each curve's subject, or stretch of a series: `groups` for scikit-learn."""
        return self.roster.dependence.folds(len(self))

    def labelled_as(self, source: "BaseSample") -> Self:
        """Take over the labels of another form of the same sample."""
        self.roster, self.value_label = source.roster, source.value_label
        self.origin, self.reading, self.notes = source.origin, source.reading, source.notes
        self.is_adjusted, self.offset = source.is_adjusted, source.offset
        self.is_logged = source.is_logged
        return self

    def __getitem__(self, key: Any) -> Self:
        """The subjects that positions, a slice, a mask or text ids pick."""
        if isinstance(key, Mapping) or is_frame(key):
            key = np.asarray(self.roster.column_of(key, "The mask"))
        elif not isinstance(key, tuple | slice):
            picks = np.atleast_1d(key)
            if picks.size and isinstance(picks.flat[0], str):
                return self.take(self.roster.rows_named(picks))
            if picks.dtype == bool:
                key = np.asarray(self.roster.align(key, "The mask"))
        return self.take(np.atleast_1d(np.arange(len(self))[key]))
