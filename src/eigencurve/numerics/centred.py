"""Products with a centred, weighted matrix that is never formed."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from eigencurve.numerics import Array
from eigencurve.numerics.blocks import CACHE_CELLS, Rows, Sums, add_sums
from eigencurve.numerics.eigen import THREADED_SIDE
from eigencurve.numerics.threads import blas_threads, cores, parallel_map, shares

#: The mean of these many rows is near enough to that of all.
_ORIGIN_ROWS = 32


class NotFinite(ValueError):
    """A sum over the data was not finite. The caller knows how to find and name the cause."""


@dataclass(frozen=True)
class Shift:
    """Brings a block near zero mean and unit size before any product can lose digits."""

    origin: Array | None = None
    gain: float = 1.0
    #: (L, R): remove block @ L @ R, the part that earlier components explain.
    deflation: tuple[Array, Array] | None = None
    #: What blocks are worked on in. Sums over blocks are always in double precision.
    precision: type = np.float64

    def __call__(self, block: Array) -> Array:
        block = (
            block.astype(self.precision, copy=False) if self.origin is None else block - self.origin
        )
        if self.gain != 1:
            block = block * self.gain
        if self.deflation is not None:
            block = block - (block @ self.deflation[0]) @ self.deflation[1]
        return block


def _column_sums(block: Array) -> Array:
    return (np.ones(len(block), block.dtype) @ block).astype(float, copy=False)


def _moments(block: Array) -> Sums:
    return [_column_sums(block), np.einsum("ij,ij->j", block, block)]


@np.errstate(all="ignore")
def _gram_task(shift: Shift, single: bool, block: Array) -> tuple[Sums, None]:
    block = shift(block)
    if not single or block.dtype == np.float32:
        gram = (block.T @ block).astype(float, copy=False)
        return [_column_sums(block), gram.diagonal().copy(), gram], None
    rounded = block.astype(np.float32)
    return [*_moments(block), (rounded.T @ rounded).astype(float)], None


@np.errstate(all="ignore")
def _product_task(
    shift: Shift, factor: Array, moments: bool, keep: bool, block: Array
) -> tuple[Sums, Array | None]:
    block = shift(block)
    projected = block @ factor
    sums = [projected.T @ block]
    if moments:
        sums += _moments(block)
    return sums, projected if keep else None


@np.errstate(all="ignore")
def _project_task(shift: Shift, factor: Array, offset: Array, block: Array) -> tuple[Sums, Array]:
    return [], shift(block) @ factor - offset


def _height(factor: Array, count: int) -> int:
    """Rows per block. OpenBLAS has a faster kernel for products under a million terms."""
    height = min(CACHE_CELLS // len(factor), 1_000_000 // max(factor.size, 1))
    # Otherwise the factor is packed anew for each block, which must be tall enough to repay that.
    return height if height >= 20 else min(max(48, 2 * factor.shape[1]), max(count // 25, 4))


def project(rows: Rows, shift: Shift, factor: Array, offset: Array | float = 0.0) -> Array:
    """shift(rows) @ factor - offset."""
    factor = np.ascontiguousarray(factor, shift.precision)
    task = partial(_project_task, shift, factor, np.asarray(offset))
    return rows.sweep(task, factor.shape[1], _height(factor, rows.shape[0]))[1]


class Centred:
    """A = (shift(rows) - drift) * root, where `drift` is the mean that the shift leaves.

    The first pass, of whichever kind, also finds `drift` and each column's `variance`.
    """

    drift: Array
    variance: Array

    def __init__(self, rows: Rows, shift: Shift, root: Array) -> None:
        self.rows, self.shift, self.root = rows, shift, root
        self.count, self.size = rows.shape
        self.side = min(rows.shape)
        self.measured = False

    @property
    def total(self) -> float:
        return float(self.variance @ self.root**2)

    def _measure(self, sums: Array, squares: Array) -> None:
        if not np.isfinite(squares).all():
            raise NotFinite
        self.drift = sums / self.count
        self.variance = np.maximum(squares - sums * self.drift, 0) / (self.count - 1)
        self.measured = True

    def for_single(self) -> "Centred":
        """The same matrix, read as suits a Gram matrix in single precision.

        Data that is stored so is never widened. An offset costs digits, which crowded
        eigenvalues need, and beside a large Gram matrix it is cheap to remove.
        """
        shift, rows = self.shift, self.rows
        is_raw = shift.deflation is None and shift.gain == 1 and rows.scale is None
        if not is_raw or rows.fill:
            return self
        if shift.origin is None and self.size >= THREADED_SIDE:
            shift = Shift(rows.sample(_ORIGIN_ROWS).mean(axis=0, dtype=float))
        if rows.values.dtype == np.float32:
            origin = None if shift.origin is None else shift.origin.astype(np.float32)
            shift = Shift(origin, precision=np.float32)
        return Centred(rows, shift, self.root)

    def gram(self, single: bool = False) -> Array:
        """A'A / (n - 1). In single precision it is twice as fast, and good to seven digits."""
        height = max(CACHE_CELLS // self.size, min(2048, 16_000_000 // self.size, self.count // 16))
        task = partial(_gram_task, self.shift, single)
        # Each thread holds two Gram matrices, which may add up to a third of the data.
        apart = self.size < THREADED_SIDE or (
            self.rows.in_memory and 6 * cores() * self.size <= self.count
        )
        with blas_threads(1 if apart else cores()):
            (sums, squares, gram), _ = self.rows.sweep(task, height=height, threads=apart)
        self._measure(sums, squares)
        gram -= sums[:, None] * (sums / self.count)
        gram *= self.root[:, None]
        gram *= self.root / (self.count - 1)
        return gram

    def apply(self, vectors: Array, keep: bool) -> tuple[Array, Array]:
        """A'A V / (n - 1) and, if kept, shift(rows) * root @ V, in one pass."""
        factor = np.ascontiguousarray(vectors * self.root[:, None])
        task = partial(_product_task, self.shift, factor, not self.measured, keep)
        (images, *moments), projected = self.rows.sweep(
            task, keep * len(factor.T), _height(factor, self.count)
        )
        if moments:
            self._measure(*moments)
        images -= np.outer(self.count * (self.drift @ factor), self.drift)
        return (images * (self.root / (self.count - 1))).T, projected

    def scores(self, vectors: Array) -> Array:
        """A V."""
        factor = vectors * self.root[:, None]
        shift, mean = self.shift, self.drift
        if shift.origin is not None and shift.deflation is None and shift.gain == 1:
            level = shift.origin * self.root
            # There are no squares here, so this offset is harmless.
            if shift.precision is np.float64 and level @ level < 1e4 * self.total:
                shift, mean = Shift(), mean + shift.origin
        return project(self.rows, shift, factor, mean @ factor)


class Wide(Centred):
    """The same matrix read by columns, for few rows: A A' is then the small side."""

    def __init__(self, rows: Rows, shift: Shift, root: Array) -> None:
        super().__init__(rows, shift, root)
        self._values = rows.values.reshape(self.count, -1)
        self._width = max(CACHE_CELLS // self.count, min(256, self.size // 32), 64)
        self._shares = shares(self.size, least=2 * self._width)
        if shift.deflation is not None:
            plain = Shift(shift.origin, shift.gain)
            self._explained = project(rows, plain, shift.deflation[0])

    def for_single(self) -> Centred:
        return self

    def _slices(self, share: range) -> list[slice]:
        return [slice(at, min(at + self._width, share.stop)) for at in share[:: self._width]]

    def _read(self, part: slice) -> Array:
        columns = part if self.rows.columns is None else self.rows.columns[part]
        origin = None if self.shift.origin is None else self.shift.origin[part]
        block = np.asarray(self._values[:, columns])
        block = block if self.rows.scale is None else block / self.rows.scale[part]
        block = Shift(origin, self.shift.gain)(block)
        if self.shift.deflation is not None:
            block = block - self._explained @ self.shift.deflation[1][:, part]
        return block

    def gram(self, single: bool = False) -> Array:
        """A A' / (n - 1)."""
        sums, squares = np.empty((2, self.size))

        @np.errstate(all="ignore")
        def task(part: slice) -> Sums:
            block = self._read(part)
            sums[part], squares[part] = _moments(block)
            if single:
                block = np.multiply(block, self.root[part], dtype=np.float32, casting="same_kind")
            else:
                block = block * self.root[part]
            return [(block @ block.T).astype(float, copy=False)]

        (products,) = add_sums(
            parallel_map(lambda share: add_sums(map(task, self._slices(share))), self._shares)
        )
        self._measure(sums, squares)
        products -= products.mean(axis=0)
        products -= products.mean(axis=1, keepdims=True)
        return products / (self.count - 1)

    def transposed_times(self, left: Array) -> Array:
        """A' U."""
        left = np.ascontiguousarray((left - left.mean(axis=0)).T)
        product = np.empty((len(left), self.size))

        def fill(share: range) -> None:
            for part in self._slices(share):
                product[:, part] = (left @ self._read(part)) * self.root[part]

        parallel_map(fill, self._shares)
        return product.T
