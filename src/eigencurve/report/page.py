"""The report's page: its content, its template and its scripts in one file."""

import os
import re
from collections.abc import Iterable, Mapping
from importlib.resources import files
from typing import Any

import jinja2
import numpy as np

from eigencurve import __version__
from eigencurve.clustering import Clusters, labels_of
from eigencurve.data import SparseCurves
from eigencurve.data.groupings import Grouping
from eigencurve.diagnostics import Outliers
from eigencurve.forecasting import Forecast
from eigencurve.io.atomic import replacing
from eigencurve.model import Model
from eigencurve.model.adjustment import Effect, lines_of
from eigencurve.model.associations import (
    Association,
    association_sentence,
    covariates_of,
    mode_associations,
)
from eigencurve.model.sentences import mode_sentence
from eigencurve.model.summary import MAX_ROWS, percent
from eigencurve.regression import Regression
from eigencurve.report import answers, modes, outcome, picked, scores
from eigencurve.report import unusual as flagged
from eigencurve.report.packing import packed
from eigencurve.report.parts import Part, number
from eigencurve.report.study import Study
from eigencurve.uncertainty import Bootstrap

#: In the order that they build on each other.
_SCRIPTS = ("numbers", "state", "figure", "charts", "modes", "points", "page")
_JOINTS = {" on ": ", each on ", " of ": ", each with "}


def write_report(
    model: Model,
    data: Any,
    path: str | os.PathLike[str],
    *,
    title: str = "Modes of variation",
    noun: str | None = None,
    bands: Bootstrap | None = None,
    regression: Regression | None = None,
    clusters: Clusters | None = None,
    unusual: Outliers | None = None,
    effects: Effect | Iterable[Effect] = (),
    forecast: Forecast | None = None,
) -> None:
    """Write one HTML file that explains the model with this data, and needs no network.

    `bands`, `regression`, `clusters`, `forecast` and the `effects` of `ec.compare` add to it.
    `unusual` replaces `ec.outliers`'s default result. `noun` is what one row is, such as "patient";
    by default the data tells. Of a large sample, the page holds up to 2,000 curves, the most
    unusual included.

    `data` is (n, m) curves or the visits of n subjects, or whatever else `model.transform` takes.

    Examples
    --------
    >>> import eigencurve as ec
    >>> import tempfile
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> model = ec.fit(heights, age, 3)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ec.write_report(model, heights, f"{folder}/growth.html", noun="child")
    """
    if not model.n_components:
        raise ValueError("The model has no modes to report.")
    study = Study.of(model, data, unusual, noun)
    labels = None if clusters is None else labels_of(clusters, study.sample)
    room = picked.room(study)
    held = study.some_of(study.points, room)
    explained = flagged.explained(study, held, room)
    own = study.unusual.take(explained) if study.unusual and len(explained) else None
    all_effects = list(dict.fromkeys([*model.effects.values(), *_as_list(effects)]))

    parts = [
        Part.of(each) for each in model.recipe.view.sections(model, model.conform(study.sample))
    ]
    parts += [answers.forecast(study, forecast)] if forecast else []
    parts += answers.over_time(study)
    parts += answers.effects(study, all_effects)
    parts += [outcome.part(study, regression)] if regression else []
    parts += [answers.clusters(study, clusters, labels)] if clusters and labels is not None else []
    parts += [flagged.part(study, study.unusual, explained, own)] if study.unusual else []

    covariates, associated = _covariates(study)
    numbers: dict[str, Any] = {
        "noun": study.noun,
        "ids": study.names(study.points),
        "leftOut": np.flatnonzero(np.isin(study.points, study.left_out)),
        "scree": modes.scree(model, bands, MAX_ROWS),
        "modes": modes.modes(model, bands),
        "scores": scores.axes(study),
        "arrows": scores.arrows(study),
        "colourings": scores.colourings(study, covariates, associated, labels),
        "picked": picked.drawings(study, held, flagged.with_peaks(modes.salience(model), own)),
        "parts": {part.name: part.numbers for part in parts},
    }
    sentences = [
        (mode_sentence(model, k), association_sentence(found)) for k, found in enumerate(associated)
    ]
    summary = model.summary
    table = [
        (mode, number(variance, 5), *shares)
        for (mode, _, *shares), variance in zip(summary.table, model.eigenvalues)
    ]
    table_notes = [line for line in summary.remarks if line.startswith("The table ")]
    said_elsewhere = [*table_notes, *lines_of(all_effects)]
    _write(
        path,
        title=title,
        study=study,
        headline=_with_noun(summary.headline, study),
        description=_with_noun(model.recipe.view.description(model, study.sample), study),
        table=table,
        table_notes=table_notes,
        remarks=[line for line in summary.remarks if line not in said_elsewhere],
        sentences=sentences,
        bands=bands,
        has_bands=any("lower" in layer for layer in numbers["picked"][0]["layers"]),
        held=len(held),
        unoffered=max(len(covariates) - scores.MOST_COLOURINGS, 0),
        parts=parts,
        numbers=packed(numbers),
    )


def _covariates(study: Study) -> tuple[list[Grouping], list[list[Association]]]:
    """All that can colour the points, and for each shown mode those that go with it."""
    roster, scores, left_out = study.sample.roster, study.scores, study.left_out
    covariates = usable = covariates_of(roster)
    if study.unusual is not None:
        scores = study.unusual.scores
    else:  # only the points were scored
        roster, usable = roster.take(study.points), [each.take(study.points) for each in covariates]
    return covariates, mode_associations(roster, scores[:, : modes.MAX_MODES], usable, left_out)


def _as_list(effects: Any) -> list[Effect]:
    effects = effects.values() if isinstance(effects, Mapping) else effects
    listed = list(effects) if isinstance(effects, Iterable) else [effects]
    if not all(isinstance(each, Effect) for each in listed):
        raise TypeError("effects takes what ec.compare returns, or a list of such results.")
    return listed


def _with_noun(line: str, study: Study) -> str:
    """A line that counts the rows, with their own name."""

    def named(found: re.Match[str]) -> str:
        count, noun, joint = found.groups("")
        if noun == study.nouns:
            return found[0]
        is_joint = joint == " of " and study.model.domain.parts  # a subject may lack a variable
        return f"{count} {study.nouns}{', with ' if is_joint else _JOINTS.get(joint, joint)}"

    if isinstance(study.sample, SparseCurves):  # the model's grid is not where they were seen
        line = re.sub(r" on [\d,]+ points", "", line, count=1)
    return re.sub(r"(\d[\d,]*) (curves|samples|subjects)\b( on | of )?", named, line, count=1)


def _write(path: str | os.PathLike[str], **content: Any) -> None:
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    assets = files("eigencurve.report")
    page = environment.from_string((assets / "page.html").read_text("utf-8")).render(
        **content,
        version=__version__,
        percent=percent,
        style=(assets / "page.css").read_text("utf-8"),
        script="\n".join((assets / "scripts" / f"{s}.js").read_text("utf-8") for s in _SCRIPTS),
        plotly=(files("plotly") / "package_data" / "plotly.min.js").read_text("utf-8"),
    )
    with replacing(path) as scratch:
        scratch.write_text(page, "utf-8")
