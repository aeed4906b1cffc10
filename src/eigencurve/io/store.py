"""Models on disk: a NumPy .npz archive of plain arrays and one JSON description, with no pickle."""

import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve import __version__
from eigencurve.forecasting import Forecast
from eigencurve.io import format1
from eigencurve.io.atomic import replacing
from eigencurve.io.records import BY_CLASS, BY_TAG
from eigencurve.model import Model
from eigencurve.multilevel import Levels
from eigencurve.numerics import Array
from eigencurve.regression import Regression

FORMAT_VERSION = 2
#: From each older format to the next.
_UPGRADES = {1: format1.upgrade}


class _NeedsNewer(Exception):
    """The file has something that this version does not know."""


def _encode(value: Any, arrays: dict[str, Array], path: str) -> Any:
    if isinstance(value, np.ndarray):
        if value.dtype.kind in "OT":
            cells = (
                item.item() if isinstance(item, np.generic) else item for item in value.tolist()
            )
            plain = [item if isinstance(item, str | int | float) else str(item) for item in cells]
            return {"labels": plain}
        arrays[path] = value
        return {"array": path}
    if record := BY_CLASS.get(type(value)):
        fields = {
            key: _encode(getattr(value, name), arrays, f"{path}.{key}")
            for key, name in record.fields.items()
        }
        return {"tag": record.tag, "fields": fields}
    if isinstance(value, dict):
        items = enumerate(value.items())
        return {
            "items": [[key, _encode(item, arrays, f"{path}.{at}")] for at, (key, item) in items]
        }
    if isinstance(value, tuple | list):
        return [_encode(item, arrays, f"{path}.{at}") for at, item in enumerate(value)]
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    if not isinstance(value, np.generic | str | int | float | None):
        raise TypeError(f"A {type(value).__name__} cannot be saved until it has a Record.")
    return value.item() if isinstance(value, np.generic) else value


def _decode(node: Any, arrays: Any) -> Any:
    match node:
        case {"array": key}:
            return arrays[key]
        case {"labels": labels}:
            return np.array(labels, dtype=object)
        case {"float": text}:
            return float(text)
        case {"tag": tag, "fields": fields}:
            record = BY_TAG.get(tag)
            if record is None or fields.keys() - record.fields.keys():
                raise _NeedsNewer(f"an unknown {tag!r} record")
            return record.kind(**{record.fields[k]: _decode(v, arrays) for k, v in fields.items()})
        case {"items": items}:
            return {key: _decode(item, arrays) for key, item in items}
        case list():
            return tuple(_decode(item, arrays) for item in node)
    return node


def save(model: Model | Levels | Regression | Forecast, path: str | os.PathLike[str]) -> None:
    """Write a model, two levels, a regression or a forecast to exactly this path.

    A model's file holds its ids (n,) and scores (n, K), but neither curves nor covariates.

    Examples
    --------
    >>> import eigencurve as ec
    >>> from tempfile import TemporaryDirectory
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> with TemporaryDirectory() as folder:
    ...     ec.save(ec.fit(heights, age, n_components=2), f"{folder}/growth.npz")
    """
    if not isinstance(model, Model | Levels | Regression | Forecast):
        raise TypeError(
            f"save needs a Model, such as an estimator's model_, not {type(model).__name__}."
        )
    arrays: dict[str, Any] = {}
    about = {
        "format": FORMAT_VERSION,
        "eigencurve": __version__,
        "model": _encode(model, arrays, "model"),
    }
    with replacing(path) as scratch, scratch.open("wb") as file:
        np.savez(file, description=np.frombuffer(json.dumps(about).encode(), np.uint8), **arrays)


def load(path: str | os.PathLike[str]) -> Any:
    """The Model, Levels, Regression or Forecast that `save` wrote. No code in the file is run.

    Examples
    --------
    >>> import eigencurve as ec
    >>> from tempfile import TemporaryDirectory
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> with TemporaryDirectory() as folder:
    ...     ec.save(ec.fit(heights, age, n_components=2), f"{folder}/growth.npz")
    ...     model = ec.load(f"{folder}/growth.npz")
    >>> model.transform(heights[:5]).shape
    (5, 2)
    """
    with Path(path).expanduser().open("rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            about = json.loads(arrays["description"].tobytes())
            if about["format"] > FORMAT_VERSION:
                raise _NeedsNewer(f"format {about['format']}")
            description = about["model"]
            for version in range(about["format"], FORMAT_VERSION):
                description = _UPGRADES[version](description, arrays)
            return _decode(description, arrays)
        except _NeedsNewer as what:
            raise ValueError(
                f"{path} has {what}, from a newer eigencurve ({about.get('eigencurve')}); "
                "upgrade to open it."
            ) from None
        except MemoryError:
            raise
        except Exception as error:  # zipfile and NumPy report damage in a dozen kinds of error
            raise ValueError(
                f"{path} is damaged, or is not an eigencurve model ({error})."
            ) from error
