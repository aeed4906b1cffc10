"""A progress bar that appears only on a terminal, and only once work proves to be long."""

import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_PATIENCE = 1.0
_one_bar = threading.Lock()


@contextmanager
def progress(description: str, total: int | None = None) -> Iterator[Callable[[int], None]]:
    """Gives a function that any thread can call with the amount of work just done."""
    if not (sys.stderr and sys.stderr.isatty() and _one_bar.acquire(blocking=False)):
        yield lambda amount: None
        return
    amounts: list[int] = []
    finished = threading.Event()

    def show() -> None:
        if finished.wait(_PATIENCE):
            return
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
            task = bar.add_task(description, total=total)
            while not finished.wait(0.1):
                bar.update(task, completed=sum(amounts))

    display = threading.Thread(target=show, daemon=True)
    display.start()
    try:
        yield amounts.append
    finally:
        finished.set()
        display.join()
        _one_bar.release()
