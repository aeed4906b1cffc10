"""The numbers behind each panel of the report."""

from typing import Any

import numpy as np

from eigencurve.data import SparseCurves
from eigencurve.data.arrays import evenly, first_seen, named_columns
from eigencurve.data.intake import Sample
from eigencurve.diagnostics import Outliers
from eigencurve.model import Model
from eigencurve.numerics import Array
from eigencurve.numerics.blocks import unmasked
from eigencurve.regression import Regression
from eigencurve.report.packing import View, pack, positions
from eigencurve.uncertainty import Bootstrap

MAX_MODES = 8
LISTED_OUTLIERS = 12
_MAX_CURVES, _MAX_VALUES, _MAX_COVARIATES, _MAX_LEVELS = 2000, 450_000, 30, 12


def modes(model: Model, view: View, bands: Bootstrap | None) -> dict[str, Any]:
    """The script interpolates between these alphas, which is exact for a linear model."""
    count = min(model.n_components, MAX_MODES)
    leading = model.truncate(count)
    alphas = np.linspace(-3, 3, 3 if model.space.is_linear and bands is None else 13)
    if bands is not None and len(view.cells) > 2000:
        alphas = alphas[::3]
    layers = [leading.modes(alphas)] if bands is None else bands.modes(alphas, count)
    return {"count": count, "alphas": alphas.tolist(), "layers": view.pack(np.array(layers))}


def chosen_rows(sample: Sample, view: View, found: Outliers | None) -> Array:
    """The curves that the page holds: all, or an even sample and the most unusual."""
    most = int(np.clip(_MAX_VALUES // len(view.cells), 2 * LISTED_OUTLIERS, _MAX_CURVES))
    if found is None or len(sample) <= most:
        return evenly(len(sample), most)
    return np.union1d(evenly(len(sample), most - LISTED_OUTLIERS), _listed(found))


def _listed(found: Outliers) -> Array:
    """The head of the ranking. A group is represented by its most extreme curve."""
    ranking = found.ranking
    groups = found.group[ranking]
    heads = ranking[(groups > 0) & (np.diff(groups, prepend=0) > 0)]
    return np.r_[ranking[groups == 0][: LISTED_OUTLIERS - len(heads)], heads]


def subjects(
    model: Model, sample: Sample, rows: Array, scores: Array, view: View
) -> dict[str, Any]:
    blocks = np.array_split(np.arange(len(rows)), -(-len(rows) * model.domain.size // 2_000_000))
    blocks = [block for block in blocks if len(block)]
    rebuilt = np.concatenate(
        [view.thin(model.inverse_transform(scores[block])) for block in blocks]
    )
    content = {
        "ids": [str(name)[:100] for name in sample.ids[rows]],
        "scores": scores[:, :MAX_MODES].T.astype(np.float64).tolist(),
        "rebuilt": view.pack_thinned(rebuilt),
    }
    if not isinstance(sample, SparseCurves):
        seen = np.concatenate(
            [view.thin(unmasked(sample.values[rows[block]]).astype(float)) for block in blocks]
        )
        return {**content, "observed": view.pack_thinned(seen)}
    own = [
        sample.starts[row] + evenly(sample.starts[row + 1] - sample.starts[row], 200)
        for row in rows
    ]
    visits, axis = np.concatenate(own), model.domain.axes[0]
    times, values = np.array(positions(axis, sample.times[visits])), sample.values[visits]
    starts = np.r_[0, np.cumsum(list(map(len, own)))].tolist()
    return {**content, "visits": {"starts": starts, "times": pack(times), "values": pack(values)}}


def colourings(meta: Any, clusters: Array | None, rows: Array) -> list[dict[str, Any]]:
    """Covariates as numbers, or as labels of which the rarest are merged."""
    columns = list(named_columns(meta).items())[:_MAX_COVARIATES]
    found = []
    for name, column in ([] if clusters is None else [("cluster", clusters)]) + columns:
        codes, levels = first_seen(column[rows].astype(str))
        numeric = column.dtype.kind in "fiu"
        if numeric and len(levels) > _MAX_LEVELS:
            found.append({"name": name, "numbers": pack(column[rows].astype(float))})
            continue
        kept = np.argsort(-np.bincount(codes), kind="stable")[:_MAX_LEVELS]
        kept = kept[np.argsort(levels[kept].astype(float) if numeric else levels[kept])]
        ranks = np.full(len(levels), len(kept))
        ranks[kept] = np.arange(len(kept))
        labels = [level[:60] for level in levels[kept]] + ["others"] * (len(levels) > len(kept))
        found.append({"name": name, "levels": labels, "codes": ranks[codes].tolist()})
    return sorted(found, key=lambda each: "others" in each.get("levels", ()))


def outliers(found: Outliers, rows: Array) -> dict[str, Any]:
    """The plots have multiples of each curve's own limits."""
    listed = found.take(_listed(found))
    table = [
        {
            "row": int(row),
            "group": int(listed.group[at]),
            "place": listed.worst[at][:100],
            "distance": f"{listed.distance[at]:.3g} ({listed.distance_limit[at]:.3g})",
            "residual": f"{listed.residual[at]:.3g} ({listed.residual_limit[at]:.3g})",
        }
        for at, row in enumerate(np.searchsorted(rows, _listed(found)))
    ]
    return {
        "remarks": found.remarks,
        "rows": rows.tolist(),
        "distance": (found.distance / found.distance_limit)[rows].round(4).tolist(),
        "residual": (found.residual / found.residual_limit)[rows].round(4).tolist(),
        "flagged": found.flagged[rows].tolist(),
        "group": found.group[rows].tolist(),
        "worst": table,
    }


def regression(fit: Regression) -> dict[str, Any]:
    view, rows = View(fit.model.space.domain), evenly(len(fit.residuals), _MAX_CURVES)
    return {
        "parts": view.parts,
        "band": view.pack(np.array(fit.band())),
        "fitted": fit.fitted_values[rows].tolist(),
        "observed": (fit.fitted_values + fit.residuals)[rows].tolist(),
    }
