"""What a saved model gives, as plain arrays: recorded by the release that wrote the file."""

from pathlib import Path

import numpy as np
import pandas as pd
from methods import CASES, T

import eigencurve as ec

STORED = Path(__file__).parents[1] / "io" / "stored"
ARMS = {"arm": ["a", "b"] * 20}


def long_table(values, t):
    rows, columns = np.nonzero(~np.isnan(values))
    return pd.DataFrame(
        {"patient": [f"p{row}" for row in rows], "years": t[columns], "y": values[rows, columns]}
    )


def data_of(name, values):
    """The data of a stored model. Beside every method's case, these store rarer fields."""
    if name in CASES:
        return CASES[name].wrap(values, CASES[name].grid)
    if name == "regression":
        return ec.Curves(values, CASES["dense"].grid)
    return long_table(values, T) if name == "table" else ec.Curves(values, T)


def model_results(model, data, scores=True):
    found = {
        "modes": model.modes(),
        "components": model.components,
        "weights": model.weights,
        "eigenvalues": model.eigenvalues,
        "variances": np.array([model.total_variance, model.noise_variance, model.next_eigenvalue]),
        "score_spread": model.score_spread,
        "scores": model.scores,
        "ids": model.ids.astype(str),
        "about": np.array([model.method, repr(sorted(model.settings.items())), model.n_curves]),
    }
    if scores:
        found["transform"] = model.transform(data)
    if model.domain.is_curve and model.space.is_linear:
        paths = model.trajectories(model.visits(data)[:6])
        found["trajectories"] = np.array([paths.fitted, paths.lower, paths.upper])
    return found


def results(name, saved, data):
    if name != "regression":
        return model_results(saved, data, scores=name != "part")
    return {
        **model_results(saved.model, data),
        "band": np.array(saved.band()),
        "predictions": np.array(saved.predict_interval(data, ARMS)),
        "errors": saved.standard_errors,
    }
