"""From each variable's own model to the modes that they share."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np

from eigencurve.data import Domain, labels
from eigencurve.data.intake import Sample
from eigencurve.joint.link import Link
from eigencurve.joint.sample import ABSENT, Variables
from eigencurve.joint.scorer import Linked, posteriors
from eigencurve.joint.space import OwnScales
from eigencurve.joint.view import JOINT_VIEW
from eigencurve.model import Estimate, Method, Model, Selection, assemble
from eigencurve.model.space import Scaled, Space
from eigencurve.numerics import Array
from eigencurve.numerics.eigen import modes_of_factor

#: Each variable is fitted with all the modes that it has, but for rounding.
ALL_MODES = 0.9999
#: These many of its modes are linked. Visits show nothing of later ones, and cost their cube.
_MODES_OF_VISITS, _MODES_OF_CURVES = 6, 20
#: With fewer subjects in common, nothing shows how a variable goes with the others.
_LEAST_SHARED = 3


@dataclass(frozen=True)
class Joint(Method):
    """`methods` are those of the variables."""

    methods: dict[str, Method]
    scale: bool = True

    name = "joint-likelihood"
    title = "Multivariate functional PCA (joint likelihood)"
    options = ("scale", "smooth")
    nested = False
    view = JOINT_VIEW

    @property
    def settings(self) -> dict[str, Any]:
        return {"scale": self.scale}

    def fit(self, sample: Sample, domain: Domain, selection: Selection) -> Model:
        variables = cast(Variables, sample)
        if lacking := set(self.methods) - set(variables.samples):
            raise ValueError(f"No subject has {labels.listed(lacking)}.")
        models = {
            name: method.fit(variables.samples[name], domain.parts[name], Selection.of(ALL_MODES))
            for name, method in self.methods.items()
        }
        return self.linking(models, variables, selection)

    def linking(self, models: dict[str, Model], sample: Variables, selection: Selection) -> Model:
        if selection.rule == "cv":
            raise ValueError("n_components='cv' does not apply with visits or smooth variables.")
        models = {name: _leading(model, selection.least) for name, model in models.items()}
        notes = _notes(models, sample)
        domain = Domain.join({name: model.domain for name, model in models.items()})
        link = Link.fitted_to(posteriors(models, sample))
        loadings = _loadings(models, domain)
        factor = np.linalg.cholesky(link.covariance).T @ loadings

        # What lies beyond a variable's linked modes stays its own, and counts in its total.
        variances, scale = np.square(factor).sum(axis=0) * domain.weights, np.ones(domain.size)
        total = 0.0
        for model, where in zip(models.values(), domain.slices().values()):
            own = variances[where].sum() + model.total_variance - model.eigenvalues.sum()
            scale[where] = np.sqrt(own) if self.scale else 1.0
            total += 1.0 if self.scale else own
        deviations, basis = modes_of_factor(factor / scale, domain.weights)
        eigenvalues = np.square(deviations)
        mean = np.concatenate([model.centre for model in models.values()]) + link.mean @ loadings
        estimate = Estimate(
            self._space(models, domain, scale),
            mean / scale,
            basis[: selection.count(eigenvalues, total)],
            eigenvalues,
            total,
            Linked(models, link, loadings / scale),
            converged=link.converged and all(model.converged for model in models.values()),
            stands_out=any(model.stands_out for model in models.values()),
            notes=notes,
        )
        return assemble(self, estimate, sample, domain)

    def _space(self, models: dict[str, Model], domain: Domain, scale: Array) -> Space:
        spaces = {name: model.space for name, model in models.items()}
        if all(space.is_linear for space in spaces.values()):
            return Scaled(domain, scale) if self.scale else Space(domain)
        latent = Domain.join({name: space.domain for name, space in spaces.items()})
        return OwnScales(latent, scale, tuple(spaces.values()))


def fit_jointly(
    fit: Callable[[str], Model], samples: dict[str, Sample], selection: Selection, scale: bool
) -> Model:
    """`fit` gives the named variable's own model, with `ALL_MODES`."""
    _check_overlap(Variables(samples, Domain((), np.ones(1))))
    models = {name: _named(fit, name) for name in samples}
    fitted = {
        name: model.scorer.as_fitted(model, model.conform(samples[name]))
        for name, model in models.items()
    }
    sample = Variables(fitted, Domain.join({name: model.domain for name, model in models.items()}))
    method = Joint({name: model.recipe for name, model in models.items()}, scale)
    return method.linking(models, sample, selection)


def _named(fit: Callable[[str], Model], name: str) -> Model:
    """A variable's errors and warnings say whose they are."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            model = fit(name)
    except ValueError as error:
        raise ValueError(f"{name}: {error}") from error
    for each in caught:
        warnings.warn(f"{name}: {each.message}", each.category, stacklevel=5)
    return model


def _check_overlap(sample: Variables) -> None:
    seen = np.array([places != ABSENT for places in sample.places.values()])
    for (name, own), has in zip(sample.samples.items(), seen):
        shared = np.count_nonzero(has & (seen.sum(axis=0) > 1))
        if len(seen) > 1 and shared < _LEAST_SHARED:
            raise ValueError(
                f"The variables are matched by id, but {name!r} shares {shared} subjects with the "
                f"others. Its ids are {labels.listed(labels.as_text(own.ids))}."
            )


def _leading(model: Model, least: int) -> Model:
    usual = _MODES_OF_VISITS if model.scorer.predicts_scores else _MODES_OF_CURVES
    return model.truncate(max(usual, least))


def _loadings(models: dict[str, Model], domain: Domain) -> Array:
    """A row for each standardised score, which is zero outside its own variable."""
    rows = []
    for model, where in zip(models.values(), domain.slices().values()):
        rows.append(np.zeros((model.n_components, domain.size)))
        rows[-1][:, where] = np.sqrt(model.eigenvalues)[:, None] * model.basis
    return np.vstack(rows)


def _notes(models: dict[str, Model], sample: Variables) -> tuple[str, ...]:
    """A note that several variables have is given once."""
    owners: dict[str, list[str]] = {}
    for name, model in models.items():
        notes = [*model.recipe.remarks, *model.notes]
        if model.noise_variance:
            notes.insert(0, f"The noise variance is {model.noise_variance:.4g}.")
        if len(lacking := sample.ids[sample.places[name] == ABSENT]):
            notes.append(
                f"It is predicted from the other variables for {len(lacking):,} who lack it: "
                f"{labels.listed(labels.as_text(lacking))}."
            )
        for note in notes:
            owners.setdefault(note, []).append(name)
    return tuple(f"{', '.join(names)}: {note}" for note, names in owners.items())
