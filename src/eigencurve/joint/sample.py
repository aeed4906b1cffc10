"""Several variables of the same subjects, each with its own times. A subject may lack some."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from eigencurve.data import Axis, Curves, Domain, SparseCurves, labels
from eigencurve.data.arrays import named_columns
from eigencurve.data.axis import default_axes
from eigencurve.data.intake import Sample
from eigencurve.data.subjects import Subjects
from eigencurve.numerics import Array

#: The row of a subject who lacks a variable.
ABSENT = -1


class Variables(Curves):
    """As curves, these are the variables end to end, with each visit at its nearest point."""

    def __init__(self, samples: Mapping[str, Sample], joined: Domain) -> None:
        self.samples, self.joined = dict(samples), joined
        #: For each variable, each subject's row in its sample.
        self.places: dict[str, Array]
        self.roster, self.places = _matched(samples)
        self.axes, self.has_grid, self.value_label = default_axes((joined.size,)), False, "value"

    def __repr__(self) -> str:
        return f"{', '.join(self.samples)} of {len(self)} subjects"

    def having(self, name: str) -> Array:
        """The positions of the subjects in a variable's sample, in its order."""
        places = self.places.get(name, np.zeros(0, np.intp))
        seen = np.flatnonzero(places != ABSENT)
        return seen[np.argsort(places[seen])]

    @cached_property
    def values(self) -> Array:  # type: ignore[override]
        values = np.full((len(self), self.joined.size), np.nan)
        for name, sample in self.samples.items():
            part = self.joined.parts[name]
            curves = sample.to_curves(part.axes[0]) if isinstance(sample, SparseCurves) else sample
            own = curves.rows.select(part.cells).read()
            values[self.having(name), self.joined.slices()[name]] = own
        return values

    def with_values(self, values: Array, axes: tuple[Axis, ...] | None = None) -> Curves:
        return Curves(values, axes).labelled_as(self)

    def take(self, rows: Array) -> Self:
        taken = copy.copy(self)
        vars(taken).pop("values", None)
        taken.roster, taken.samples, taken.places = self.roster.take(rows), {}, {}
        for name, sample in self.samples.items():
            own = self.places[name][rows]
            if (seen := own != ABSENT).any():
                taken.samples[name] = sample.take(own[seen])
                taken.places[name] = np.where(seen, seen.cumsum() - 1, ABSENT)
        return taken


def _matched(samples: Mapping[str, Sample]) -> tuple[Subjects, dict[str, Array]]:
    """Everyone who has any variable, in order of appearance, and where each is in each sample.

    Curves without ids are in the order of the others. Visits have no order that a user chose.
    """
    every = list(samples.values())
    named = [sample for sample in every if sample.roster.names is not None]
    leader = (named or every)[0]
    same_ids = all(np.array_equal(leader.ids, sample.ids) for sample in named)
    same_count = all(len(sample) == len(leader) for sample in every)
    has_order = len(named) == len(every) or all(isinstance(sample, Curves) for sample in named)
    if same_ids and same_count and has_order:
        roster, places = leader.roster, {name: np.arange(len(leader)) for name in samples}
    else:
        roster, places = _by_id(samples)
    return _with_all_covariates(roster, samples, places), places


def _by_id(samples: Mapping[str, Sample]) -> tuple[Subjects, dict[str, Array]]:
    known: list[str] = []
    ids, owners, positions = [], [], {}
    for name, sample in samples.items():
        if sample.roster.names is None:
            raise ValueError(
                f"The variables are matched by id, but {name!r} has none; give it as "
                "ec.Curves(values, grid, ids)."
            )
        written = labels.as_text(sample.ids)
        if len(set(written)) < len(written):
            raise ValueError(f"The variable {name!r} has several curves for one id; give it one.")
        own, earlier = labels.spelled_alike(written, known)
        index = {key: position for position, key in enumerate(earlier)}
        found = np.array([index.get(key, ABSENT) for key in own], dtype=np.intp)
        new = np.flatnonzero(found == ABSENT)
        found[new] = len(known) + np.arange(len(new))
        known += [written[row] for row in new]
        positions[name] = found
        if len(new):
            ids.append(sample.ids[new])
            owners.append(sample.roster.owners[new])
    places = {name: np.full(len(known), ABSENT) for name in samples}
    for name, found in positions.items():
        places[name][found] = np.arange(len(found))
    roster = next(iter(samples.values())).roster
    if len(known) > roster.count:
        groups = None if roster.groups is None else _end_to_end(owners)
        roster = Subjects(len(known), _end_to_end(ids), roster.label, groups=groups)
    return roster, places


def _end_to_end(parts: list[Array]) -> Array:
    same_kind = len({part.dtype.kind for part in parts}) == 1
    return np.concatenate(parts if same_kind else [part.astype(object) for part in parts])


def _with_all_covariates(
    roster: Subjects, samples: Mapping[str, Sample], places: Mapping[str, Array]
) -> Subjects:
    """Each subject's covariate comes from the first variable that has both."""
    columns: dict[str, Array] = {}
    for name, sample in reversed(list(samples.items())):
        seen = places[name] != ABSENT
        for title, column in named_columns(sample.meta).items():
            own = column[places[name]]
            blank = np.nan if own.dtype.kind in "fiu" else np.array(None)
            columns[title] = own if seen.all() else np.where(seen, own, columns.get(title, blank))
    return replace(roster, covariates=columns or None)
