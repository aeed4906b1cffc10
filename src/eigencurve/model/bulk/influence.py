"""Whether curves and cells outside the bulk have shaped a plain fit."""

import numpy as np

from eigencurve.model.bulk.bulk import Bulk
from eigencurve.model.expansion import Expansion
from eigencurve.numerics import Array

#: Outliers drive whatever they hold this share of.
_DRIVEN = 0.5
#: Later modes are small, and few readers interpret them.
_LEADING = 4
#: A turn matters from these many degrees, if its squared sine is this multiple of noise's most.
_TURNED, _BEYOND_NOISE = 10, 10


def influences(model: Expansion, bulk: Bulk) -> list[str]:
    causes = [
        f"{100 * share:.2g}% of the {noun}"
        for noun, share in (("sample", bulk.curves_left_out), ("other values", bulk.cells_left_out))
        if share
    ]
    effects = [
        f"hold {min(share, 0.99):.0%} of {what}"
        for what, share in _shares_outside(model, bulk).items()
        if share > _DRIVEN
    ]
    effects += [
        f"turn mode {k + 1} by {angle:.0f} degrees"
        for k, angle in enumerate(_turns(model, bulk))
        if angle > _TURNED
    ]
    if not (causes and effects):
        return []
    return [f"Outliers, {' and '.join(causes)}, {effects[0]}."]


def _turns(model: Expansion, bulk: Bulk) -> Array:
    """Each leading mode's angle to all the bulk's real modes; 0 if sampling could explain it."""
    screen, norm = bulk.modes.screen, bulk.norm(model.space.domain.weights)
    count = min(_LEADING, len(screen.basis))
    cosines = model.dual()[:count] * (bulk.unit / norm) @ screen.basis.T
    sines = np.sqrt(np.clip(1 - np.square(cosines).sum(axis=1), 0, 1))
    by_chance = screen.noise * norm**2 / model.eigenvalues[:count]
    return np.degrees(np.arcsin(sines)) * (sines**2 > _BEYOND_NOISE * by_chance)


def _shares_outside(model: Expansion, bulk: Bulk) -> dict[str, float]:
    """What the bulk lacks of the variance: of each leading mode, of a mixture, and in all."""
    standardising = model.dual() / np.sqrt(model.eigenvalues)[:, None]
    held = bulk.covariance(standardising[:_LEADING])
    shares = {f"mode {k + 1}'s variance": 1 - own for k, own in enumerate(held.diagonal())}
    mixture = f"the variance of one mixture of modes 1 to {len(held)}"
    shares[mixture] = 1 - np.linalg.eigvalsh(held).min(initial=1)
    modes = bulk.modes
    total = modes.eigenvalues.sum() + modes.variance @ modes.weights
    total *= bulk.norm(model.space.domain.weights) ** 2
    return shares | {"all variance": 1 - total / model.total_variance}
