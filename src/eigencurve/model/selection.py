"""How many components to keep."""

import sys
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any, Self

import numpy as np

from eigencurve.data.subjects import Subjects
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import Goal

DEFAULT_SHARE = 0.95
#: Level alone is often over 95%, as for yields and spectra; slope and curvature matter too.
_DEFAULT_LEAST = 3
#: By default, the modes that a likelihood needs are kept up to this share of the variance.
_NEARLY_ALL = 0.99
_SCREE_LENGTH = 20


@dataclass(frozen=True)
class Selection:
    """`n_components`, checked: the eigenvalues to find, and a rule that then cuts them."""

    goal: Goal
    rule: str | None = None
    #: For "cv": a code for each curve, shared by those that must be held out together.
    units: Array | None = None
    #: How many modes a smooth fit adds to those that stand out of the noise.
    spare: int = 0

    @classmethod
    def of(cls, n_components: Any) -> Self:
        if isinstance(n_components, cls):
            return n_components
        if n_components is None:
            return cls(Goal(sys.maxsize, DEFAULT_SHARE, _DEFAULT_LEAST), "default")
        if isinstance(n_components, str) and n_components in ("elbow", "cv"):
            return cls(Goal(_SCREE_LENGTH), n_components)
        if isinstance(n_components, Integral):
            if int(n_components) > 0 and n_components is not True:
                return cls(Goal(int(n_components)))
        elif isinstance(n_components, Real) and 0 < float(n_components) < 1:
            return cls(Goal(sys.maxsize, float(n_components)))
        raise ValueError(
            "n_components must be a positive whole number, a share of variance between 0 and 1, "
            f"'elbow' or 'cv', not {n_components!r}."
        )

    def among(self, subjects: Subjects) -> Self:
        """Knowing which of these curves are independent, if the rule needs to."""
        if self.rule != "cv" or subjects.dependence.is_independent:
            return self
        return replace(self, units=subjects.dependence.folds(subjects.count))

    @property
    def least(self) -> int:
        """How many modes a method must find, even if they are weak: those asked for by number."""
        return self.goal.count if self.rule is None and self.goal.is_count else 1

    def count(self, eigenvalues: Array, total: float) -> int:
        if not len(eigenvalues):
            return 0
        if self.rule == "elbow":
            return _elbow(eigenvalues[:_SCREE_LENGTH])
        return min(self.goal.wanted(eigenvalues, total), len(eigenvalues))

    def count_with_needed(self, eigenvalues: Array, total: float, needed: int) -> int:
        """As `count`, but the default also keeps the modes that a likelihood has `needed`."""
        count = self.count(eigenvalues, total)
        if self.rule != "default":
            return count
        return max(count, min(needed, Selection.of(_NEARLY_ALL).count(eigenvalues, total)))


def _elbow(eigenvalues: Array) -> int:
    """The components before the point of the scree that lies furthest below its chord."""
    scree = np.r_[eigenvalues, 0.0][:_SCREE_LENGTH]
    depth = np.linspace(scree[0], scree[-1], len(scree)) - scree
    return int(depth.argmax()) if depth.max() > 1e-9 * scree[0] else len(eigenvalues)
