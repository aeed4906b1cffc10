"""Elastic analysis: curves split into their shape (amplitude) and their timing (phase)."""

from eigencurve.alignment.align import align
from eigencurve.alignment.dicts import horiz_fpca, joint_fpca, vert_fpca
from eigencurve.alignment.fpca import fit_elastic
from eigencurve.alignment.pair import PairAlignment, align_pair
from eigencurve.alignment.results import Alignment, JointAlignment

__all__ = [
    "Alignment",
    "JointAlignment",
    "PairAlignment",
    "align",
    "align_pair",
    "fit_elastic",
    "horiz_fpca",
    "joint_fpca",
    "vert_fpca",
]
