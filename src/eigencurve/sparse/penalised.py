"""The default fit to visits: a penalised likelihood in which everything is chosen from the data."""

from typing import Any

import numpy as np

from eigencurve.data import Domain, SparseCurves
from eigencurve.model import Model, Selection
from eigencurve.model.process import Process
from eigencurve.model.scoring import Conditional
from eigencurve.numerics.progress import progress
from eigencurve.numerics.threads import blas_threads
from eigencurve.sparse.likelihood import POINTS, REACH
from eigencurve.sparse.posterior import posterior_draws
from eigencurve.sparse.result import model_of
from eigencurve.sparse.search import best_fit


def fit_likelihood(visits: SparseCurves, domain: Domain, selection: Selection) -> Model:
    import scipy.linalg  # noqa: F401  (loaded first, so that its threads are limited too)

    axis = domain.axes[0]
    low, high = min(axis.span[0], visits.times.min()), max(axis.span[1], visits.times.max())
    length = axis.period or high - low
    positions, centred = (
        ((visits.times - low) / length).clip(0, 1),
        visits.values - visits.values.mean(),
    )
    # A line costs the mean no penalty, and taking it out keeps a steep trend from hiding the noise.
    offsets = positions - positions.mean()
    slope = 0.0 if axis.period else (offsets @ centred) / (offsets @ offsets)
    centred = centred - slope * offsets
    peak, counted = (
        max(np.abs(centred).max(), 1e-12 * np.ptp(visits.values)),
        selection.rule is None and selection.goal.share > 1,
    )
    cells = (positions * 20).astype(int)
    trend = np.bincount(cells, centred) / np.maximum(np.bincount(cells), 1)
    unit = peak * max(float(np.std((centred - trend[cells]) / peak)), 1e-3)
    with blas_threads(1), progress("Fitting the visits"):
        scaled = visits.with_visits(positions, centred / unit)
        fit = best_fit(scaled, axis.period is not None, selection.goal.count if counted else 1)
        found, spread = (
            fit.parameters.process(fit.design),
            unit * np.sqrt(len(visits) / (len(visits) - 1)),
        )
        process = Process(
            low + length * POINTS,
            visits.values.mean() + slope * (POINTS - positions.mean()) + unit * found.mean,
            spread * found.factor,
            spread * found.rough,
            unit**2 * found.noise,
            REACH * length,
        )
        scorer = Conditional(process, posterior_draws(fit, len(visits), unit))
        parts: dict[str, Any] = {
            "method": "likelihood",
            "settings": {"method": "likelihood"},
            "converged": fit.converged,
        }
        return model_of(scorer, visits, domain, selection, fit.parameters.rank, **parts)
