"""The plot of the scores: its axes, its colours, and for vectors the arrows of a biplot."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from eigencurve.data.groupings import Grouping
from eigencurve.model.associations import Association, columns_like, strength
from eigencurve.model.summary import percent
from eigencurve.numerics import Array
from eigencurve.report.modes import MAX_MODES
from eigencurve.report.parts import colouring, measure
from eigencurve.report.study import Study

MOST_COLOURINGS = 60
#: Each mode brings the arrows of these many of its variables.
_ARROWS = 12


def axes(study: Study) -> list[dict[str, Any]]:
    shares = study.model.explained_variance_ratio
    scores = [
        measure(f"Mode {k + 1} score ({percent(shares[k])})", own)
        for k, own in enumerate(study.scores.T[:MAX_MODES])
    ]
    return [*scores, measure("Row", study.points)]


def colourings(
    study: Study,
    covariates: Sequence[Grouping],
    associated: Sequence[Sequence[Association]],
    clusters: Array | None,
) -> list[dict[str, Any]]:
    """The first is shown at first: the clusters, or what goes most with the two leading modes."""
    owners = columns_like(study.sample.meta, study.sample.roster.owners)
    ordered = sorted(
        covariates, key=lambda each: (each.name in owners, -strength(each, associated))
    )
    del ordered[MOST_COLOURINGS:]
    if clusters is not None:
        names = tuple(map(str, range(clusters.max() + 1)))
        ordered.insert(0, Grouping("cluster", clusters, names))
    return [colouring(each, study.points) for each in ordered]


def arrows(study: Study) -> dict[str, Any] | None:
    """The loadings, component * sqrt(eigenvalue), of the variables that any shown mode rests on."""
    model = study.model
    if not (names := model.space.domain.variables):
        return None
    loadings = (model.components * np.sqrt(model.eigenvalues)[:, None])[:MAX_MODES]
    kept = np.unique(np.argsort(-np.abs(loadings), axis=1)[:, :_ARROWS])
    return {
        "names": [names[at] for at in kept],
        "loadings": loadings[:, kept].tolist(),
        "most": _ARROWS,
        "total": len(names),
    }
