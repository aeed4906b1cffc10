"""How large an eigenvalue independent noise alone can give."""

from typing import Any, NamedTuple

import numpy as np

from eigencurve.numerics import Array

#: The 99% point of the Tracy-Widom law, which the largest eigenvalue of noise follows.
_TRACY_WIDOM = 2.02


def noise_edge(total: Any, peak: Any, rows: Any, cells: Any) -> Any:
    """Judged from what a mode leaves: a `total` variance, of which no cell has more than `peak`.

    With equal cells this is the Marchenko-Pastur edge; otherwise it lies a little above the edge.
    """
    edge = (peak**0.5 + (total / rows) ** 0.5) ** 2
    # Had the mode been noise, it would have taken more than its share out of what is left.
    taken = np.minimum((edge - total / cells) / (total + 1e-300), 1)
    spread = (rows**-0.5 + cells**-0.5) ** (1 / 3) / (rows**0.5 + cells**0.5)
    return edge * (1 + np.maximum(taken, 0)) * (1 + _TRACY_WIDOM * spread)


def count_real(beyond: Array, rank: int) -> int:
    """How many modes are real, given which of the leading ones are `beyond` the noise.

    Equal modes hide each other, so a later one vouches for those before it. But past half the
    `rank`, too little noise is left to judge by, and only an unbroken run counts.
    """
    vouching = np.flatnonzero(beyond[: rank // 2])
    start = vouching[-1] + 1 if len(vouching) else 0
    return int(start + np.append(beyond[start:], False).argmin())


class EvenNoise(NamedTuple):
    """Noise of one variance in all `cells`; the heaviest has `heaviest` times the mean weight."""

    rows: int
    cells: int
    heaviest: float

    def after(self, modes: int) -> "EvenNoise":
        return EvenNoise(self.rows - modes, self.cells - modes, self.heaviest)

    def limit(self, wanted: int, values: Array, total: float) -> int:
        """`wanted`, or fewer if the modes sink into the noise before that."""
        rank = min(self.rows, self.cells)
        last = min(wanted, len(values))
        if last <= rank // 2 and values[last - 1] > self._edge(last, total - values[:last].sum()):
            return wanted
        ranks = np.arange(1, len(values) + 1)
        real = count_real(values > self._edge(ranks, total - values.cumsum()), rank)
        return wanted if real == len(values) else min(wanted, max(real, 1))

    def _edge(self, modes: Any, rest: Any) -> Any:
        rows, cells = np.maximum(self.rows + 1 - modes, 1), np.maximum(self.cells - modes, 1)
        rest = np.maximum(rest, 0)
        return noise_edge(rest, self.heaviest * rest / cells, rows, cells)
