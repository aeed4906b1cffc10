"""What a method has to show beyond its modes. It gives values; the report and plots draw them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from eigencurve.data import Domain, SparseCurves
from eigencurve.data.description import describe
from eigencurve.data.intake import Sample
from eigencurve.numerics import Array

#: Of the band around a picked curve.
LEVEL = 0.95


@dataclass(frozen=True, eq=False)
class Layer:
    """One entry of a legend: a function on a chart's domain, or several along leading axes."""

    name: str
    #: Visits are given by the name of their variable, which is "" if there is only one.
    values: Array | dict[str, SparseCurves]
    style: Literal["line", "mean", "data", "faint", "cross"] = "line"
    #: A lower and an upper limit, each shaped as the values.
    band: tuple[Array, Array] | None = None
    #: Whether the first axis counts a sample's curves, of which one is shown at a time.
    is_picked: bool = False


def at_visits(domain: Domain, visits: SparseCurves, values: Array) -> SparseCurves:
    """A value at each visit, or NaN for none. A periodic axis takes times into its one cycle."""
    axis = domain.axes[0]
    times = axis.on_same_day(visits.times) if axis.period is None else axis.locate(visits.times)
    return visits.with_visits(times, values)


def visit_layers(values: dict[str, SparseCurves], errors: dict[str, SparseCurves]) -> list[Layer]:
    return [
        Layer("visits", values, "data", is_picked=True),
        Layer("ignored as an error", errors, "cross", is_picked=True),
    ]


@dataclass(frozen=True, eq=False)
class Chart:
    title: str
    domain: Domain
    layers: Sequence[Layer]
    #: What the values are, with {} for the name of the variable.
    quantity: str = "{}"
    #: Whether zero means "no effect", so that it is marked, and lies in the middle of the colours.
    is_signed: bool = False
    #: Images and named variables are drawn as departures from `origin`; named variables, whose
    #: units differ, also in multiples of `unit`, which `unit_name` says.
    origin: Array | None = None
    unit: Array | None = None
    unit_name: str = ""


@dataclass(frozen=True, eq=False)
class Section:
    #: One word, for links and file names.
    name: str
    title: str
    #: How to read the charts, and what they show.
    hint: str
    findings: Sequence[str]
    charts: Sequence[Chart]


@dataclass(frozen=True)
class View:
    """The defaults suit plain PCA. Each function takes the model first."""

    #: What a row is, if the data does not say.
    noun: str | None = None
    #: What the modes' shares are shares of.
    variation: str = "all the variation in the sample"
    #: Whether `Model.trajectories` applies, given one ordered axis.
    has_trajectories: bool = True
    #: What the sample holds, in one line.
    description: Callable[[Any, Sample], str] = lambda model, sample: describe(sample, model.domain)
    #: What a high score on mode k means, if the mode's shape alone would not tell.
    sentence: Callable[[Any, int], str] | None = None
    #: From the usual chart of some curves beside their reconstructions, the charts to show.
    picked: Callable[[Any, Sample, Chart], list[Chart]] = lambda model, sample, usual: [usual]
    sections: Callable[[Any, Sample], list[Section]] = lambda model, sample: []
