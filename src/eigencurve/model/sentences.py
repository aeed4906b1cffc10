"""Each mode in words, worked out from its shape."""

import re
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from eigencurve.data import Axis, Domain
from eigencurve.data.panes import Pane, panes
from eigencurve.data.wording import listing, place
from eigencurve.model.model import Model
from eigencurve.numerics import Array

Words = tuple[str, str]
_HIGHER: Words = ("higher", "lower")
#: A stretch or a variable with less than this share of a mode's sum of squares goes unsaid.
_MINOR = 0.04
#: Under this share of its peak, a mode changes little.
_SLIGHT = 0.2
#: A mode that changes much on under this share of its axis has peaks, as a spectrum does.
_PEAKS = 0.15
#: More stretches or variables than these make no sentence.
_MOST_STRETCHES, _MOST_NAMED = 4, 4


def mode_sentence(model: Model, k: int) -> str:
    """What a high score on mode k, counted from 0, means on the data's own scale."""
    if (own := model.recipe.view.sentence) is not None:
        return own(model, k)
    scores = np.zeros((2, model.n_components))
    scores[:, k] = np.array([-1, 1]) * np.sqrt(model.eigenvalues[k])
    low, high = model.inverse_transform(scores)
    return f"With a high score, {shape_words(model.domain, (high - low) / cell_scales(model))}."


def cell_scales(model: Model) -> Array:
    """What each cell was divided by for the fit: its variable's standard deviation, or 1."""
    ones = np.ones(model.domain.size)
    return model.domain.unflatten(1 / model.space.per_unit(ones) if model.space.is_linear else ones)


def shape_words(domain: Domain, change: Array, words: Words = _HIGHER) -> str:
    """As in "height is higher before age 13 and lower after"; a clause for each variable."""
    parts, weights = panes(domain), domain.unflatten(domain.weights, fill=0.0)
    change = np.nan_to_num(change / (np.nanmax(np.abs(change)) or 1))
    squares = np.array([np.nansum(pane.of(weights * change**2)) for pane in parts])
    clauses, unchanged = [], []
    for pane, square in zip(parts, squares):
        if square <= _MINOR * squares.max():
            unchanged.append(_subject(pane))
            continue
        describe = {"line": _line_words, "bars": _variable_words, "image": _image_words}[pane.form]
        text = describe(
            pane, np.nan_to_num(pane.of(change)), np.nan_to_num(pane.of(weights)), words
        )
        clauses.append(text if pane.form == "bars" else f"{_subject(pane)} is {text}")
    if unchanged:
        clauses.append(f"there is little change in {listing(unchanged)}")
    return "; ".join(clauses)


def _subject(pane: Pane) -> str:
    """The variable's name, or else what is measured, without its unit."""
    if pane.variable and pane.label.startswith(f"{pane.variable}: "):
        return pane.variable
    return "the value" if pane.label == "value" else re.sub(r" [(\[].*[)\]]$", "", pane.label)


class _Stretch(NamedTuple):
    """Points `first` to `last`. They have one sign, but for stretches too slight to mention."""

    first: int
    last: int
    is_up: bool


def _stretches(change: Array, weights: Array) -> list[_Stretch]:
    edges = np.r_[0, np.flatnonzero(np.diff(change > 0)) + 1, len(change)]
    shares = np.add.reduceat(weights * change**2, edges[:-1]) / (weights @ change**2)
    found: list[_Stretch] = []
    for (start, stop), share in zip(pairwise(edges), shares):
        if share < _MINOR * shares.max():
            continue
        is_up = bool(change[start] > 0)
        if found and found[-1].is_up == is_up:
            start = found.pop().first
        found.append(_Stretch(start, stop - 1, is_up))
    return found


