"""Which modes are far enough apart in variance to be read one by one."""

import math

import numpy as np

from eigencurve.model.expansion import Expansion

#: The 95% point of chi-squared with two degrees of freedom.
_CRITICAL_VALUE = 5.991
#: These many scores tell their kurtosis well enough.
_MAX_SCORES = 20_000


def close_pairs(model: Expansion) -> list[tuple[int, int]]:
    """Neighbouring modes, counted from 1, whose eigenvalues could well be equal.

    Under a tie, n log(ratio)^2 / 4 is chi-squared with two degrees of freedom (Anderson's test).
    Heavy tails, scores that few visits leave uncertain, and curves that are not
    independent, all lower the effective n.
    """
    if model.score_covariance is not None:
        return []
    values = np.append(model.eigenvalues, model.next_eigenvalue)
    effective = np.ones(model.n_components)
    if len(model.scores):
        scores = model.scores[:: math.ceil(len(model.scores) / _MAX_SCORES)]
        squares = np.square(scores / np.sqrt(model.eigenvalues))
        known = np.clip(squares.mean(axis=0), 1e-12, None)
        kurtosis = np.square(squares / known).mean(axis=0)
        effective = np.minimum(known, 1) / np.sqrt(np.maximum((kurtosis - 1) / 2, 1))
    pairs = []
    for k in range(model.n_components):
        count = (model.n_curves - 1) * effective[k] * effective[min(k + 1, len(effective) - 1)]
        count /= _design_effect(model, k)
        ratio = values[k] / values[k + 1] if values[k + 1] > 0 else math.inf
        if count * math.log(ratio) ** 2 / 4 < _CRITICAL_VALUE:
            pairs.append((k + 1, k + 2))
    return pairs


def _design_effect(model: Expansion, k: int) -> float:
    """For the two terms of the test: the difference of the modes' squares, and their product."""
    dependence = model.roster.dependence
    if dependence.is_independent or not len(model.scores):
        return 1.0
    pair = model.scores[:, k : k + 2] / np.sqrt(model.eigenvalues[k : k + 2])
    first, second = pair[:, 0], pair[:, -1]
    terms = [first**2 - second**2, first * second] if pair.shape[1] == 2 else [first**2]
    return float(dependence.design_effect(np.column_stack(terms)).mean())


def remarks(model: Expansion) -> list[str]:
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
