"""The report's page: its content, its template and its scripts in one file."""

import os
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from eigencurve import __version__
from eigencurve.clustering import Clusters, labels_of
from eigencurve.data.description import describe
from eigencurve.diagnostics import Outliers, outliers
from eigencurve.io.atomic import replacing
from eigencurve.model import Model
from eigencurve.model.summary import MAX_ROWS, percent
from eigencurve.regression import Regression
from eigencurve.report import content
from eigencurve.report.packing import View
from eigencurve.uncertainty import Bootstrap


def write_report(
    model: Model,
    data: Any,
    path: str | os.PathLike[str],
    *,
    title: str = "Modes of variation",
    bands: Bootstrap | None = None,
    regression: Regression | None = None,
    clusters: Clusters | None = None,
    unusual: Outliers | None = None,
) -> None:
    """Write one HTML file that shows the model with this data, and needs no network.

    `bands`, `regression` and `clusters` add their panels. `unusual` replaces `ec.outliers`'s
    default result. Of a large sample, the page holds up to 2,000 curves, the most unusual included.
    """
    if not model.n_components:
        raise ValueError("The model has no modes to report.")
    sample, view = model.conform(data), View(model.domain)
    labels = None if clusters is None else labels_of(clusters, sample)
    if unusual is not None:
        unusual = unusual.take(sample.roster.positions_among(unusual.ids, "unusual"))
    elif not model.streamed:
        unusual = outliers(model, sample)
    rows = content.chosen_rows(sample, view, unusual)
    scores = model.transform(sample.take(rows)) if unusual is None else unusual.scores[rows]
    shown = slice(MAX_ROWS)
    summary = model.summary
    numbers = {
        "parts": view.parts,
        "showsData": model.space.shows_data,
        "shares": model.explained_variance_ratio[shown].tolist(),
        "shareLimits": bands and np.array(bands.explained_variance_ratio[1:])[:, shown].tolist(),
        "modes": content.modes(model, view, bands),
        "subjects": content.subjects(model, sample, rows, scores, view),
        "colourings": content.colourings(sample.meta, labels, rows),
        "outliers": unusual and content.outliers(unusual, rows),
        "centres": clusters and view.pack(clusters["centers"][:12]),
        "regression": regression and content.regression(regression),
    }
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True
    )
    assets = files("eigencurve.report")
    page = environment.from_string((assets / "page.html").read_text("utf-8")).render(
        title=title,
        version=__version__,
        model=model,
        description=describe(sample, model.domain),
        headline=summary.headline,
        table=summary.table,
        remarks=summary.remarks,
        percent=percent,
        total=len(sample),
        numbers=numbers,
        bands=bands,
        regression=regression,
        style=(assets / "page.css").read_text("utf-8"),
        script=(assets / "page.js").read_text("utf-8"),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    )
    with replacing(path) as scratch:
        scratch.write_text(page, "utf-8")
