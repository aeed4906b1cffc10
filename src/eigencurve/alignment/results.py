"""What an alignment gives, for one channel or for several."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from eigencurve.alignment.applying import apply_warps
from eigencurve.alignment.warps import phase_share
from eigencurve.data import Curves
from eigencurve.numerics import Array


@dataclass(frozen=True, eq=False, repr=False)
class Alignment:
    """`aligned[i]` is curve i at the times `warps[i]`; both have shape (n, m).

    A warp below the diagonal belongs to a curve that is early. `mean` is the Karcher mean.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> result = ec.align(heights[:10], age)
    >>> result.apply(ec.basis.derivative(heights[:10], age)).values.shape
    (10, 31)
    """

    curves: Curves
    warps: Array
    aligned: Array
    mean: Array
    converged: bool
    iterations: int
    #: Whether the warps were found from smoothed curves.
    smoothed: bool

    @property
    def grid(self) -> Array:
        return self.curves.grid

    @property
    def ids(self) -> Array:
        return self.curves.ids

    @property
    def phase_share(self) -> float:
        """The share of variance that is timing; the rest is amplitude."""
        order = self.curves.axes[0].order
        return phase_share(self.aligned[:, order], self.warps[:, order], self.grid[order])

    def apply(self, data: Any, grid: Any = None) -> Any:
        """Other data of the same subjects, matched by id, in aligned time.

        Curves stay on their own grid, which needs the same unit of time as the alignment's; those
        without a grid are taken to be on that one. Visits keep their values and move in time.
        A mapping of either gives a dict.
        """
        if isinstance(data, Mapping):
            return {name: self.apply(each, grid) for name, each in data.items()}
        return apply_warps(self.curves, self.warps, data, grid)

    def __repr__(self) -> str:
        outcome = "converged" if self.converged else "did not converge"
        return (
            f"Alignment of {len(self.warps):,} curves: {outcome} in {self.iterations} rounds; "
            f"{self.phase_share:.0%} of the variance is phase"
        )


@dataclass(frozen=True, eq=False, repr=False)
class JointAlignment:
    """One warp for all of a subject's channels. `result["hip"]` is one channel's `Alignment`.

    `warps` are on `grid`, the finest of the channels'. `aligned` and `mean` are dicts by channel.

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, _ = ec.datasets.load_growth()
    >>> velocity = ec.basis.derivative(heights[:10], age)
    >>> result = ec.align({"height": heights[:10], "velocity": velocity}, age)
    >>> result.warps.shape, result["velocity"].aligned.shape
    ((10, 31), (10, 31))
    """

    channels: dict[str, Alignment]
    #: Each channel's share of the say in the warps.
    weights: dict[str, float]
    #: The channel on whose grid the warps were found.
    finest: Alignment

    def __getitem__(self, name: str) -> Alignment:
        if name not in self.channels:
            raise KeyError(f"No channel {name!r}; this alignment has {list(self.channels)}.")
        return self.channels[name]

    @property
    def warps(self) -> Array:
        return self.finest.warps

    @property
    def grid(self) -> Array:
        return self.finest.grid

    @property
    def ids(self) -> Array:
        return self.finest.ids

    @property
    def converged(self) -> bool:
        return self.finest.converged

    @property
    def iterations(self) -> int:
        return self.finest.iterations

    @property
    def aligned(self) -> dict[str, Array]:
        return {name: each.aligned for name, each in self.channels.items()}

    @property
    def mean(self) -> dict[str, Array]:
        return {name: each.mean for name, each in self.channels.items()}

    @property
    def phase_share(self) -> float:
        """The weighted mean of the channels' shares of variance that are timing."""
        return sum(weight * self[name].phase_share for name, weight in self.weights.items())

    def apply(self, data: Any, grid: Any = None) -> Any:
        """As `Alignment.apply`."""
        return self.finest.apply(data, grid)

    def __repr__(self) -> str:
        outcome = "converged" if self.converged else "did not converge"
        shares = ", ".join(f"{name} {each.phase_share:.0%}" for name, each in self.channels.items())
        return "\n".join(
            [
                f"Alignment of {len(self.warps):,} curves in {len(self.channels)} channels: "
                f"{outcome} in {self.iterations} rounds",
                f"Share of the variance that is phase: {shares}",
                *self.finest.curves.notes,
            ]
        )
