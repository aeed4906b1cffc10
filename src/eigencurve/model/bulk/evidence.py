"""One pass over curves on a grid, which holds each of them to the bulk."""

from collections.abc import Callable
from functools import partial

import numpy as np

from eigencurve.data import Domain
from eigencurve.model.bulk.bulk import Bulk
from eigencurve.model.expansion import Expansion
from eigencurve.model.limits import Verdict
from eigencurve.model.scorer import SIGNATURE, Evidence, Explanation
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import CACHE_CELLS, Rows, Sums

#: Finding a block's limits has a fixed cost under Python's lock, which larger blocks share.
_BLOCK_CELLS = 4 * CACHE_CELLS


def evidence_of(
    model: Expansion, bulk: Bulk, rows: Rows, prepare: Callable[[Array], Array], alarm: float
) -> Evidence:
    """`prepare` gives the points that are scored. A curve that cannot be measured has NaN."""
    domain, count = model.space.domain, model.n_components
    normals = np.random.default_rng(0).standard_normal((domain.size, SIGNATURE), np.float32)
    sketch = normals * np.sqrt(bulk.modes.weights / SIGNATURE).astype(np.float32)[:, None]
    task = partial(_evidence_task, bulk, prepare, model.centre, model.dual().T, sketch, alarm)
    widths = np.cumsum([count, len(Verdict._fields), 1, SIGNATURE])
    table = rows.sweep(task, widths[-1], height=_BLOCK_CELLS // domain.size)[1]
    scores, measures, worst, signature = np.split(table, widths[:-1], axis=1)
    verdict = Verdict(*measures.T.copy()).in_units(bulk.norm(domain.weights))
    cells, which = np.unique(worst[:, 0].astype(int), return_inverse=True)
    return Evidence(scores.copy(), verdict, _places(domain, cells)[which], signature.astype("f4"))


@np.errstate(all="ignore")
def _evidence_task(
    bulk: Bulk,
    prepare: Callable[[Array], Array],
    centre: Array,
    dual: Array,
    sketch: Array,
    alarm: float,
    block: Array,
) -> tuple[Sums, Array]:
    found = bulk.departures(block, dual.shape[1], alarm)
    verdict = np.column_stack(found.verdict)
    verdict[np.isnan(block).all(axis=1) | np.isinf(block).any(axis=1)] = np.nan
    worst = np.fmax(found.contributions, -1).argmax(axis=1)
    scores = (prepare(block) - centre) @ dual
    return [], np.column_stack(
        [scores, verdict, worst, (found.from_mean + found.from_usual) @ sketch]
    )


def explanation_of(model: Expansion, bulk: Bulk, rows: Rows, alarm: float) -> Explanation:
    """Contributions are densities: they integrate under the model's weights."""
    domain = model.space.domain
    task = partial(_explanation_task, bulk, model.n_components, alarm)
    contributions, bad = np.split(rows.sweep(task, 2 * domain.size)[1], 2, axis=1)
    contributions *= bulk.modes.weights / domain.weights
    return Explanation(domain.unflatten(contributions), domain.unflatten(bad, 0) > 0)


def _explanation_task(bulk: Bulk, count: int, alarm: float, block: Array) -> tuple[Sums, Array]:
    found = bulk.departures(block, count, alarm)
    return [], np.hstack([found.contributions, found.cleaned.bad])


def _places(domain: Domain, cells: Array) -> Array:
    """Ascending cells as a person would name them: a variable, a point, or both."""
    if domain.parts:
        names = []
        for (name, part), where in zip(domain.parts.items(), domain.slices().values()):
            own = cells[(where.start <= cells) & (cells < where.stop)] - where.start
            names += [f"{name}: {place}" if part.size > 1 else name for place in _places(part, own)]
        return np.array(names, object)
    indices = np.unravel_index(cells if domain.cells is None else domain.cells[cells], domain.shape)
    shown = [axis.show(axis.points[index], 6) for axis, index in zip(domain.axes, indices)]
    return np.array([", ".join(point) for point in zip(*shown)], object)
