"""The time and the peak private memory of whole programs."""

import contextlib
import subprocess
import sys
import time
from pathlib import Path


def measure(*arguments, cwd):
    """Seconds and bytes for a Python process. Pages of mapped files do not count. Linux only."""
    start, peak = time.perf_counter(), 0
    process = subprocess.Popen(
        [sys.executable, *arguments], cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    while process.poll() is None:
        with contextlib.suppress(OSError, IndexError):
            status = Path(f"/proc/{process.pid}/status").read_text()
            peak = max(peak, 1024 * int(status.split("RssAnon:")[1].split()[0]))
        time.sleep(0.01)
    if process.returncode:
        raise RuntimeError(process.stderr.read().decode())
    return time.perf_counter() - start, peak


def best_of(count, *arguments, cwd):
    return min(measure(*arguments, cwd=cwd) for _ in range(count))
