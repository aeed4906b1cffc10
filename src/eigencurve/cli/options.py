"""The commands' options, in the groups that --help shows."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

Family = Literal["gaussian", "lognormal", "binomial", "poisson", "density"]


@Parameter(name="*", group="Reading the file", negative_iterable=(), negative_none=())
@dataclass(frozen=True, kw_only=True)
class Reading:
    layout: Literal["rows", "columns", "long", "series", "variables"] | None = None
    "Where the curves are. By default this is found from the file."
    id: list[str] | None = None
    "The column that names each subject. Repeat it for an id that spans columns."
    time: list[str] | None = None
    "The column of times. Repeat it for a date that spans columns."
    value: list[str] | None = None
    "The column of values, or the text that a curve's columns share. Repeat it for several."
    cut: str | None = None
    "Cut a long series into curves: day, week, year, or a length such as 12 or 10s."
    table: str | None = None
    "One of several tables in the file, by its number or a part of its title."
    exclude: list[str] | None = None
    "A column to leave out, or a row by its first cell. Can be repeated."
    where: list[str] | None = None
    "COLUMN=VALUE, to keep only such rows. Repeat it for more values or more columns."
    axis_label: str | None = None
    "A name for the axis, in the results and the report."
    value_label: str | None = None
    "A name for the values."
    grid: str | None = None
    "START:STOP, an even grid for columns that are only numbered, such as 850:1050."
    header: bool | None = None
    "Whether the first row holds names or the grid."
    delimiter: str | None = None
    "One character, or tab."
    decimal: str | None = None
    "The decimal mark: a point or a comma."
    dayfirst: bool | None = None
    "Whether 01/02/2024 is in February."
    missing: Annotated[list[str] | None, Parameter(allow_leading_hyphen=True)] = None
    "A further spelling of a missing value, such as -999."
    encoding: str | None = None
    "For text that is not UTF-8, UTF-16, Windows-1252 or Shift-JIS."
    sheet: str | None = None
    "The sheet of a workbook."
    subjects: str | None = None
    "The column that says whose each curve is, or none. The default is an id that repeats."
    serial: bool | None = None
    "Whether the rows follow each other in time. By default they do if dated, or cut."
    normalise: Annotated[bool | None, Parameter(negative=())] = None
    "Stretch each curve's own span to 0 to 1, as for strides."


@Parameter(name="*", group="Method", negative_iterable=())
@dataclass(frozen=True, kw_only=True)
class Method:
    n_components: Annotated[str | None, Parameter(alias="-k")] = None
    "A count, a share of variance such as 0.99, elbow or cv. By default 95%, but no noise."
    method: Literal["auto", "vector", "dense", "likelihood", "pace", "elastic"] = "auto"
    "auto suits the data: vector for named variables, dense for curves, likelihood for visits."
    family: Family = "gaussian"
    "For values that are positive, 0 or 1, or counts; or for histograms or raw samples."
    smooth: bool | None = None
    "Smooth the modes and measure the noise. The elastic method smooths noisy curves by default."
    penalty: float | None = None
    "The penalty of --smooth, or on the warps of the elastic method."
    robust: Annotated[bool, Parameter(negative=())] = False
    "Fit the bulk of the sample, without its unusual curves and bad cells."
    periodic: Annotated[bool, Parameter(negative=())] = False
    "The curves are cycles."
    period: float | None = None
    "The length of a cycle, if the grid does not show it."
    scale: bool | None = None
    "Give each variable unit variance. The default is yes for several files or values."
    kind: Literal["vertical", "horizontal", "joint"] | None = None
    "Elastic modes of shape, of timing, or (the default) of both."
    balance: float | None = None
    "The weight of timing in a joint elastic model."
    bandwidth: list[str] | None = None
    "For pace: cv, or a width. Give it twice for the mean and then the covariance."
    quadrature: Literal["auto", "trapezoid"] = "auto"
    "The rule for integrals."
    levels: Annotated[bool, Parameter(negative=())] = False
    "Modes between subjects and within them, in the folders between and within. -k 3,5 sets each."
    occasions: str | None = None
    "With --levels: a column, such as the visit, whose values each get their own mean."
    scheduler: str | None = None
    "The address of a Dask scheduler whose workers do a dense fit."


@Parameter(name="*", group="Further results", negative=())
@dataclass(frozen=True, kw_only=True)
class Extras:
    bootstrap: bool = False
    "Add intervals for the variances and bands for the modes."
    rotate: bool = False
    "Rotate the modes by varimax."
    outliers: bool = False
    "Write outliers.csv. The report always shows them."
    figures: bool = False
    "Write the figures too, each as PNG and SVG."
    clusters: int | None = None
    "Split the curves into this many clusters, in clusters.csv."
    response: str | None = None
    "Regress this column on the curves, into regression.csv and regression.npz."
    response_family: Literal["gaussian", "binomial"] | None = None
    "Least squares or logistic regression. The default is the second if there are two labels."
    event: str | None = None
    "Which of the response's two labels to give the probability of. The default is the later."
    covariates: list[str] | None = None
    "A column to adjust the regression for; without --response, the mean. Can be repeated."
    criterion: Literal["gcv", "aic", "bic", "cv"] | None = None
    "How the regression chooses its number of modes. The default is gcv, unless -k is given."
    level: float | None = None
    "The level of the bootstrap's intervals. The default is 0.95."
    seed: int = 0
    "For the bootstrap and the clusters."

    @property
    def in_mean(self) -> list[str] | None:
        return self.covariates if self.response is None else None


@Parameter(name="*", group="Forecast")
@dataclass(frozen=True, kw_only=True)
class Ahead:
    steps: int = 1
    "How many curves to forecast."
    season: int | None = None
    "The periods in a season, or 1 for none. By default, dates decide."
    level: float = 0.95
    "The level of the bands."
    family: Literal["gaussian", "lognormal"] = "gaussian"
    "lognormal forecasts the logarithms of positive values."
    plot: Path | None = None
    "A picture file, such as forecast.png."
    report: Path | None = None
    "An HTML file for the report of the series, with its forecast."


@Parameter(name="*", group="Comparison", negative_iterable=())
@dataclass(frozen=True, kw_only=True)
class Groups:
    by: str
    "The column that says which group each curve is in."
    adjust: list[str] | None = None
    "A column to hold equal. Can be repeated."
    periodic: Annotated[bool, Parameter(negative=())] = False
    "The curves are cycles."
    family: Family = "gaussian"
    "As for fit. The difference is then on the family's latent scale."
    level: float = 0.95
    "The level of the band."
    plot: Path | None = None
    "A picture file, such as effect.png."