def _line_words(pane: Pane, change: Array, weights: Array, words: Words) -> str:
    axis, stretches = pane.axes[0], _stretches(change, weights)
    said = [words[not stretch.is_up] for stretch in stretches]
    if len(stretches) == 1:
        return _one_way(axis, change if stretches[0].is_up else -change, weights, said[0])
    top, bottom = (place(axis, axis.points[at]) for at in (change.argmax(), change.argmin()))
    if weights @ (np.abs(change) >= _SLIGHT * np.abs(change).max()) < _PEAKS * weights.sum():
        return f"changed at a few peaks, above all {words[0]} at {top} and {words[1]} at {bottom}"
    if len(stretches) > _MOST_STRETCHES:
        return f"up and down in turn, above all {words[0]} at {top} and {words[1]} at {bottom}"
    turns = [_turn(axis, change, before, after) for before, after in pairwise(stretches)]
    if len(turns) == 1:
        return f"{said[0]} before {place(axis, turns[0])} and {said[1]} after"
    middle = [f"{word} from {place(axis, *ends)}" for word, ends in zip(said[1:], pairwise(turns))]
    if len(turns) == 2:
        return f"{middle[0]}, and {said[0]} before and after"
    return f"{said[0]} at first, {', '.join(middle)}, and {said[-1]} after"


def _turn(axis: Axis, change: Array, before: _Stretch, after: _Stretch) -> float:
    """Where the line between the ends of two stretches crosses zero."""
    left, right = np.abs(change[[before.last, after.first]])
    start, stop = axis.points[[before.last, after.first]]
    return start + (stop - start) * left / (left + right)


def _one_way(axis: Axis, change: Array, weights: Array, word: str) -> str:
    """Of a function that is positive wherever it matters."""
    peak, seen = place(axis, axis.points[change.argmax()]), weights > 0
    marked = np.flatnonzero(change >= _SLIGHT * change.max())
    is_wide = weights[marked].sum() > weights.sum() / 2
    if is_wide and (change[seen] >= 0).all():
        is_age = axis.label.lower().split()[:1] == ["age"]
        everywhere = f"{word} {'at all ages' if is_age else 'throughout'}"
        is_even = change[seen].min() > (1 - 2 * _SLIGHT) * change.max()
        return everywhere if is_even else f"{everywhere}, most at {peak}"
    squares = weights * change**2
    is_shifted = weights @ (change > 0) > (1 - _MINOR) * weights.sum()
    if is_shifted and squares[marked].sum() < (1 - _SLIGHT) * squares.sum():
        return f"{word} nearly everywhere, most at {peak}"
    if len(marked) == 1:
        return f"{word} at {peak}, with little change elsewhere"
    if weights[marked].sum() < (1 - _SLIGHT) * weights[marked[0] : marked[-1] + 1].sum():
        return f"{word} in places, most at {peak}"
    return f"{word} from {place(axis, *axis.points[marked[[0, -1]]])}, most at {peak}"


def _variable_words(pane: Pane, change: Array, weights: Array, words: Words) -> str:
    names, order = pane.axes[0].names or (), np.argsort(-np.abs(change), kind="stable")
    large = order[np.abs(change[order]) >= 2 * _SLIGHT * np.abs(change).max()]
    clauses = []
    for word, own in zip(words, (large[change[large] > 0], large[change[large] < 0])):
        named = [names[at] for at in own]
        if len(named) > _MOST_NAMED + 1:
            named[_MOST_NAMED:] = [f"{len(named) - _MOST_NAMED:,} more"]
        clauses += [f"{listing(named)} {'are' if len(own) > 1 else 'is'} {word}"] if named else []
    return ", but ".join(clauses)


def _image_words(pane: Pane, change: Array, weights: Array, words: Words) -> str:
    def spot(cell: np.intp) -> str:
        indices = zip(pane.further + pane.axes, np.unravel_index(cell, change.shape))
        return f"({', '.join(place(axis, axis.points[at]) for axis, at in indices)})"

    up, down = (np.sum(weights * change**2, where=side) for side in (change > 0, change < 0))
    top, bottom = spot(change.argmax()), spot(change.argmin())
    if min(up, down) > _MINOR * max(up, down):
        return f"{words[0]} around {top} and {words[1]} around {bottom}"
    word, peak, change = (words[0], top, change) if up > down else (words[1], bottom, -change)
    is_wide = weights[change > _SLIGHT / 2 * change.max()].sum() > (1 - _SLIGHT) * weights.sum()
    return f"{word} nearly everywhere, most at {peak}" if is_wide else f"{word} around {peak}"
