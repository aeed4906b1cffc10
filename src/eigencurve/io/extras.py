"""Libraries that only some formats need."""

import importlib
from typing import Any


def needed(module: str, extra: str, purpose: str) -> Any:
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise ValueError(
            f'{purpose} needs the extra {extra!r}: pip install "eigencurve[{extra}]".'
        ) from error
