"""What a model holds curves to. It is worked out when first needed, so that a fit stays quick."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import numpy as np

from eigencurve.numerics import Array

Usual = TypeVar("Usual")

#: Limits are set by up to these many curves; by fewer long ones, but no fewer than the least.
_MAX_EXAMPLES, _EXAMPLE_CELLS, _LEAST_EXAMPLES = 1000, 120_000, 400


def example_count(size: int) -> int:
    """How many curves of this many cells stand for a large sample."""
    return min(max(_EXAMPLE_CELLS // size, _LEAST_EXAMPLES), _MAX_EXAMPLES)


def scattered(count: int, most: int) -> Array:
    """About `most` of `count` positions. The golden ratio keeps in step with no weekly cycle."""
    if count <= most:
        return np.arange(count)
    return np.unique((np.arange(most) * (math.sqrt(5) - 1) / 2 % 1 * count).astype(int))


@dataclass(eq=False, repr=False)
class Reference(Generic[Usual]):
    """Until `usual` is asked for, this holds some training curves. No file or pickle does."""

    usual: Usual

    @classmethod
    def later(cls, find: Callable[[], Usual]) -> "Reference[Usual]":
        reference = cls.__new__(cls)
        vars(reference)["find"] = find
        return reference

    def __getattr__(self, name: str) -> Usual:
        state = vars(self)
        if name != "usual":
            raise AttributeError(name)
        if find := state.get("find"):  # another thread may just have finished
            state["usual"] = find()
            state.pop("find", None)
        return state["usual"]

    def __reduce__(self) -> tuple[Any, ...]:
        return Reference, (self.usual,)
