"""What the user has said about a table, and the questions that ask for more."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self, TypeAlias

import numpy as np

from eigencurve.data.axis import Axis
from eigencurve.data.checks import check_choice, refuse_options

LAYOUTS = {
    "rows": "a row for each curve",
    "columns": "a column for each curve",
    "long": "a long table",
    "series": "a series cut into periods",
    "variables": "a column for each variable",
}
#: More would not fit on a line or two.
MAX_LISTED = 8

#: Options of `ec.read`, by name.
Options: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True)
class Hints:
    """The options that `ec.read` describes, and what a model knows of its new data."""

    layout: str | None = None
    id: tuple[str, ...] = ()
    time: tuple[str, ...] = ()
    value: str | None = None
    cut: str | float | None = None
    table: int | str | None = None
    exclude: tuple[str, ...] = ()
    where: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    axis_label: str | None = None
    value_label: str | None = None
    header: bool | None = None
    delimiter: str | None = None
    decimal: str | None = None
    dayfirst: bool | None = None
    missing: tuple[str, ...] = ()
    encoding: str | None = None
    sheet: str | None = None
    subjects: str | None = None
    serial: bool | None = None
    normalise: bool = False
    #: All the value columns, if several are read in turn.
    values: Sequence[str] = ()
    #: The grid of the model that the data is for.
    fitted: tuple[Axis, ...] | None = None
    #: The columns that its `where` and `exclude` name, which new data need not have.
    optional: tuple[str, ...] = ()
    #: Whether that model pooled repeated times and columns of series without asking.
    pooled: bool = False

    @classmethod
    def of(cls, **options: Any) -> Self:
        """Check the options, and give each one form."""
        given = {name: value for name, value in options.items() if value is not None}
        for name in {"id", "time", "exclude", "missing"} & given.keys():
            given[name] = _several(given[name])
        if not isinstance(where := given.get("where", {}), Mapping):
            raise ValueError(f"where must map columns to values, as {{'EVID': 0}}, not {where!r}.")
        given["where"] = {str(name): _several(values) for name, values in where.items()}
        if "layout" in given:
            check_choice(given["layout"], "layout", LAYOUTS)
        if "decimal" in given:
            check_choice(given["decimal"], "decimal", (".", ","))
        if given.get("delimiter") in ("tab", "\\t"):
            given["delimiter"] = "\t"
        if len(delimiter := given.get("delimiter", ",")) != 1:
            raise ValueError(f"delimiter must be one character or 'tab', not {delimiter!r}.")
        return cls(**given)

    @classmethod
    def for_model(cls, options: Options, reading: Options, axes: tuple[Axis, ...]) -> Self:
        """For the new data of a model on these axes, whose own table had this `reading`."""
        # A reading that records no exclusions was made without the questions about pooling.
        pooled = bool(reading) and "exclude" not in reading
        optional = (*reading.get("where", ()), *reading.get("exclude", ()))
        return cls.of(**options, fitted=axes, optional=optional, pooled=pooled)

    def refuse(self, reason: str, *names: str) -> None:
        """Refuse those of these options that were set."""
        unset = Hints()
        refuse_options(reason, **{n: getattr(self, n) != getattr(unset, n) for n in names})


def _several(values: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, np.atleast_1d(np.array(values, object)))))


class Question(ValueError):
    """Input with several readings. Each of the `choices` holds the options that settle on one."""

    def __init__(self, problem: str, choices: Sequence[Options]) -> None:
        super().__init__(problem, choices)
        self.problem, self.choices = problem, choices

    @classmethod
    def about(cls, problem: str, option: str, values: Sequence[Any]) -> Self:
        return cls(problem, [{option: value} for value in values])

    def worded(self, verb: str, spell: Callable[[Options], str]) -> str:
        """The problem, and then each choice as `spell` writes it."""
        remedies = ", or ".join(map(spell, self.choices[:MAX_LISTED]))
        return self._with(f"{verb} {remedies}")

    def _with(self, remedy: str) -> str:
        remedy += ", ..." if len(self.choices) > MAX_LISTED else "."
        if self.problem.endswith("?"):
            return f"{self.problem} {remedy[0].upper()}{remedy[1:]}"
        return f"{self.problem}{'' if self.problem.endswith(', or') else ';'} {remedy}"

    def __str__(self) -> str:
        names = {name for choice in self.choices for name in choice}
        if len(names) > 1 or len(self.choices) == 1:
            return self.worded("set", _as_prose)
        (name,) = names
        values = ", ".join(repr(choice[name]) for choice in self.choices[:MAX_LISTED])
        return self._with(f"set {name} to one of {values}")


def _as_prose(options: Options) -> str:
    return " and ".join(f"{name} to {value!r}" for name, value in options.items())
