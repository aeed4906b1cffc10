"""A response as users give it: numbers or labels, some of them blank."""

from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Self

import numpy as np

from eigencurve.data.arrays import as_column, blanks, finite_vector, is_frame
from eigencurve.data.labels import as_text, listed
from eigencurve.data.subjects import Subjects, name_of
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False)
class Outcome:
    """The `cells` that are not blank, and the `rows` of their curves."""

    name: str
    cells: Array
    rows: Array
    #: The order that a categorical column gives its labels.
    categories: Array | None = None

    @classmethod
    def of(cls, subjects: Subjects, response: Any) -> Self:
        if isinstance(response, str):
            raise ValueError(
                f"A model keeps no covariates: pass the column, such as data.meta[{response!r}]."
            )
        table = subjects.values_of(response, "The response")
        column = subjects.column_of(response, "The response")
        if is_frame(table) or (isinstance(table, dict) and table):
            key = next(iter(getattr(table, "columns", table)))
            name, source = str(key), table[key]
        else:
            name, source = name_of(response, "response"), response
        cells = _one_for_each(as_column(column), subjects.count)
        rows = np.flatnonzero(~blanks(cells))
        if not len(rows):
            raise ValueError("The response is blank (NaN) for every curve.")
        if cells.dtype.kind == "f":
            finite_vector(np.where(np.isnan(cells), 0, cells), "The response")
        categories = getattr(getattr(source, "dtype", None), "categories", None)
        return cls(name, _plain(cells[rows]), rows, categories)

    @property
    def title(self) -> str:
        return "The response" + ("" if self.name == "response" else f" {self.name!r}")

    @property
    def labels(self) -> Array:
        """The distinct values: in a category's own order, or else ascending."""
        distinct = np.unique(self.cells)
        if self.categories is None:
            return distinct
        ranks = {label: rank for rank, label in enumerate(self.categories)}
        return distinct[np.argsort([ranks.get(label, 0) for label in distinct], kind="stable")]

    @property
    def is_binary(self) -> bool:
        """Two values that could be codes. Two measurements, such as 0.5 and 2.5, are not."""
        if self.cells.dtype.kind == "f" and (self.cells % 1).any():
            return False
        others = self.cells[self.cells != self.cells[0]]
        return bool(len(others) and (others == others[0]).all())

    def without(self, rows: Array) -> Self:
        kept = ~np.isin(self.rows, rows)
        return replace(self, cells=self.cells[kept], rows=self.rows[kept])

    def with_event(self, event: Any) -> Self:
        """With this of the two labels last."""
        labels = self.labels
        is_event = np.array([str(label) == str(event) or label == event for label in labels])
        if labels.dtype.kind == "f" and _is_number(event):
            is_event = labels == float(event)
        if not is_event.any():
            raise ValueError(f"event must be one of {listed(as_text(labels))}, not {event!r}.")
        return replace(self, categories=labels[np.argsort(is_event, kind="stable")])

    def numbers(self) -> Array:
        if self.cells.dtype.kind in "OUST":
            words = [str(cell) for cell in self.cells if not _is_number(cell)]
            if len(self.labels) == 1:
                raise ValueError(f"{self.title} is constant, so there is nothing to explain.")
            if words and len(self.labels) == 2:
                raise ValueError(f"{self.title} has the labels {listed(words)}, not numbers.")
            if len(words) > len(self.cells) / 2:
                raise ValueError(self.too_many_labels())
            if words:
                raise ValueError(
                    f"{self.title} has {listed(words)} among its numbers; correct that, or leave "
                    "it blank. If these are all labels, use ec.FPCClassifier."
                )
        return finite_vector(self.cells, self.title)

    def indicators(self) -> Array:
        """A column of zeros and ones for each label."""
        return (self.cells[:, None] == self.labels).astype(float)

    def too_many_labels(self) -> str:
        return (
            f"{self.title} has {len(self.labels):,} labels ({listed(as_text(self.labels))}), but a "
            "regression takes numbers or two labels. For more classes, use ec.FPCClassifier."
        )


def _one_for_each(cells: Array, count: int) -> Array:
    cells = cells[:, 0] if cells.shape[1:] == (1,) else cells
    if cells.ndim != 1:
        raise ValueError(f"The response must be one-dimensional, but has shape {cells.shape}.")
    if len(cells) != count:
        raise ValueError(
            f"The response has {len(cells)} values for {count} curves; give one for each."
        )
    return cells


def _plain(cells: Array) -> Array:
    """Blanks make a column of objects out of numbers or booleans; this undoes that."""
    if cells.dtype.kind != "O":
        return cells
    if all(isinstance(cell, Real | np.bool_) for cell in cells):
        return np.array(cells.tolist())
    return np.array([str(cell) for cell in cells], object)


def _is_number(cell: Any) -> bool:
    try:
        float(cell)
    except (TypeError, ValueError):
        return False
    return True
