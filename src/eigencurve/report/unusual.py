"""The outliers: each curve against its limits, the whole list, and where each is unusual."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from eigencurve.data import Axis, Domain
from eigencurve.data.groupings import Grouping
from eigencurve.data.wording import on_axis
from eigencurve.diagnostics import Outliers
from eigencurve.model.view import Chart, Layer, at_visits
from eigencurve.numerics import Array
from eigencurve.report.charts import Frame, drawing
from eigencurve.report.parts import Part, colouring, measure
from eigencurve.report.study import BLOCK_VALUES, Study

#: Beyond this multiple of a limit, a linear scale would hide the usual curves.
_LINEAR_UP_TO = 6


def explained(study: Study, held: Array, room: int) -> Array:
    """The flagged rows whose contributions the page holds."""
    most = min(room // 3, max(10 * BLOCK_VALUES // study.model.domain.size, 1))
    return np.sort(study.most_unusual[np.isin(study.most_unusual, held)][:most])


def with_peaks(salience: Array | None, found: Outliers | None) -> Array | None:
    """So that thinning drops no place where one of these curves differs most."""
    if salience is None or found is None or found.contributions.shape[1:] != salience.shape:
        return salience
    peaks = np.nan_to_num(found.contributions).reshape(len(found.ids), -1).argmax(axis=1)
    marked = salience.copy()
    marked.flat[peaks] = np.inf
    return marked


def part(study: Study, found: Outliers, rows: Array, own: Outliers | None) -> Part:
    """`own` is the part of what was `found` that belongs to the `explained` rows."""
    points, noun = study.points, study.noun
    groups = [f"group {number}" for number in range(1, found.group.max() + 1)]
    codes = np.where(found.flagged, found.group + 1, 0)
    by = colouring(Grouping("", codes, ("usual", "flagged", *groups)), points)
    distance = _ratio("extreme along the modes", found.distance, found.distance_limit, points)
    residual = _ratio("missed by the modes", found.residual, found.residual_limit, points)
    time = study.time or Axis(np.arange(len(found.ids), dtype=float), "row")
    when = study.when(time)
    larger = _ratio("how unusual", found.extremity, np.ones(len(found.ids)), points)
    hint = (
        f"Each point is one {noun}. Far to the right, it has too much of the usual modes; high up, "
        "it has a shape that they miss. It is flagged beyond either dashed limit, which the bulk "
        "of the sample sets. A few are flagged in any sample, so click one before you remove it."
    )
    count = int(found.flagged.sum())
    verb = "is" if count == 1 else "are"
    findings = [f"{count:,} of {study.counted(len(found.ids))} {verb} flagged.", *found.remarks[1:]]
    if count := len(study.left_out):
        findings.append(f"The fit left out {study.counted(count)}, which are crossed in the plots.")
    return Part(
        "outliers",
        "Outliers",
        hint,
        findings,
        plots=[
            {"x": distance, "y": residual, "by": by},
            {"x": when, "y": larger, "by": by, "short": True},
        ],
        with_picked=[] if own is None else [_contributions(study, rows, own)],
        listing=_listed(study, found),
    )


def _ratio(label: str, values: Array, limits: Array, rows: Array) -> dict[str, Any]:
    ratios = (values / limits)[rows]
    is_far = bool(np.fmax.reduce(ratios) > _LINEAR_UP_TO)
    return measure(f"{label} (times the limit)", ratios) | {"limit": 1, "log": is_far}


def _contributions(study: Study, rows: Array, found: Outliers) -> dict[str, Any]:
    """Each variable's are scaled so that their mean height is its part of the whole."""
    model, domain, values = study.model, study.model.space.domain, found.contributions
    salience, is_for_visits = None, values.ndim == 1
    if not is_for_visits:
        values = values * domain.measures()
        salience = with_peaks(np.fmax.reduce(values), found)
    shown: list[Any] = [values, np.where(found.cells, values, np.nan)]
    if is_for_visits:
        visits = model.visits(study.sample.take(rows))
        shown = [{"": at_visits(model.domain, visits, each)} for each in shown]
    layers = [Layer("contribution", shown[0], is_picked=True)]
    layers += [Layer("bad value", shown[1], "cross", is_picked=True)] * bool(found.cells.any())
    parts = {name: replace(part, value_label=name) for name, part in domain.parts.items()}
    domain = replace(domain, parts=parts)
    quantity = "contribution of {}" if parts else "contribution"
    chart = Chart("Where it is unusual", domain, layers, quantity, is_signed=True)
    places = np.searchsorted(study.points, rows)
    return drawing(chart, Frame(domain, salience)) | {"rows": places, "hasOneScale": True}


def _listed(study: Study, found: Outliers) -> dict[str, Any]:
    """Every row that is flagged or left out, with its place among the points if it is one."""
    rows = np.r_[found.ranking, np.setdiff1d(study.left_out, found.ranking)].astype(int)
    if not len(rows):
        return {}
    places = np.where(np.isin(rows, study.points), np.searchsorted(study.points, rows), -1)
    notes = [
        ", ".join([f"group {group}"] * bool(group) + ["left out"] * bool(is_left_out))
        for group, is_left_out in zip(found.group[rows], np.isin(rows, study.left_out))
    ]
    return {
        "ids": study.names(rows),
        "places": places,
        "extremity": found.extremity[rows],
        "worst": [_worst(study.model.space.domain, text) for text in found.worst[rows]],
        "notes": notes,
    }


def _worst(domain: Domain, text: str) -> str:
    """A bare point gets the names of its axes, and loses needless decimals."""
    for name, own in domain.parts.items():
        if text.startswith(f"{name}: ") and own.is_curve:
            return f"{name}, {_worst(own, text.removeprefix(f'{name}: '))}"
        if text.startswith(f"{name}, "):
            return f"{name}, {_worst(own, text.removeprefix(f'{name}, '))}"
    points = text.split(", ")
    if domain.parts or domain.variables or len(points) != len(domain.axes):
        return text
    points = [
        re.sub(r"^-?\d{1,3}\.\d+$", lambda x: f"{float(x[0]):.4g}", point) for point in points
    ]
    return ", ".join(map(on_axis, domain.axes, points))
