"""Timing beside peers, on a machine whose speed drifts."""

import time
import tracemalloc


def once(function):
    start = time.perf_counter()
    function()
    return time.perf_counter() - start


def race(ours, peers, seconds=1.5):
    """Our best time, the fastest peer's name, and its best time.

    Contenders take turns, so that drift affects all alike. One that is far behind drops out.
    """
    ours()
    contenders = {None: ours, **peers}
    best = {name: once(function) for name, function in contenders.items()}
    for _ in range(3):
        leader = min(best[name] for name in peers)
        for name, function in contenders.items():
            if name is not None and (best[name] > 4 * leader + 0.1 or best[name] > 5 * seconds):
                continue
            time.sleep(0.15)  # lets the last contender's idle BLAS threads stop spinning
            end = time.perf_counter() + seconds / 8
            best[name] = min(best[name], once(function))
            while time.perf_counter() < end:
                best[name] = min(best[name], once(function))
    fastest = min(peers, key=best.get)
    return best[None], fastest, best[fastest]


def peak_bytes(function):
    """The most memory that the call holds in arrays at any moment."""
    tracemalloc.start()
    function()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def header(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    """A row of a Markdown table."""
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 1 else f"{1000 * seconds:.3g} ms"


def versus(ours, peers, seconds=1.5):
    """The cells of a race: our time, the fastest peer with its time, and the ratio."""
    mine, name, theirs = race(ours, peers, seconds)
    ratio = theirs / mine
    return duration(mine), f"{name} {duration(theirs)}", f"{ratio:.{int(ratio < 20)}f}x"
