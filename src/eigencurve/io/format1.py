"""The description of a model in format 1, rewritten in format 2.

This is frozen: it knows the two formats, and none of the classes.
"""

from collections.abc import Mapping
from typing import Any

import numpy as np

_TAGS = {
    "Model": "model",
    "Regression": "regression",
    "Covariates": "covariates",
    "Domain": "domain",
    "Axis": "axis",
    "Space": "space",
    "Scaled": "scaled-space",
    "ElasticSpace": "elastic-space",
    "Registration": "registration",
    "Integral": "integral",
    "Conditional": "conditional",
    "Process": "process",
    "Draws": "draws",
}
_ADDED: dict[str, dict[str, Any]] = {
    "domain": {"headers": None},
    "axis": {"sphere": None},
    "conditional": {"lengths": {"labels": []}},
}


def _record(tag: str, /, **fields: Any) -> dict[str, Any]:
    return {"tag": tag, "fields": fields}


def upgrade(node: Any, arrays: Mapping[str, Any]) -> Any:
    match node:
        case {"class": name, "fields": old}:
            tag = _TAGS[name]
            fields = {key: upgrade(value, arrays) for key, value in old.items()}
            if tag == "process":
                fields["correlation_length"] = fields.pop("reach")
            if tag == "model":
                _upgrade_model(fields, arrays)
            return _record(tag, **fields, **_ADDED.get(tag, {}))
        case {"items": items}:
            return {"items": [[key, upgrade(value, arrays)] for key, value in items]}
        case list():
            return [upgrade(value, arrays) for value in node]
    return node


def _upgrade_model(model: dict[str, Any], arrays: Mapping[str, Any]) -> None:
    method, streamed = model.pop("method"), model.pop("streamed")
    recipe = _recipe(method, dict(model.pop("settings")["items"]), streamed)
    if model["score_covariance"] is not None:
        recipe = _record("rotated", inner=recipe, count=_rotated_count(model, arrays))
    if method == "multivariate" and not model["domain"]["fields"]["parts"]["items"]:
        model["scorer"]["tag"] = "one-variable"
    count, ids = streamed or len(arrays[model["scores"]["array"]]), model.pop("names")
    if ids and "array" in ids and np.array_equal(arrays[ids["array"]], np.arange(count)):
        ids = None  # row numbers, which format 1 could not tell from ids
    model["subjects"] = _record(
        "subjects", count=count, ids=ids, label="id", covariates=None, numbers=None, index=None
    )
    model["recipe"], model["iterations"] = recipe, model["space"]["fields"].pop("iterations", 0)


def _recipe(method: str, settings: dict[str, Any], streamed: int) -> dict[str, Any]:
    match method:
        case "smooth":
            return _record(
                method, penalty=None if settings["smooth"] is True else settings["smooth"]
            )
        case "vector" | "multivariate":
            return _record(method, scale=settings["scale"])
        case "pace":
            return _record(method, bandwidth=settings["bandwidth"])
        case "vertical" | "horizontal" | "joint":
            return _record("elastic", **{"balance": None, **settings})
    return _record("streamed" if streamed else method)


def _rotated_count(model: dict[str, Any], arrays: Mapping[str, Any]) -> int:
    """How many modes were rotated, if some were dropped afterwards: the kept ones lie in the span
    of that many unrotated ones, which the scorer's factor gives."""
    basis, scorer = arrays[model["basis"]["array"]], model["scorer"]["fields"]
    domain = model["space"]["fields"]["domain"]["fields"]
    root = np.sqrt(arrays[domain["weights"]["array"]])
    if "process" in scorer:
        process = {
            key: arrays[scorer["process"]["fields"][key]["array"]] for key in ("points", "factor")
        }
        grid = arrays[domain["axes"][0]["fields"]["points"]["array"]]
        factor = np.array([np.interp(grid, process["points"], f) for f in process["factor"].T])
    else:
        factor = arrays[scorer["factor"]["array"]]
    unrotated = np.linalg.svd(factor * root, full_matrices=False).Vh
    within = np.square(unrotated @ (basis * root).T).sum(axis=1).cumsum()
    spanning = np.flatnonzero(within > len(basis) - 1e-9)
    return int(spanning[0]) + 1 if len(spanning) else len(basis)
