"""The eigenpairs that a selection asks for. By default none may be one that noise could give."""

from dataclasses import replace

import numpy as np

from eigencurve.data import Domain
from eigencurve.model import Selection
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import Rows
from eigencurve.numerics.noise import EvenNoise, count_real, noise_edge
from eigencurve.numerics.pca import Spectrum, principal_components

#: Noise can change along the grid, so it is measured in runs of about these many cells. A cell
#: that varies far more than its run is then a feature, such as a narrow peak.
_RUN = 8
#: A mode is smooth, and so no white noise, if neighbouring cells have this correlation...
_SMOOTH = 0.5
#: ...and that is these many standard errors.
_BEYOND_CHANCE = 3.5
#: Among fewer curves, one can hold half of a real mode.
_ENOUGH_CURVES = 15


def leading_modes(
    rows: Rows, domain: Domain, selection: Selection, estimates: int, curves: int
) -> tuple[Spectrum, int]:
    """The spectrum, and how many of its modes to keep: none, if none stands out of the noise."""
    weights, goal = domain.weights, selection.goal
    if selection.rule != "default":
        spectrum = principal_components(rows, weights, goal, estimates)
        settled = spectrum.eigenvalues[: spectrum.scores.shape[1]]
        return spectrum, selection.count(settled, spectrum.total)
    # The solver stops where even noise would begin. Seldom does a closer look find more.
    noise = EvenNoise(curves - 1, len(weights), weights.max() / weights.mean())
    attempt, settled_before = replace(goal, noise=noise), -1
    while True:
        spectrum = principal_components(rows, weights, attempt, estimates)
        count = selection.count(spectrum.eigenvalues, spectrum.total)
        real = _real_modes(spectrum, count, domain, curves) if count else 0
        if real <= spectrum.scores.shape[1] or spectrum.scores.shape[1] <= settled_before:
            return spectrum, min(real, spectrum.scores.shape[1])
        attempt, settled_before = replace(goal, count=3 * real), spectrum.scores.shape[1]


def _real_modes(spectrum: Spectrum, count: int, domain: Domain, curves: int) -> int:
    """How many of the first `count` modes cannot be independent noise."""
    rank, values, shapes = min(curves - 1, domain.size), spectrum.eigenvalues, spectrum.components
    left = spectrum.variance - np.einsum(
        "k,kj,kj->j", values[:count], shapes[:count], shapes[:count]
    )
    beyond = np.zeros(count, bool)
    for k in reversed(range(count)):
        is_large = _is_beyond_noise(values[k], k + 1, left, domain, curves)
        beyond[k] = is_large or _is_smooth(shapes[k], domain)
        beyond[k] &= not _is_one_wild_value(spectrum, k, domain)
        if beyond[k] and k < rank // 2:
            break  # it vouches for those before it
        left = left + values[k] * np.square(shapes[k])
    return count_real(beyond, rank)


def _is_beyond_noise(value: float, modes: int, left: Array, domain: Domain, curves: int) -> bool:
    """`left` is each cell's variance once this mode and those before it are taken out."""
    weights, left = domain.weights, np.maximum(left, 0)
    rows, cells = max(curves - modes, 1), max(domain.size - modes, 1)
    total, restored = float(left @ weights), domain.size / cells  # the modes took some noise along
    if value > noise_edge(total, restored * float((left * weights).max()), rows, cells):
        return True
    runs = 1 if domain.variables else max(domain.size // _RUN, 1)
    order = domain.reading_order()
    by_run = order[
        np.linspace(0, domain.size - 1, runs * (domain.size // runs)).round().astype(int)
    ]
    by_run = by_run.reshape(runs, -1)
    peak = (np.median(left[by_run], axis=1) * weights[by_run].max(axis=1)).max()
    # A median lies below the mean; but variables in much larger units than others are no noise.
    average = min(total / cells, 2 * restored * peak) if domain.variables else total / cells
    peak = max(restored * peak, average)
    return bool(value > noise_edge(total, peak, rows, cells))


def _is_one_wild_value(spectrum: Spectrum, k: int, domain: Domain) -> bool:
    """Heavy-tailed noise gives modes that belong to a single curve, and have no shape."""
    scores = spectrum.scores
    if domain.variables or k >= scores.shape[1] or len(scores) < _ENOUGH_CURVES:
        return False
    largest = max(scores[:, k].max(), -scores[:, k].min()) ** 2 / (len(scores) - 1)
    return largest > spectrum.eigenvalues[k] / 2 and not _is_smooth(spectrum.components[k], domain)


def _is_smooth(shape: Array, domain: Domain) -> bool:
    if domain.variables:
        return False
    shape = shape[domain.reading_order()]
    shape = shape / np.abs(shape).max()
    products = shape[1:] * shape[:-1]
    enough = max(_SMOOTH * (shape @ shape), _BEYOND_CHANCE * np.linalg.norm(products))
    return bool(products.sum() > enough)
