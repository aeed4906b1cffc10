"""A model in words and a table, for the terminal and for notebooks."""

import html
import math
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from eigencurve.model.model import Model

_TITLES = {
    "vector": "PCA",
    "dense": "Functional PCA",
    "smooth": "Smoothed functional PCA",
    "gappy": "Functional PCA with gaps",
    "likelihood": "Sparse functional PCA (penalised likelihood)",
    "pace": "Sparse functional PCA (PACE)",
    "multivariate": "Multivariate functional PCA",
    "vertical": "Vertical elastic FPCA",
    "horizontal": "Horizontal elastic FPCA",
    "joint": "Joint elastic FPCA",
}
_HEADER = ("mode", "variance", "share", "cumulative")
MAX_ROWS = 20


def headline(model: "Model") -> str:
    domain, count = model.domain, model.n_curves
    if domain.parts:
        sample = f"{count:,} samples of {', '.join(domain.parts)}"
    elif domain.axes[0].names:
        sample = f"{count:,} samples of {domain.size:,} variables"
    else:
        noun = "curves" if domain.is_curve else "samples"
        sample = f"{count:,} {noun} on {' x '.join(f'{size:,}' for size in domain.shape)} points"
    modes = "1 mode explains" if model.n_components == 1 else f"{model.n_components} modes explain"
    share = model.explained_variance_ratio.sum()
    return f"{_TITLES[model.method]} of {sample}: {modes} {share:.1%} of the variance"


def table(model: "Model") -> list[tuple[str, ...]]:
    shares = model.explained_variance_ratio
    rows = zip(model.eigenvalues[:MAX_ROWS], shares, shares.cumsum())
    return [
        (str(mode), f"{value:.5g}", f"{share:.1%}", f"{total:.1%}")
        for mode, (value, share, total) in enumerate(rows, start=1)
    ]


def close_pairs(model: "Model") -> list[tuple[int, int]]:
    """Neighbouring modes, counted from 1, whose eigenvalues could well be equal.

    Under a tie, n log(ratio)^2 / 4 is chi-squared with two degrees of freedom (Anderson's test).
    Heavy tails, and scores that few visits leave uncertain, both lower the effective n.
    """
    if model.score_covariance is not None:
        return []
    values = np.append(model.eigenvalues, model.next_eigenvalue)
    effective = np.ones(model.n_components)
    if len(model.scores):
        squares = np.square(
            model.scores[:: -(-len(model.scores) // 20_000)] / np.sqrt(model.eigenvalues)
        )
        known = np.clip(squares.mean(axis=0), 1e-12, None)
        kurtosis = np.square(squares / known).mean(axis=0)
        effective = np.minimum(known, 1) / np.sqrt(np.maximum((kurtosis - 1) / 2, 1))
    pairs = []
    for k in range(model.n_components):
        count = (model.n_curves - 1) * effective[k] * effective[min(k + 1, len(effective) - 1)]
        if values[k + 1] > 0 and count * math.log(values[k] / values[k + 1]) ** 2 / 4 < 5.991:
            pairs.append((k + 1, k + 2))
    return pairs


def remarks(model: "Model") -> list[str]:
    """What a reader should know before interpreting the modes."""
    lines = []
    if model.n_components > MAX_ROWS:
        lines.append(f"The table shows the first {MAX_ROWS} modes.")
    if model.noise_variance:
        lines.append(f"The noise variance is {model.noise_variance:.4g}.")
    if not model.converged:
        lines.append("The fit did not converge: treat its figures as approximate.")
    if model.score_covariance is not None:
        lines.append("The modes are rotated, so their scores are correlated.")
    return [*lines, *_stability(model), *model.notes]


def _stability(model: "Model") -> list[str]:
    """Which modes can be read one by one."""
    if model.score_covariance is not None or not model.n_components:
        return []
    lines: list[str] = []
    runs: list[list[int]] = []
    for first, second in close_pairs(model):
        if runs and runs[-1][1] == first:
            runs[-1][1] = second
        else:
            runs.append([first, second])
    for first, last in runs:
        beyond = f" (mode {last} is not kept)" if last > model.n_components else ""
        lines.append(
            f"Modes {first} {'and' if last == first + 1 else 'to'} {last} are too close in "
            f"variance to be told apart{beyond}: read them together, not one by one."
        )
    return lines or ["The modes differ enough in variance to be read one by one."]


def as_text(model: "Model") -> str:
    rows = ["{:>5} {:>12} {:>8} {:>11}".format(*row) for row in (_HEADER, *table(model))]
    return "\n".join([headline(model), *rows, *remarks(model)])


def as_html(model: "Model") -> str:
    def row(tag: str, cells: tuple[str, ...]) -> str:
        return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"

    body = row("th", _HEADER) + "".join(row("td", cells) for cells in table(model))
    notes = "".join(f"<p>{html.escape(line)}</p>" for line in remarks(model))
    return f"<p><b>{html.escape(headline(model))}</b></p><table>{body}</table>{notes}"
