"""A fitted logistic regression: its probabilities, and how well they tell two labels apart."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from eigencurve.data.checks import check_choice
from eigencurve.data.labels import as_text
from eigencurve.model.reference import Reference
from eigencurve.model.trajectories import Interval
from eigencurve.numerics import Array
from eigencurve.regression.logistic import expit
from eigencurve.regression.results import NORMAL, Regression


@dataclass(frozen=True, eq=False, repr=False, kw_only=True)
class Logistic(Regression):
    """The same for the log odds of `event`. Fitted values and predictions are its probabilities."""

    family: ClassVar[str] = "binomial"
    title: ClassVar[str] = "Logistic regression"

    #: The label that counts as 0, and the one that counts as 1.
    labels: Array
    #: P-values by the likelihood ratio, which needs independent curves. They too wait until needed.
    tests: Reference[Array] | None = None

    @property
    def event(self) -> Any:
        return self.labels.tolist()[1]

    @property
    def label_names(self) -> tuple[str, ...]:
        return tuple(as_text(self.labels))

    @property
    def linear_name(self) -> str:
        return f"log odds of {self.response_name}={self.label_names[1]}"

    @property
    def prediction_name(self) -> str:
        return f"probability of {self.response_name}={self.label_names[1]}"

    @property
    def observed(self) -> Array:
        return super().observed.round()

    @property
    def accuracy(self) -> float:
        return accuracy(self.observed, self.fitted_values)

    @property
    def cv_accuracy(self) -> float:
        return accuracy(self.observed, self.cv_predictions)

    @property
    def auc(self) -> float:
        return area_under_curve(self.observed, self.fitted_values)

    @property
    def cv_auc(self) -> float:
        return area_under_curve(self.observed, self.cv_predictions)

    @property
    def measures(self) -> dict[str, tuple[float, float]]:
        return {
            "accuracy": (self.accuracy, self.cv_accuracy),
            "AUC": (self.auc, self.cv_auc),
            "Brier score": (float(np.square(self.residuals).mean()), self.cv_error**2),
        }

    @property
    def p_values(self) -> Array:
        return super().p_values if self.tests is None else self.tests.usual

    def predict(self, data: Any, covariates: Any = None) -> Array:
        """The probability of `event`."""
        return expit(super().predict(data, covariates))

    def classify(self, data: Any, covariates: Any = None) -> Array:
        """The likelier label."""
        return self.labels[(self.predict(data, covariates) > 0.5).astype(np.intp)]

    def predict_interval(
        self, data: Any, covariates: Any = None, level: float = 0.95, kind: str = "confidence"
    ) -> Interval:
        """The probability of `event`, with a confidence interval."""
        check_choice(kind, "For a probability, kind", ("confidence",))
        return Interval(*map(expit, super().predict_interval(data, covariates, level, kind)))

    @property
    def _freedom(self) -> float:
        """No variance is estimated for independent curves."""
        return self.units - 1 if self.units else NORMAL

    @property
    def remarks(self) -> list[str]:
        labels = self.labels.tolist()
        other, event = (f"{x:g}" if isinstance(x, float) else repr(x) for x in labels)
        events, count = int(self.observed.sum()), len(self.observed)
        odds = (
            f"Estimates are log odds of {event} ({events:,} curves) against {other} "
            f"({count - events:,}), with Firth's penalty. Always guessing the commoner has the "
            f"accuracy {max(events, count - events) / count:.3g}."
        )
        return [odds, *super().remarks]


def accuracy(events: Array, probabilities: Array) -> float:
    return float(np.mean((probabilities > 0.5) == events))


def area_under_curve(events: Array, probabilities: Array) -> float:
    """The chance that a curve with the event gets a higher probability than one without."""
    others, own = np.sort(probabilities[events == 0]), probabilities[events == 1]
    below = others.searchsorted(own, "left") + others.searchsorted(own, "right")  # ties count half
    return float(below.mean() / 2 / len(others))
