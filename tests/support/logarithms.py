"""A whole new method in one file: the PCA of logarithms."""

from dataclasses import dataclass

import numpy as np

from eigencurve.dense.methods import OnGrid
from eigencurve.io.records import Record, register
from eigencurve.model.space import Space
from eigencurve.numerics.blocks import Rows


@dataclass(frozen=True, eq=False)
class Logarithms(Space):
    is_linear = False

    def encode(self, rows):
        return Rows(np.log(rows.read()))

    def decode(self, points):
        return np.exp(points)


@dataclass(frozen=True)
class LogPCA(OnGrid):
    name = "log"
    title = "PCA of logarithms"

    def space(self, curves, domain):
        return Logarithms(domain)


register(Record("log", LogPCA), Record("log-space", Logarithms, "domain"))
