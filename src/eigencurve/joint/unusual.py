"""Subjects whose variables are unusual together, or in any one of them alone.

The distance is that of all their scores under the link, so it finds variables that disagree. The
residual is the largest extremity that a variable's own model finds, and its limit is one.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.joint.link import Evidence as Posteriors
from eigencurve.joint.link import Link
from eigencurve.joint.sample import Variables
from eigencurve.model import Model
from eigencurve.model.bulk.visits import grown_bulk
from eigencurve.model.limits import Measures, Squares, Verdict
from eigencurve.model.scorer import SIGNATURE, Evidence, Explanation
from eigencurve.numerics import Array
from eigencurve.numerics.threads import blas_threads, parallel_map

#: A direction counts if the subject's data show this share of its variance.
_LEAST_SEEN = 0.01


@blas_threads(1)
def distances(link: Link, evidence: Posteriors) -> Measures:
    """s' P^-1 s, which is chi-squared on the directions that the subject's data show."""
    root = np.linalg.cholesky(link.covariance)

    def batch(rows: slice) -> Array:
        gradient, information = link.residuals(evidence.stacked(rows))
        seen, axes = np.linalg.eigh(root.T @ information @ root)
        counts, along = seen > _LEAST_SEEN, ((gradient @ root)[:, None] @ axes)[:, 0]
        squares = np.square(along) / np.maximum(seen, _LEAST_SEEN) * counts
        mark = gradient @ root @ np.sin(1 + np.arange(len(root)))
        return np.array([mark, squares.sum(axis=1), counts.sum(axis=1)])

    marks, squares, used = np.hstack(parallel_map(batch, evidence.batches()))
    distance = Squares(squares[:, None], used[:, None], np.maximum(used, 1)[:, None])
    nothing = np.zeros((len(marks), 1))
    return Measures(marks, distance, Squares(nothing, nothing, nothing + 1), nothing[:, 0])


def bulk_of(measures: Measures, subjects: int, scores: int) -> Measures:
    """The link was fitted to these subjects, and spent about one of them on each score."""
    measures = measures.unflattered(min(scores / subjects, 1))
    return grown_bulk(measures, measures.distance.freedom[:, 0])


@dataclass(frozen=True, eq=False)
class Departures:
    """Half the alarm goes to the distance, and the variables share the other half."""

    models: Mapping[str, Model]
    sample: Variables
    usual: Measures
    measures: Measures
    alarm: float

    @property
    def _own_alarm(self) -> float:
        return self.alarm / 2 / len(self.models)

    @cached_property
    def _prepared(self) -> dict[str, Model]:
        models = {name: self.models[name] for name in self.sample.samples}
        return {
            name: replace(own, scorer=own.scorer.for_outliers(own, self.sample.samples[name]))
            for name, own in models.items()
        }

    @cached_property
    def _alone(self) -> dict[str, Evidence]:
        return {
            name: own.scorer.evidence(own, self.sample.samples[name], self._own_alarm)
            for name, own in self._prepared.items()
        }

    @cached_property
    def _verdict(self) -> Verdict:
        largest = np.zeros(len(self.sample))
        for name, found in self._alone.items():
            np.maximum.at(largest, self.sample.having(name), found.verdict.extremity)
        verdict = self.usual.judge(self.measures, self.alarm / 2)
        return verdict._replace(residual=largest, residual_limit=np.ones(len(largest)))

    def evidence(self, scores: Array) -> Evidence:
        worst = np.empty(len(self.sample), object)
        signature = np.zeros((len(self.sample), SIGNATURE))
        generator = np.random.default_rng(0)
        for name, found in self._alone.items():
            rows = self.sample.having(name)
            is_worst = found.verdict.extremity == self._verdict.residual[rows]
            worst[rows[is_worst]] = [f"{name}, {place}" for place in found.worst[is_worst]]
            # Each variable is turned at random, so that unlike ones do not look alike.
            turn = np.linalg.qr(generator.standard_normal((SIGNATURE, SIGNATURE))).Q
            lengths = np.linalg.norm(found.signature, axis=1) + 1e-300
            turned = found.signature @ turn[: found.signature.shape[1]]
            signature[rows] += turned * (found.verdict.extremity / lengths)[:, None]
        return Evidence(scores, self._verdict, worst, signature)

    def explanation(self) -> Explanation:
        """On the joined grid. A visit counts at its nearest point."""
        domain, verdict = self.sample.joined, self._verdict
        masses, cells = np.zeros((2, len(self.sample), domain.size))
        for name, own in self._prepared.items():
            sample, part = self.sample.samples[name], own.domain
            found = own.scorer.explain(own, sample, self._own_alarm)
            rows, where = self.sample.having(name), domain.slices()[name]
            if isinstance(sample, SparseCurves):
                points = part.compact().axes[0].nearest(sample.times)[0]
                places = rows[sample.subjects], where.start + points
                np.add.at(masses, places, found.contributions)
                np.add.at(cells, places, found.cells)
            else:
                masses[rows, where] = (
                    np.nan_to_num(part.flatten(found.contributions)) * part.weights
                )
                cells[rows, where] = part.flatten(found.cells)
        total = np.square(verdict.distance / verdict.distance_limit) + np.square(verdict.residual)
        masses *= (total / (masses.sum(axis=1) + 1e-300))[:, None]
        return Explanation(masses / domain.weights, cells > 0)
