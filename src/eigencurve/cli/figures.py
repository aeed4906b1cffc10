"""`eigencurve fit --figures`: the static figures that suit a model, each as PNG and SVG."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.clustering import Clusters
from eigencurve.data import SparseCurves
from eigencurve.data.groupings import Grouping
from eigencurve.data.intake import Sample
from eigencurve.data.wording import time_axis
from eigencurve.model import Model
from eigencurve.model.associations import covariates_of, mode_associations, strength
from eigencurve.regression import Regression
from eigencurve.uncertainty import Bootstrap

#: What journals ask of a picture.
_DPI = 300
#: Each file says near its start which figure it is, so a user's file or renamed copy is not ours.
_MARK, _MARK_BYTES = "eigencurve figure {};", 1000


def write(
    folder: Path,
    model: Model,
    sample: Sample,
    bands: Bootstrap | None,
    regression: Regression | None,
    clusters: Clusters | None,
) -> None:
    from matplotlib import pyplot, rc_context

    pyplot.switch_backend("Agg")
    # Text stays text, for editing, and the same fit gives the same file.
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "eigencurve"}):
        for name, draw in _figures(model, sample, bands, regression, clusters):
            figure, mark = np.ravel(draw())[0].figure, _MARK.format(name)
            figure.savefig(folder / f"{name}.png", dpi=_DPI, metadata={"Software": mark})
            metadata = {"Creator": mark, "Date": None}
            figure.savefig(folder / f"{name}.svg", dpi=_DPI, metadata=metadata)
            pyplot.close(figure)


def _figures(
    model: Model,
    sample: Sample,
    bands: Bootstrap | None,
    regression: Regression | None,
    clusters: Clusters | None,
) -> Iterator[tuple[str, Callable[[], Any]]]:
    from eigencurve import plot
    from eigencurve.plot.charts import section

    view, color = model.recipe.view, _leading_covariate(model, sample)
    shows_curves = model.domain.is_curve and model.space.shows_data
    is_table = bool(model.domain.variables) and model.n_components > 1
    yield "modes", partial(plot.modes, model, bands=bands, describe=model.stands_out)
    if not model.domain.variables:  # a table's modes are its components
        yield "components", partial(plot.components, model, bands=bands)
    yield "scree", partial(plot.scree, model, bands=bands)
    yield "scores", partial(plot.biplot if is_table else plot.scores, model, color)
    yield "outliers", partial(plot.distances, model, sample)
    if model.domain.is_curve:
        yield "curves", partial(plot.curves, sample, color=color)
    if shows_curves and isinstance(sample, SparseCurves) and view.has_trajectories:
        yield "trajectories", partial(plot.trajectories, model, sample)
    elif shows_curves:
        yield "reconstruction", partial(plot.reconstruction, model, sample)
    if model.scorer.predicts_scores and model.domain.parts:
        curves = [name for name, part in model.domain.parts.items() if part.is_curve]
        for number, name in enumerate(curves, 1):
            yield f"trajectories-{number}", partial(plot.trajectories, model[name], sample)
    if time_axis(sample.roster) is not None:
        yield "series", partial(plot.series, model)
    for own in view.sections(model, sample):
        yield own.name, partial(section, own)
    for number, effect in enumerate(model.effects.values() if model.domain.is_curve else (), 1):
        yield f"effect-{number}", partial(plot.effect, effect)
    if clusters and shows_curves:
        yield "clusters", partial(plot.clusters, clusters, sample)
    if regression:
        yield "coefficient", partial(plot.coefficient, regression)
        yield "predictions", partial(plot.predictions, regression)


def _leading_covariate(model: Model, sample: Sample) -> Grouping | None:
    """The one that goes most with the first two modes, if any does."""
    covariates = covariates_of(sample.roster)
    found = mode_associations(
        sample.roster, model.scores[:, :2], covariates, model.scorer.left_out_rows
    )
    best = max(covariates, key=lambda each: strength(each, found), default=None)
    return best if best and strength(best, found) > 0 else None


def outdated(output: Path, scratch: Path) -> list[Path]:
    """The figures of an earlier run that no new file replaces."""
    pictures = (path for kind in ("png", "svg") for path in output.glob(f"*.{kind}"))
    return [path for path in pictures if not (scratch / path.name).exists() and _is_ours(path)]


def _is_ours(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _MARK.format(path.stem).encode(errors="replace") in file.read(_MARK_BYTES)
    except OSError:
        return False
