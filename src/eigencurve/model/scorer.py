"""What a model needs in order to take in new data."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import numpy as np

from eigencurve.data import Curves, SparseCurves
from eigencurve.data.conforming import conform
from eigencurve.data.intake import Sample
from eigencurve.model.adjustment import Adjustment
from eigencurve.model.expansion import Expansion
from eigencurve.model.limits import Verdict
from eigencurve.model.process import Posterior
from eigencurve.model.trajectories import Predictor
from eigencurve.numerics import Array

#: Squared lengths that differ by less than this share of the largest are the same.
_SAME_LENGTH = 1e-6
#: A departure is compared with others by these many numbers, which give a cosine to about 0.05.
SIGNATURE = 32
ONE_PART = "Scores need all the variables: use the whole model, not one part."


class Evidence(NamedTuple):
    """For each curve: its scores, how unusual it is, and in what way."""

    scores: Array
    verdict: Verdict
    #: The place of its largest contribution, in words.
    worst: Array
    #: Its departure from the bulk, in `SIGNATURE` coordinates that keep angles.
    signature: Array


class Explanation(NamedTuple):
    """For each cell or visit: its part in its curve's departure, and whether it is bad."""

    contributions: Array
    cells: Array


class Scorer(ABC):
    """From data to scores, predictions and outliers. Samples come from `conform`."""

    #: Whether scores are predictions, which vary less than the eigenvalues say.
    predicts_scores: ClassVar[bool]
    #: Some training curves' row numbers, and their squared distances from the mean: (2, few).
    lengths: Array

    @property
    def span(self) -> Array | None:
        """Where visits may lie, if that is not the model's grid."""
        return None

    @property
    def left_out_rows(self) -> Array:
        """The training curves that have scores, but had no say in the modes."""
        return np.zeros(0, int)

    @property
    def gaussian(self) -> "Scorer":
        """The scorer that works on the latent scale."""
        return self

    @abstractmethod
    def conform(self, model: Expansion, data: Any) -> Sample:
        """Data checked against the model's domain, and put in its order."""

    def on_any_grid(self, model: Expansion, data: Any) -> Sample:
        """As `conform`, but curves on a grid of their own become visits."""
        return conform(data, model.domain, True, model.reading, self.span)

    def visits(self, model: Expansion, data: Any) -> SparseCurves:
        sample = self.on_any_grid(model, data)
        if isinstance(sample, Curves):
            return SparseCurves.from_curves(sample.with_values(sample.values, model.domain.axes))
        return sample

    def adjusted(self, model: Expansion, adjustment: Adjustment, sample: Sample) -> Sample:
        """A sample whose scores are of what its covariates leave."""
        return adjustment.removed_from(sample, model.domain)

    def measures_by_default(self, sample: Sample) -> bool | None:
        """Whether this sample's bands are for measurements; None leaves it to the predictor."""
        return isinstance(sample, Curves) if self.predicts_scores else None

    @abstractmethod
    def as_fitted(self, model: Expansion, sample: Sample) -> Sample:
        """The sample in the form that the model's method fits: on the grid, or as visits."""

    @abstractmethod
    def scores(self, model: Expansion, sample: Sample) -> Array: ...

    @abstractmethod
    def predictor(self, model: Expansion) -> Predictor: ...

    @abstractmethod
    def evidence(self, model: Expansion, sample: Sample, alarm: float) -> Evidence:
        """A usual curve passes one of its limits with probability `alarm`."""

    @abstractmethod
    def explain(self, model: Expansion, sample: Sample, alarm: float) -> Explanation: ...

    def posterior(self, model: Expansion, sample: Sample) -> Posterior:
        """Of the standardised scores. Here, they are integrals that noise has blurred."""
        errors = model.noise_variance * np.square(model.dual()).sum(axis=1) / model.eigenvalues
        mean = self.scores(model, sample) / np.sqrt(model.eigenvalues) / (1 + errors)
        return Posterior(mean, np.tile(np.diag(errors / (1 + errors)), (len(mean), 1, 1)))

    def remembering(self, model: Expansion, sample: Sample) -> "Scorer":
        """With what it needs of the training sample to set limits later."""
        return self

    def for_outliers(self, model: Expansion, sample: Sample) -> "Scorer":
        """With limits, even if it remembers nothing: then `sample` may be the training one."""
        return self

    def influences(self, model: Expansion) -> list[str]:
        """How the training sample's unusual curves and cells have shaped the modes."""
        return []

    @abstractmethod
    def squared_lengths(self, model: Expansion, sample: Sample) -> Array:
        """Each curve's squared distance from the mean, as `lengths` measures it."""

    @abstractmethod
    def moved(self, move: Callable[[Array], Array]) -> "Scorer":
        """For the same model on a new grid, to which `move` takes functions."""

    def discounted(self, visits: SparseCurves) -> Array:
        """Which visits count as gross errors, and have no say in scores or predictions."""
        return np.zeros(len(visits.times), bool)

    def part(self, where: slice) -> "Scorer":
        """For one variable's cells."""
        raise ValueError("This kind of model cannot be split into variables.")

    def recognises(self, model: Expansion, sample: Sample, scores: Array) -> bool:
        """Whether this is the training sample. Its reconstruction has the same scores, so the
        lengths must agree too."""
        if (rows := model.training_rows(scores)) is None:
            return False
        if not self.lengths.size:
            return True
        numbers, lengths = self.lengths
        found = self.squared_lengths(model, sample.take(rows[numbers.astype(int)]))
        comparable = ~np.isnan(found)
        return bool((np.abs(found - lengths)[comparable] <= _SAME_LENGTH * lengths.max()).all())
