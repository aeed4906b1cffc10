"""Models on disk: a NumPy .npz archive of plain arrays and one JSON description, with no pickle."""

import dataclasses
import json
import os
import zipfile
import zlib
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve import __version__
from eigencurve.alignment.registration import Registration
from eigencurve.alignment.space import ElasticSpace
from eigencurve.data import Axis, Domain
from eigencurve.io.atomic import replacing
from eigencurve.model import Model
from eigencurve.model.process import Draws, Process
from eigencurve.model.scoring import Conditional, Integral
from eigencurve.model.space import Scaled, Space
from eigencurve.numerics import Array
from eigencurve.regression import Covariates, Regression

#: The names and fields of these classes are the format. Changing one needs a new version here,
#: and a migration in `load`.
FORMAT_VERSION = 1
_CLASSES = {
    kind.__name__: kind
    for kind in (
        Model,
        Regression,
        Covariates,
        Domain,
        Axis,
        Space,
        Scaled,
        ElasticSpace,
        Registration,
        Integral,
        Conditional,
        Process,
        Draws,
    )
}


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
    if type(value).__name__ in _CLASSES:
        fields = {
            f.name: _encode(getattr(value, f.name), arrays, f"{path}.{f.name}")
            for f in dataclasses.fields(value)
        }
        return {"class": type(value).__name__, "fields": fields}
    if isinstance(value, dict):
        items = enumerate(value.items())
        return {
            "items": [[key, _encode(item, arrays, f"{path}.{at}")] for at, (key, item) in items]
        }
    if isinstance(value, tuple | list):
        return [_encode(item, arrays, f"{path}.{at}") for at, item in enumerate(value)]
    if isinstance(value, float) and not np.isfinite(value):
        return {"float": str(value)}
    return value.item() if isinstance(value, np.generic) else value


def _decode(node: Any, arrays: Any) -> Any:
    match node:
        case {"array": key}:
            return arrays[key]
        case {"labels": labels}:
            return np.array(labels, dtype=object)
        case {"float": text}:
            return float(text)
        case {"class": name, "fields": fields}:
            return _CLASSES[name](**{key: _decode(item, arrays) for key, item in fields.items()})
        case {"items": items}:
            return {key: _decode(item, arrays) for key, item in items}
        case list():
            return tuple(_decode(item, arrays) for item in node)
    return node


def save(model: Model | Regression, path: str | os.PathLike[str]) -> None:
    """Write a model or a regression to exactly this path. The curves themselves are not stored."""
    if not isinstance(model, Model | Regression):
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
    """The Model or Regression that `save` wrote."""
    with Path(path).expanduser().open("rb") as file:
        try:
            arrays = np.lib.npyio.NpzFile(file, allow_pickle=False)
            about = json.loads(arrays["description"].tobytes())
            if about["format"] <= FORMAT_VERSION:
                return _decode(about["model"], arrays)
        except (
            zipfile.BadZipFile,
            zlib.error,
            EOFError,
            KeyError,
            TypeError,
            ValueError,
            OSError,
            NotImplementedError,
        ) as error:
            raise ValueError(
                f"{path} is damaged, or is not an eigencurve model ({error})."
            ) from error
    raise ValueError(
        f"{path} has format {about['format']}, from a newer eigencurve "
        f"({about.get('eigencurve')}); upgrade to open it."
    )
