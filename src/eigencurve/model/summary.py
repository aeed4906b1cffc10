"""A model in words and a table, for the terminal, notebooks and the report."""

import html
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from eigencurve.model import stability
from eigencurve.model.expansion import Expansion
from eigencurve.numerics import Array

_HEADER = ("mode", "variance", "share", "cumulative")
MAX_ROWS = 20


def percent(share: float) -> str:
    """To a tenth of a percent; but a small share keeps two digits, so that it is never 0.0%."""
    return f"{share:.1%}" if not 0 < share < 0.001 else f"{100 * share:.2g}%"


@dataclass(frozen=True)
class Summary:
    headline: str
    table: list[tuple[str, ...]]
    #: What a reader should know before interpreting the modes.
    remarks: list[str]

    @classmethod
    def of(
        cls, model: Expansion, title: str, converged: bool, notes: Sequence[str], left_out: Array
    ) -> Self:
        """The curves in the rows `left_out` had no say in the modes."""
        remarks = []
        if model.n_components > MAX_ROWS:
            remarks.append(f"The table shows the first {MAX_ROWS} modes.")
        if model.noise_variance:
            remarks.append(f"The noise variance is {model.noise_variance:.4g}.")
        if not converged:
            remarks.append("The fit did not converge: treat its figures as approximate.")
        if model.stands_out:
            remarks += stability.remarks(_without(model, left_out))
        else:
            remarks.append("Noise alone gives modes of this size, so do not read their shapes.")
        if model.scores.size and (line := model.roster.dependence.describe(model.leading_scores)):
            remarks.append(line)
        remarks += notes
        return cls(_headline(model, title), _table(model), remarks)

    def as_text(self) -> str:
        rows = ["{:>5} {:>12} {:>8} {:>11}".format(*row) for row in (_HEADER, *self.table)]
        return "\n".join([self.headline, *rows, *self.remarks])

    def as_html(self) -> str:
        def row(tag: str, cells: tuple[str, ...]) -> str:
            return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"

        body = row("th", _HEADER) + "".join(row("td", cells) for cells in self.table)
        notes = "".join(f"<p>{html.escape(line)}</p>" for line in self.remarks)
        return f"<p><b>{html.escape(self.headline)}</b></p><table>{body}</table>{notes}"


def _without(model: Expansion, rows: Array) -> Expansion:
    if not len(rows):
        return model
    kept = np.delete(np.arange(model.n_curves), rows)
    return replace(model, roster=model.roster.take(kept), scores=model.scores[kept])


def _headline(model: Expansion, title: str) -> str:
    domain, count = model.domain, model.n_curves
    if domain.parts:
        sample = f"{count:,} samples of {', '.join(domain.parts)}"
    elif domain.variables:
        sample = f"{count:,} samples of {domain.size:,} variables"
    else:
        noun = "curves" if domain.is_curve else "samples"
        sample = f"{count:,} {noun} on {' x '.join(f'{size:,}' for size in domain.shape)} points"
    modes = "1 mode explains" if model.n_components == 1 else f"{model.n_components} modes explain"
    share = model.explained_variance_ratio.sum()
    if not model.stands_out:
        return f"{title} of {sample}: nothing stands out from the noise"
    return f"{title} of {sample}: {modes} {percent(share)} of the variance"


def _table(model: Expansion) -> list[tuple[str, ...]]:
    shares = model.explained_variance_ratio
    rows = zip(model.eigenvalues[:MAX_ROWS], shares, shares.cumsum())
    return [
        (str(mode), f"{value:.5g}", percent(share), percent(total))
        for mode, (value, share, total) in enumerate(rows, start=1)
    ]
