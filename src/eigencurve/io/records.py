"""What a model file may hold: a tag for each kind of record, and a key for each of its fields.

Tags and keys are the format. To rename a field, keep its key: `Record(..., key="new_name")`.
"""

import dataclasses
from typing import Any

from eigencurve.alignment.fpca import Elastic
from eigencurve.alignment.registration import Registration
from eigencurve.alignment.space import ElasticSpace
from eigencurve.data import Axis, Domain
from eigencurve.data.covariates import Covariates
from eigencurve.data.subjects import Subjects
from eigencurve.dense.methods import Dense, Gappy, Smooth
from eigencurve.dense.stream import Streamed
from eigencurve.dense.variables import Multivariate, Vector
from eigencurve.families.density.method import Density, DensityScorer, Quantiles
from eigencurve.families.latent.counts import Bursts, Quadratic
from eigencurve.families.latent.curves import LatentCurves
from eigencurve.families.latent.detail import Detail
from eigencurve.families.latent.method import Latent
from eigencurve.families.latent.response import Binomial
from eigencurve.families.latent.scorer import LatentScorer
from eigencurve.families.links import Log, Logit
from eigencurve.families.lognormal import Logarithms, LogNormal, LogScorer
from eigencurve.forecasting import Backtest, Forecast
from eigencurve.joint import Joint
from eigencurve.joint.link import Link
from eigencurve.joint.scorer import Linked, OneOfLinked
from eigencurve.joint.space import OwnScales
from eigencurve.model import Model
from eigencurve.model.adjustment import Adjustment, Effect
from eigencurve.model.bulk.bulk import Bulk, Modes
from eigencurve.model.bulk.screen import Screen
from eigencurve.model.conditional import Conditional
from eigencurve.model.integral import Integral, OneVariable
from eigencurve.model.limits import Measures, Squares
from eigencurve.model.process import Draws, Process
from eigencurve.model.reference import Reference
from eigencurve.model.space import Scaled, Space
from eigencurve.multilevel import Levels
from eigencurve.multilevel.level import Level, LevelScorer
from eigencurve.multilevel.split import Split
from eigencurve.regression import Logistic, Regression
from eigencurve.robust import Robust, Screened
from eigencurve.rotation import Rotated
from eigencurve.sparse.methods import Likelihood, Pace


class Record:
    """`keys` are also the names of their fields; `renamed` gives the field of each other key."""

    def __init__(self, tag: str, kind: Any, keys: str = "", /, **renamed: str) -> None:
        self.tag, self.kind = tag, kind
        self.fields = {key: key for key in keys.split()} | renamed
        own = {field.name for field in dataclasses.fields(kind)}
        if unmatched := own ^ set(self.fields.values()):
            raise TypeError(f"The record {tag!r} and its class differ in {sorted(unmatched)}.")


BY_TAG: dict[str, Record] = {}
BY_CLASS: dict[type, Record] = {}


def register(*records: Record) -> None:
    for record in records:
        BY_TAG[record.tag] = BY_CLASS[record.kind] = record


_INTEGRAL = "factor variance lengths allowance inflation reference"
_REGRESSION = (
    "model covariates coefficients error_factor fitted_values residuals units caveat "
    "response_name blank_rows criterion wider validation"
)

register(
    Record(
        "model",
        Model,
        "recipe scorer domain space centre basis eigenvalues next_eigenvalue total_variance "
        "noise_variance scores score_covariance converged iterations notes reading stands_out "
        "adjustment dual_basis",
        subjects="roster",
    ),
    Record(
        "subjects", Subjects, "count label covariates numbers index groups serial days", ids="names"
    ),
    Record("domain", Domain, "axes weights value_label cells parts headers"),
    Record("axis", Axis, "points label unit period names sphere holes"),
    Record("regression", Regression, _REGRESSION),
    Record("logistic", Logistic, f"{_REGRESSION} labels tests"),
    Record("covariates", Covariates, "levels"),
    Record("forecast", Forecast, "model ids fitted lower upper level season backtest notes"),
    Record("backtest", Backtest, "periods error last_curve_error last_season_error coverage"),
    Record("levels", Levels, "between within"),
    Record(
        "split",
        Split,
        "total noise between within means mean occasion occasions converged fingerprint",
    ),
    Record("adjustment", Adjustment, "covariates average domain coefficients effects"),
    Record(
        "effect",
        Effect,
        "name terms domain estimate lower upper standard_error p_value level shifts shift_p_values "
        "reference caveat notes",
    ),
    # Methods
    Record("dense", Dense),
    Record("gappy", Gappy),
    Record("streamed", Streamed),
    Record("smooth", Smooth, "penalty"),
    Record("vector", Vector, "scale"),
    Record("multivariate", Multivariate, "scale"),
    Record("likelihood", Likelihood),
    Record("pace", Pace, "bandwidth"),
    Record("elastic", Elastic, "kind balance penalty smooth max_iter tol"),
    Record("rotated", Rotated, "inner count scaled"),
    Record("level", Level, "level inner occasion"),
    Record("robust", Robust, "inner"),
    Record("joint", Joint, "methods scale"),
    # Spaces
    Record("space", Space, "domain"),
    Record("scaled-space", Scaled, "domain scale"),
    Record("own-scales", OwnScales, "domain scale spaces"),
    Record("elastic-space", ElasticSpace, "domain axis span registration kind level_unit balance"),
    Record(
        "registration", Registration, "knots directions shrink unit penalty cells template centring"
    ),
    # Scorers
    Record("integral", Integral, _INTEGRAL),
    Record("one-variable", OneVariable, _INTEGRAL),
    Record("level-scorer", LevelScorer, f"{_INTEGRAL} split level"),
    Record("conditional", Conditional, "process draws lengths hedge unresolved reference"),
    Record("process", Process, "points mean factor rough noise correlation_length clock gross"),
    Record("draws", Draws, "functions moves rough noise"),
    Record("screened", Screened, f"{_INTEGRAL} outlying"),
    Record("linked", Linked, "models link loadings reference"),
    Record("one-of-linked", OneOfLinked, "models link loadings reference name"),
    Record("link", Link, "mean covariance converged"),
    # Families
    Record("lognormal", LogNormal, "inner"),
    Record("density", Density, "inner"),
    Record("latent", Latent, "response rank has_detail"),
    Record("logarithms-space", Logarithms, "domain"),
    Record("log-link", Log, "domain"),
    Record("logit-link", Logit, "domain"),
    Record("quantile-space", Quantiles, "domain axis unit support"),
    Record("log-scorer", LogScorer, "inner"),
    Record("density-scorer", DensityScorer, "inner"),
    Record("latent-scorer", LatentScorer, "curves stretches reference lengths"),
    Record(
        "latent-curves", LatentCurves, "response lattice points functions coefficients moves detail"
    ),
    Record("latent-detail", Detail, "values variances"),
    Record("binomial", Binomial, "floor"),
    Record("quadratic-counts", Quadratic, "floor dispersion level"),
    Record("burst-counts", Bursts, "floor dispersion level power"),
    # Limits
    Record("reference", Reference, "usual"),
    Record("bulk", Bulk, "origin unit modes held_out rank curves_left_out cells_left_out"),
    Record("bulk-modes", Modes, "screen basis eigenvalues variance weights"),
    Record("screen", Screen, "mean basis eigenvalues noise tolerance"),
    Record("measures", Measures, "marks distance residual faults"),
    Record("squares", Squares, "values expected freedom"),
)
