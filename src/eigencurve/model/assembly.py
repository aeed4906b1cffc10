"""From what a method estimated to a Model, by the conventions that all methods keep."""

import warnings
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from eigencurve.data import Domain
from eigencurve.data.intake import Sample
from eigencurve.model.model import Method, Model
from eigencurve.model.scorer import Scorer
from eigencurve.model.space import Space
from eigencurve.numerics import Array

NO_VARIATION = "The data has no variation: every curve is the same, so there are no modes to find."
ONE_VISIT_EACH = (
    "Every subject has one visit time, so nothing shows how values vary together; "
    "some subjects need two or more."
)


class Estimate(NamedTuple):
    """What a solver found. `assemble` takes over its arrays, and changes their signs in place."""

    space: Space
    centre: Array
    #: The components to keep. `eigenvalues` descend, and may go on beyond them.
    basis: Array
    eigenvalues: Array
    total_variance: float
    scorer: Scorer
    #: The training scores, if the solver has them anyway; otherwise the scorer finds them.
    scores: Array | None = None
    noise_variance: float = 0.0
    converged: bool = True
    iterations: int = 0
    #: False if even the first mode could be noise.
    stands_out: bool = True
    #: How the fit disagrees with its own data.
    failures: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


class Trial(NamedTuple):
    """A finished fit that may yet lose to another, and so has not warned of anything."""

    recipe: Method
    estimate: Estimate
    sample: Sample
    #: Whether a calculation by hand predicts held-out values clearly better.
    outdone: bool = False

    @property
    def is_sound(self) -> bool:
        return self.estimate.converged and not self.estimate.failures

    def accept(self) -> Model:
        return assemble(self.recipe, self.estimate, self.sample)


def signs(basis: Array, domain: Domain) -> Array:
    """The sign rule: a component is positive where it first comes within 1% of its largest size."""
    basis = basis * np.sqrt(domain.measures()) if domain.parts else basis
    ordered = basis.take(domain.reading_order(), axis=1)
    size = np.abs(ordered)
    first = (size >= 0.99 * size.max(axis=1, keepdims=True)).argmax(axis=1)
    return np.copysign(1.0, ordered[np.arange(len(basis)), first])


def assemble(
    recipe: Method, estimate: Estimate, sample: Sample, domain: Domain | None = None
) -> Model:
    """The model of a sample. `domain` is the data's, if that is not the space's own."""
    basis, count = estimate.basis, len(estimate.basis)
    scores = np.empty((0, count)) if estimate.scores is None else estimate.scores
    flips = signs(basis, estimate.space.domain)
    if flips.min(initial=1) < 0:
        basis *= flips[:, None]
        scores *= flips
    doubts: tuple[str, ...] = ()
    if estimate.failures:
        doubts = (f"The fit does not match its data: {'; '.join(estimate.failures)}.",)
    left_out = estimate.eigenvalues[count:]
    model = Model(
        recipe=recipe,
        scorer=estimate.scorer,
        domain=domain or estimate.space.domain,
        space=estimate.space,
        centre=estimate.centre,
        basis=basis,
        eigenvalues=estimate.eigenvalues[:count],
        next_eigenvalue=float(left_out[0]) if len(left_out) else 0.0,
        total_variance=estimate.total_variance,
        noise_variance=estimate.noise_variance,
        roster=sample.roster.with_covariates(None),  # a saved model must not give them away
        scores=scores,
        converged=estimate.converged,
        iterations=estimate.iterations,
        stands_out=estimate.stands_out,
        notes=(*doubts, *sample.notes, *estimate.notes),
        reading=dict(sample.reading),
    )
    if not model.converged:
        message = f"{recipe.title} did not converge: treat its figures as approximate."
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    for message in doubts:
        warnings.warn(message, RuntimeWarning, stacklevel=4)
    if estimate.scores is None:
        model = replace(model, scores=model.scorer.scores(model, sample))
    return replace(model, scorer=model.scorer.remembering(model, sample))
