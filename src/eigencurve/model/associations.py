"""Which covariates go with each mode's scores."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from eigencurve.data.arrays import evenly, named_columns
from eigencurve.data.groupings import Grouping, groupings
from eigencurve.data.labels import as_text
from eigencurve.data.subjects import Subjects
from eigencurve.data.wording import time_axis
from eigencurve.numerics import Array

#: These many scores show any association that is worth a sentence, which names these many.
_MOST_SCORES, _MOST_COVARIATES = 5000, 2
#: A covariate is named from this share of a score's variance (a correlation of 0.3), if chance
#: would name one for fewer than this share of the modes.
_NOTABLE, _FALSE_ALARM = 0.09, 0.01
#: A year of days has one summer, which no test can tell from a spell. In a series, a covariate with
#: this share is named all the same, as a description.
_PLAIN_TO_SEE = 0.5
#: A smaller group is not called the highest or the lowest.
_LEAST_GROUP = 3


class Association(NamedTuple):
    name: str
    #: Of the variance of the score's ranks, beyond what chance gives so many groups.
    share: float
    words: str


def covariates_of(roster: Subjects) -> list[Grouping]:
    """Without columns that are constant, or only repeat the ids."""
    repeats = columns_like(roster.covariates, roster.ids)
    varying = (each for each in groupings(roster.covariates) if not each.is_constant)
    return [each for each in varying if each.name not in repeats]


def columns_like(table: Any, labels: Array) -> set[str]:
    rows = evenly(len(labels), _MOST_SCORES)
    texts = as_text(labels[rows])
    return {name for name, own in named_columns(table).items() if as_text(own[rows]) == texts}


def mode_associations(
    roster: Subjects, scores: Array, covariates: Sequence[Grouping], left_out: Array
) -> list[list[Association]]:
    """For each column of scores, without the rows `left_out`. Subjects' names explain nothing."""
    fitted = np.delete(np.arange(roster.count), left_out)
    rows = fitted[evenly(len(fitted), _MOST_SCORES)]
    names = columns_like(roster.covariates, roster.owners)
    usable = [each.take(rows) for each in covariates if not (each.is_merged or each.name in names)]
    if not usable:
        return [[] for _ in scores.T]
    # Thinning the rows has already removed that much of their dependence.
    effects = roster.dependence.design_effect(scores) * len(rows) / roster.count
    is_series = time_axis(roster) is not None
    return [
        associations(own, usable, max(effect, 1), is_series)
        for own, effect in zip(scores[rows].T, effects)
    ]


def strength(covariate: Grouping, associated: Sequence[Sequence[Association]]) -> float:
    """How well it colours a plot of the two leading modes; below zero if it has too many labels."""
    shares = [each.share for own in associated[:2] for each in own if each.name == covariate.name]
    return sum(shares) - covariate.is_merged


def associations(
    scores: Array,
    covariates: Sequence[Grouping],
    design_effect: float = 1.0,
    is_series: bool = False,
) -> list[Association]:
    """The covariates that go with one mode's scores beyond chance, the strongest first.

    Ranks are used, so that a few outliers neither make an association nor hide one. The F test
    counts `design_effect` curves as one.
    """
    from scipy.special import fdtrc

    found = []
    for covariate in covariates:
        known = covariate.is_known
        values = covariate.values[known]
        groups = 2 if covariate.levels is None else len(np.unique(values))
        if len(values) <= groups or not np.ptp(values) or not np.ptp(scores[known]):
            continue
        measure = _by_number if covariate.levels is None else _by_group
        share, words = measure(covariate, _ranks(scores[known]), values)
        adjusted = 1 - (1 - share) * (len(values) - 1) / (len(values) - groups)
        effect = 1 if is_series and adjusted >= _PLAIN_TO_SEE else design_effect
        freedom = len(values) / effect - groups
        if not words or adjusted < _NOTABLE or freedom < 1:
            continue
        statistic = share / (groups - 1) / max(1 - share, 1e-12) * freedom
        if fdtrc(groups - 1, freedom, statistic) * len(covariates) < _FALSE_ALARM:  # Bonferroni
            found.append(Association(covariate.name, adjusted, words))
    return sorted(found, key=lambda each: -each.share)


def association_sentence(found: Sequence[Association]) -> str:
    named = enumerate(found[:_MOST_COVARIATES])
    return " ".join(f"{'They' if at else 'Scores'} {each.words}." for at, each in named)


def _ranks(values: Array) -> Array:
    """Tied values share their mean rank. The ranks are standardised."""
    _, codes, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = (counts.cumsum() - counts / 2)[codes]
    return (ranks - ranks.mean()) / ranks.std()


def _by_number(covariate: Grouping, ranks: Array, values: Array) -> tuple[float, str]:
    correlation = float(ranks @ _ranks(values)) / len(ranks)
    verb = "rise" if correlation > 0 else "fall"
    return correlation**2, f"{verb} with {covariate.name} (rank correlation {correlation:.2f})"


def _by_group(covariate: Grouping, ranks: Array, codes: Array) -> tuple[float, str]:
    counts = np.bincount(codes)
    means = np.bincount(codes, ranks) / np.maximum(counts, 1)
    share, large = float(counts @ means**2) / len(ranks), np.flatnonzero(counts >= _LEAST_GROUP)
    if len(large) < 2:
        return share, ""
    lowest, *between, highest = np.array(covariate.levels)[large[np.argsort(means[large])]]
    if between:
        return share, f"are highest where {covariate.name} is {highest}, and lowest for {lowest}"
    return share, f"are higher where {covariate.name} is {highest} than where it is {lowest}"
