"""The modes: their shapes at each number of standard deviations, and a sentence for each."""

from typing import Any

import numpy as np

from eigencurve.model import Model
from eigencurve.model.reach import reaches
from eigencurve.model.sentences import cell_scales
from eigencurve.model.view import Chart, Layer
from eigencurve.numerics import Array
from eigencurve.report.charts import Drawing, Frame, drawing
from eigencurve.uncertainty import Bootstrap

MAX_MODES = 8
_MOST_SD = 3
#: Beyond these many cells, modes that are not straight are held at whole SDs, not at halves.
_MANY_CELLS = 2000


def salience(model: Model) -> Array | None:
    """Each cell's largest share in any shown mode."""
    if model.space.domain.shape != model.domain.shape:
        return None
    return np.abs(model.components[:MAX_MODES]).max(axis=0)


def modes(model: Model, bands: Bootstrap | None) -> Drawing:
    """The one layer has the shape (modes, alphas, cells). Only straight modes are interpolated."""
    leading, frame = model.truncate(MAX_MODES), Frame(model.domain, salience(model))
    is_straight = model.space.is_linear and bands is None
    steps = 1 if is_straight else _MOST_SD * (1 if frame.size > _MANY_CELLS else 2)
    alphas = np.linspace(-_MOST_SD, _MOST_SD, 2 * steps + 1)
    band = None if bands is None else bands.modes(alphas, leading.n_components)[1:]
    layer = Layer("", leading.modes(alphas), band=band, is_picked=True)
    scales = cell_scales(model)
    unit_name = "SD" if (scales[np.isfinite(scales)] != 1).any() else ""
    chart = Chart("", model.domain, [layer], origin=model.mean, unit=scales, unit_name=unit_name)
    step = 0.1 if model.space.is_linear else _MOST_SD / steps
    reach = np.ceil(reaches(leading) / step - 1e-9) * step
    return drawing(chart, frame) | {
        "alphas": alphas.tolist(),
        "step": step,
        "reach": reach.round(1).tolist(),
    }


def scree(model: Model, bands: Bootstrap | None, rows: int) -> dict[str, Any]:
    limits = bands and [ends[:rows].tolist() for ends in bands.explained_variance_ratio[1:]]
    return {"shares": model.explained_variance_ratio[:rows].tolist(), "limits": limits}
