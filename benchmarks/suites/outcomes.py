"""ec.regress: whether its bands, tests and cross-validation are honest, and how long they take."""

from dataclasses import replace

import numpy as np
from timing import duration, header, once, row

import eigencurve as ec
from eigencurve.regression.fitting import most_components

T = np.linspace(0, 1, 50)
ORDERS = np.arange(1, 41)
MODES = ec.simulation.eigenfunctions(T, len(ORDERS), "wiener").T
WEIGHTS = ec.Axis(T).weights()
#: The coefficient function, and how fast the modes' standard deviations fall.
TRUTHS = {
    "three modes": (np.array([1, -2, 0.5]) @ MODES[:3], 1),
    "fading": ((2 * (-1.0) ** ORDERS / ORDERS**2) @ MODES, 1),
    "bump": (4 * np.exp(-((T - 0.5) ** 2) / 0.02), 1),
    "bump, smooth curves": (4 * np.exp(-((T - 0.5) ** 2) / 0.02), 2),
    "fifth mode": (MODES[0] + 2 * MODES[4], 1),
    "none": (0 * T, 1),
}


def draw(truth, count, family, seed, repeated=False):
    """Curves and their response. If `repeated`, a subject's 1 to 4 curves share one response."""
    rng, (beta, decay) = np.random.default_rng([seed, count]), TRUTHS[truth]
    scores = rng.normal(size=(count, len(ORDERS)))
    linear = (scores / ORDERS**decay) @ MODES @ (beta * WEIGHTS)
    if family == "gaussian":
        response = linear + 0.5 * rng.normal(size=count)
    else:
        response = linear + rng.logistic(size=count) > 0
    owners = np.arange(count).repeat(rng.integers(1, 5, count) if repeated else 1)
    if repeated:
        scores = 0.9 * scores[owners] + 0.44 * rng.normal(size=(len(owners), len(ORDERS)))
    return ec.Curves((scores / ORDERS**decay) @ MODES, T, subjects=owners), response[owners]


def chosen(curves, response, covariates=None):
    model = ec.fit(curves, n_components=most_components(len(curves)))
    return ec.regress(model, response, covariates, "gcv")


def coverage(truth, count, family, runs):
    """Pointwise; the same as if K had been fixed; simultaneous; and of new responses."""
    covered = []
    for seed in range(runs):
        fit = chosen(*draw(truth, count, family, seed))
        bands = fit.band(), replace(fit, wider=None).band(), fit.band(simultaneous=True)
        beta = TRUTHS[truth][0]  # every curve is zero at the first point, which so says nothing
        inside = [((lower <= beta) & (beta <= upper))[1:] for _, lower, upper in bands]
        curves, response = draw(truth, 50, family, runs + seed)
        _, lower, upper = fit.predict_interval(curves)
        new = np.mean((lower <= response) & (response <= upper))
        covered.append([inside[0].mean(), inside[1].mean(), inside[2].all(), new])
    return np.mean(covered, axis=0)[: 4 if family == "gaussian" else 3]


def bands(family, counts, runs):
    title = f"{family}: band / as if K were fixed / simultaneous"
    header(title + " / new response" * (family == "gaussian"), *(f"n = {n}" for n in counts))
    for truth in TRUTHS:
        cells = (coverage(truth, count, family, runs) for count in counts)
        row(truth, *(" / ".join(f"{share:.3f}" for share in cell) for cell in cells))


def size(family, count, repeated, runs):
    """How often a mode, and a covariate, are significant if nothing predicts the response."""
    p_values = []
    for seed in range(runs):
        curves, response = draw("none", count, family, seed, repeated)
        dose = np.random.default_rng(seed).normal(size=count)[curves.groups]
        p_values.append(ec.regress(ec.fit(curves, n_components=3), response, dose).p_values)
    rejected = np.less(p_values, 0.05)
    return rejected[:, 1:4].mean(), rejected[:, 4].mean()


def sizes_after_choosing(runs=1000):
    """The covariate has no effect, but goes with the modes that have one."""
    header("covariate rejected, K chosen", "n = 30", "n = 100")
    for family in ("gaussian", "binomial"):
        rejected = []
        for count in (30, 100):
            p_values = []
            for seed in range(runs):
                curves, response = draw("bump", count, family, seed)
                dose = curves.values[:, 25] + np.random.default_rng(seed).normal(0, 0.7, count)
                p_values.append(chosen(curves, response, dose).p_values[-1])
            rejected.append(np.mean(np.less(p_values, 0.05)))
        row(family, *(f"{share:.3f}" for share in rejected))


def sizes(runs=1000, counts=(24, 100)):
    header("rejected: a mode / a covariate", *(f"{count} subjects" for count in counts))
    for family in ("gaussian", "binomial"):
        for repeated in (False, True):
            cells = (size(family, count, repeated, runs) for count in counts)
            row(family + ", repeated" * repeated, *(f"{a:.3f} / {b:.3f}" for a, b in cells))


def validation(runs=100):
    header("40 subjects", "fitted", "cross-validated", "on new subjects")
    for family, truth, repeated in [
        ("gaussian", "bump", False),
        ("binomial", "bump", False),
        ("binomial", "none", False),
        ("binomial", "none", True),
    ]:
        found = []
        for seed in range(runs):
            fit = chosen(*draw(truth, 40, family, seed, repeated))
            curves, response = draw(truth, 1000, family, seed, repeated)
            if family == "gaussian":
                found.append([fit.sigma, fit.cv_error, np.std(fit.predict(curves) - response)])
            else:
                new = np.mean(fit.classify(curves) == response)
                found.append([fit.accuracy, fit.cv_accuracy, new])
        name = "error" if family == "gaussian" else "accuracy"
        row(f"{name}, {truth}" + ", repeated" * repeated, *np.mean(found, axis=0).round(3))


def speed():
    header("curves, 30 modes", "response", "fit", "then cross-validation and tests")
    repr(chosen(*draw("bump", 30, "binomial", 0)))  # loads SciPy
    for count in (100, 2_000, 50_000):
        for family in ("gaussian", "binomial"):
            sample, fits = draw("bump", count, family, 0), []
            first = once(lambda sample=sample, fits=fits: fits.append(chosen(*sample)))
            row(f"{count:,}", family, duration(first), duration(once(fits[0].__repr__)))


def main():
    bands("gaussian", (30, 200), 1000)
    bands("binomial", (30, 200), 200)
    sizes()
    sizes_after_choosing()
    validation()
    speed()
