"""Files that appear whole or not at all."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

_PREFIX = ".eigencurve-"


@contextmanager
def staging(folder: Path, stale: Iterable[Path] = ()) -> Iterator[Path]:
    """A scratch folder whose files replace those in `folder`, once all have been written.

    The `stale` files are removed at the same time.
    """
    folder.mkdir(parents=True, exist_ok=True)
    with ExitStack() as stack:
        scratch = _scratch_in(folder, stack)
        try:
            yield scratch
        except OSError as error:
            if error.errno is None or not Path(error.filename or scratch).is_relative_to(scratch):
                raise
            # A full disk names no file, and the scratch folder means nothing to the user.
            name = Path(error.filename or _newest_in(scratch)).relative_to(scratch)
            raise OSError(error.errno, os.strerror(error.errno), str(folder / name)) from error
        written = sorted(scratch.iterdir())
        moves = [_beside_target(path, folder / path.name, stack) for path in written]
        for path, target in moves:
            path.replace(target)
        for path in stale:
            path.unlink(missing_ok=True)


def _scratch_in(folder: Path, stack: ExitStack) -> Path:
    try:
        return Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=_PREFIX, dir=folder)))
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(folder)) from error


def _beside_target(path: Path, name: Path, stack: ExitStack) -> tuple[Path, Path]:
    """A new file with the permissions of the one that it replaces, and on the same disk. That is
    the file which a link points to."""
    target = name.resolve()
    if target.is_dir():
        raise IsADirectoryError(f"{name} is a folder; give another name.")
    if name.is_symlink():
        path = Path(shutil.copy(path, _scratch_in(target.parent, stack)))
    if target.exists():
        shutil.copymode(target, path)
    return path, target


def _newest_in(folder: Path) -> Path:
    return max(folder.iterdir(), key=lambda path: path.stat().st_mtime_ns, default=folder)


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """A scratch file that then replaces `path`. A device or a pipe is written as it is."""
    target = Path(path).expanduser()
    if target.exists() and not (target.is_file() or target.is_dir()):
        yield target
        return
    with staging(target.parent) as scratch:
        yield scratch / target.name
