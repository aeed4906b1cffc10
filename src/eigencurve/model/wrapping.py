"""A method that builds on another."""

from dataclasses import dataclass
from typing import Any

from eigencurve.model.model import Method
from eigencurve.model.view import View


@dataclass(frozen=True)
class Wrapping(Method):
    """It describes itself as its `inner` method does, unless it says otherwise."""

    inner: Method

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def title(self) -> str:
        return self.inner.title

    @property
    def settings(self) -> dict[str, Any]:
        return self.inner.settings

    @property
    def nested(self) -> bool:  # type: ignore[override]
        return self.inner.nested

    @property
    def view(self) -> View:
        return self.inner.view
