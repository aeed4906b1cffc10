"""One level as an ordinary model: its method, and how it takes in data.

The data of a level is derived from the curves: a curve for each subject, or each curve less its
subject. From there on all goes as for any curves on a grid.
"""

from dataclasses import dataclass, field
from typing import Any, NoReturn, Self

import numpy as np

from eigencurve.data import Curves, Domain
from eigencurve.data.arrays import as_column, first_seen, named_columns
from eigencurve.data.intake import Sample
from eigencurve.data.subjects import Subjects
from eigencurve.model import Estimate, Method, Model, Selection, assemble
from eigencurve.model.bulk.search import find_members
from eigencurve.model.expansion import Expansion
from eigencurve.model.integral import Integral, reference_lengths
from eigencurve.model.reference import Reference, example_count, scattered
from eigencurve.model.summary import percent
from eigencurve.model.view import View
from eigencurve.multilevel.split import Deviations, Split
from eigencurve.multilevel.view import level_view
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows

#: Modes with less than this share of the sample's variance are rounding.
_NEGLIGIBLE = 1e-9


class LevelCurves(Curves):
    """A level's curves. They remember the `source` rows behind each, so as to be fitted again."""

    split: Split
    source: Sample
    members: list[Array]

    def take(self, rows: Array) -> Self:
        taken: Any = super().take(rows)
        taken.members = [self.members[row] for row in rows]
        return taken

    def sources(self) -> Sample:
        """A subject that was taken twice counts as two."""
        rows = np.concatenate(self.members)
        order = np.argsort(rows, kind="stable")
        copies = np.empty_like(rows)
        copies[order] = np.arange(len(rows)) - np.searchsorted(rows[order], rows[order])
        sample = self.source.take(rows)
        codes = first_seen(sample.roster.owners)[0]
        sample.roster = sample.roster.with_design(codes + len(rows) * copies, False)
        return sample


@dataclass(frozen=True)
class Level(Method):
    """The modes `between` subjects or `within` them, from a fit of all the curves by `inner`."""

    level: str
    inner: Method
    occasion: str | None = None

    nested = False

    @property
    def name(self) -> str:
        return self.level

    @property
    def title(self) -> str:
        return f"{self.level.capitalize()}-subject PCA"

    @property
    def settings(self) -> dict[str, Any]:
        return {**self.inner.settings, "occasions": self.occasion}

    @property
    def view(self) -> View:
        return level_view(self.level)

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        """A level's own curves are split anew on the same modes, which span all their variation."""
        if isinstance(sample, LevelCurves):
            modes, noise = sample.split.total, sample.split.noise
            return self.model_of(
                *Split.on_modes(modes, noise, sample.sources(), self.occasion), selection
            )
        total = self.inner.fit(sample, domain, Split.selection(sample))
        return self.model_of(*Split.of(total, sample, self.occasion), selection)

    def model_of(self, split: Split, found: Deviations, selection: Selection) -> Model:
        total, is_between = split.total, self.level == "between"
        eigenvalues, vectors = np.linalg.eigh(split.between if is_between else split.within)
        order = np.flatnonzero(eigenvalues > _NEGLIGIBLE)[::-1]
        eigenvalues, vectors = total.total_variance * eigenvalues[order], vectors[:, order]
        variance = float(eigenvalues.sum()) + (0 if is_between else split.unsplit)
        count = selection.count(eigenvalues, variance)
        basis = vectors.T @ total.basis
        coordinates = found.subjects if is_between else found.own
        scores = coordinates @ vectors[:, :count] * np.sqrt(total.total_variance)

        factor = np.sqrt(eigenvalues)[:, None] * basis
        cells = np.square(factor).sum(axis=0) + (0 if is_between else split.noise)
        rows = scattered(len(coordinates), example_count(total.domain.size))
        examples = Rows(_values(split, found, self.level, rows))
        lengths = reference_lengths(examples, split.centre, total.domain.weights)
        lengths[0] = rows[lengths[0].astype(int)]
        bulk = Reference.later(lambda: find_members(examples.read(), total.space).bulk(count))
        estimate = Estimate(
            total.space,
            split.centre,
            basis[:count].copy(),
            eigenvalues,
            variance,
            LevelScorer(factor, cells, lengths, reference=bulk, split=split, level=self.level),
            scores,
            noise_variance=0.0 if is_between else total.noise_variance,
            converged=split.converged and total.converged,
            stands_out=count > 0 and total.stands_out,
            notes=(f"Of all the curves' variance, {percent(split.share)} is between subjects.",),
        )
        return assemble(self, estimate, _labelled(found, self.level, coordinates))


@dataclass(frozen=True, eq=False)
class LevelScorer(Integral):
    """Scores are best linear predictions, from all the curves of each subject in the data."""

    split: Split = field(kw_only=True)
    level: str = field(kw_only=True)

    predicts_scores = True

    def conform(self, model: Expansion, data: Any) -> Sample:
        if isinstance(data, LevelCurves):
            return data
        found, domain = self.split.deviations(data, model.space), self.split.total.domain
        points = _values(self.split, found, self.level, slice(None))
        values = domain.shown_on(model.domain, model.space.decode(points))
        curves = LevelCurves(values, model.domain.axes).labelled_as(
            _labelled(found, self.level, values)
        )
        curves.split = self.split
        curves.source, curves.members = found.sample, _members(found.codes, self.level)
        return curves

    def remembering(self, model: Expansion, sample: Sample) -> Self:
        return self  # it was made with examples of its level

    def on_any_grid(self, model: Expansion, data: Any) -> NoReturn:
        raise ValueError(
            "A trajectory belongs to neither level alone. Use reconstruct, of this level or of "
            "the two together."
        )


def _values(split: Split, found: Deviations, level: str, rows: Array | slice) -> Array:
    if level == "between":
        return split.centre + found.subjects[rows] @ split.basis
    return split.centre + found.own[rows] @ split.basis + split.leftovers(found, rows)


def _members(codes: Array, level: str) -> list[Array]:
    if level == "within":
        return list(np.arange(len(codes))[:, None])
    return np.split(np.argsort(codes, kind="stable"), np.bincount(codes).cumsum()[:-1])


def _labelled(found: Deviations, level: str, values: Array) -> Sample:
    """A sample with the labels of a level. Subjects keep the covariates that never change."""
    source = found.sample
    if level == "within":
        return source
    first = np.unique(found.codes, return_index=True)[1]
    columns = {name: as_column(column) for name, column in named_columns(source.meta).items()}
    constant = {
        name: column[first]
        for name, column in columns.items()
        if np.array_equal(column.astype(str), column[first][found.codes].astype(str))
    }
    names = source.roster.owners[first]
    label = next(
        (name for name, column in constant.items() if np.array_equal(column, names)),
        source.roster.label,
    )
    subjects = Curves(values).labelled_as(source)
    subjects.roster = Subjects(len(first), names, label, constant or None, serial=False)
    return subjects
