"""Files that appear whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """A scratch folder whose files replace those in `folder`, once all have been written."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".eigencurve-", dir=folder) as scratch:
        yield Path(scratch)
        written = sorted(Path(scratch).iterdir())
        for path in written:
            if (folder / path.name).is_dir():
                raise IsADirectoryError(f"{folder / path.name} is a folder; give another name.")
        for path in written:
            path.replace(folder / path.name)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch file that then replaces `path`."""
    target = Path(path).expanduser()
    with staging(target.parent) as scratch:
        yield scratch / target.name
