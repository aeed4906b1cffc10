"""Every public function at three sizes, to show that time and memory grow only as the data does."""

import contextlib
import io
import tempfile
from functools import partial
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from timing import duration, header, once, peak_bytes, row

import eigencurve as ec
from eigencurve.cli import main as command

T = np.linspace(0, 1, 120) ** 1.2


def draw(axes):
    np.ravel(axes)[0].figure.canvas.draw()
    plt.close("all")


def calls(count, folder):
    values = ec.simulation.simulate(count, T, 7, "wiener", seed=8, mean=np.sin, noise=0.1)
    gappy = np.where(np.random.default_rng(0).random(values.shape) < 0.05, np.nan, values)
    visits, response = ec.simulation.sparsify(values, T), values[:, 30] + np.sin(np.arange(count))
    model, sparse, elastic = ec.fit(values, T, 4), ec.fit(visits), ec.fit_elastic(values, T, 4)
    frame, few = pd.DataFrame(values, columns=T), visits[: count // 20]
    frame.to_csv(folder / "data.csv", index=False)

    return {
        "fit": lambda: ec.fit(values, T),
        "fit, a frame": lambda: ec.fit(frame),
        "fit, smooth": lambda: ec.fit(values, T, smooth=True),
        "fit, cv": lambda: ec.fit(values, T, "cv"),
        "fit, gaps": lambda: ec.fit(gappy, T),
        "fit, visits": lambda: ec.fit(visits),
        "fit, pace with cv": lambda: ec.fit(visits, method="pace", bandwidth="cv"),
        "pca, scaled": lambda: ec.pca(values, scale=True),
        "fit_multivariate": lambda: ec.fit_multivariate({"a": values, "b": values[:, ::2]}),
        "fit_elastic": lambda: ec.fit_elastic(values, T),
        "FPCA.fit_transform": lambda: ec.FPCA(4, T).fit_transform(values),
        "FPCA.partial_fit": lambda: ec.FPCA(4, T).partial_fit(values),
        "FPCRegressor.fit": lambda: ec.FPCRegressor(grid=T).fit(values, response),
        "reconstruct": lambda: model.reconstruct(values),
        "reconstruct, gaps": lambda: model.reconstruct(gappy),
        "reconstruct, visits by a dense model": lambda: model.reconstruct(visits),
        "reconstruct, elastic": lambda: elastic.reconstruct(values),
        "trajectories": lambda: sparse.trajectories(visits),
        "trajectories, simultaneous, 5% of subjects": lambda: sparse.trajectories(
            few, simultaneous=True
        ),
        "outliers": lambda: ec.outliers(model, values),
        "outliers, visits": lambda: ec.outliers(sparse, visits),
        "bootstrap": lambda: ec.bootstrap(model, values).components,
        "varimax": lambda: ec.varimax(model),
        "basis.derivative": lambda: ec.basis.derivative(values, T),
        "read": lambda: ec.read(folder / "data.csv", quiet=True),
        "save and load": lambda: (ec.save(sparse, folder / "m"), ec.load(folder / "m")),
        "write_report": lambda: ec.write_report(model, values, folder / "report.html"),
        "plot.curves": lambda: draw(ec.plot.curves(values, T)),
        "plot.scores": lambda: draw(ec.plot.scores(model, response)),
    }


def studies(count, folder):
    """Groups, markers, families, subjects and series."""
    rng = np.random.default_rng(0)
    values = ec.simulation.simulate(count, T, 7, "wiener", seed=8, mean=np.sin, noise=0.1)
    meta = {"arm": np.arange(count) % 2, "age": rng.normal(size=count)}
    curves, days = (
        ec.Curves(values, T, meta=meta),
        ec.Curves(values, T, subjects=np.arange(count) // 5),
    )
    visits = ec.simulation.sparsify(values, T)
    markers = {"a": visits, "b": ec.simulation.sparsify(values[:, ::-1], T, seed=1)}
    binary = 1.0 * (values > rng.logistic(size=values.shape))
    counts, readings = rng.poisson(np.exp(values)), dict(enumerate(values))
    labels = values[:, 60] + meta["age"] > 0
    classes = np.digitize(values[:, 60] + meta["age"], [0, 1])
    model, sparse, effect = ec.fit(curves, None, 4), ec.fit(visits), ec.compare(curves, "arm")
    aligned, channels = ec.align(values, T), {"a": values, "b": values**2}
    return {
        "fit, robust": lambda: ec.fit(curves, robust=True),
        "fit, covariates": lambda: ec.fit(curves, covariates=["arm", "age"]),
        "fit, lognormal": lambda: ec.fit(np.exp(values), T, family="lognormal"),
        "fit, binomial": lambda: ec.fit(binary, T, family="binomial"),
        "fit, poisson": lambda: ec.fit(counts, T, family="poisson"),
        "fit, density": lambda: ec.fit(readings, family="density"),
        "fit_multivariate, markers": lambda: ec.fit_multivariate(markers),
        "fit_multilevel": lambda: ec.fit_multilevel(days),
        "compare": lambda: ec.compare(curves, "arm"),
        "compare, visits": lambda: ec.compare(visits, meta["arm"]),
        "forecast": lambda: ec.forecast(curves, steps=3, season=7),
        "regress, logistic": lambda: repr(ec.regress(model, labels)),
        "FPCA, binomial": lambda: ec.FPCA(grid=T, family="binomial").fit_transform(binary),
        "FPCA, robust": lambda: ec.FPCA(grid=T, robust=True).fit_transform(values),
        "FPCClassifier.fit, two classes": lambda: ec.FPCClassifier(grid=T).fit(values, labels),
        "FPCClassifier.fit, three": lambda: ec.FPCClassifier(grid=T).fit(values, classes),
        "CurveSmoother": lambda: ec.CurveSmoother(grid=T).fit_transform(values),
        "align, two channels": lambda: ec.align(channels, T),
        "Alignment.apply": lambda: aligned.apply(values),
        "predict": lambda: sparse.predict(visits),
        "trajectories, derivative": lambda: sparse.trajectories(visits, derivative=1),
        "discounted": lambda: sparse.discounted(visits),
        "varimax, scaled": lambda: ec.varimax(model, scaled=True),
        "to_pandas and to_xarray": lambda: (model.to_pandas(curves), model.to_xarray(curves)),
        "plot.effect": lambda: draw(ec.plot.effect(effect)),
        "plot.distances": lambda: draw(ec.plot.distances(model, curves)),
    }


def commands(count, folder):
    """In this process, so without the half second in which the libraries load."""
    values = ec.simulation.simulate(count, T, 7, "wiener", seed=8, mean=np.sin, noise=0.1)
    binary = 1 * (values > np.random.default_rng(0).logistic(size=values.shape))
    for name, own in (("curves", values), ("binary", binary)):
        table = pd.DataFrame(own, columns=T.round(5))
        table = table.assign(arm=np.arange(count) % 2, person=np.arange(count) // 5)
        table.to_csv(folder / f"{name}.csv", index=False)

    def run(line):
        words = [str(folder / word) if "." in word else word for word in line.split()]
        with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()):
            if command([*words, *["-o", str(folder / words[0])] * (words[0] != "inspect")]):
                raise RuntimeError(f"eigencurve {line} failed.")

    lines = (
        "fit curves.csv",
        "score fit/model.npz curves.csv",
        "fit curves.csv --robust --figures",
        "fit curves.csv --response arm",
        "fit curves.csv --levels --subjects person",
        "fit binary.csv --family binomial",
        "compare curves.csv --by arm",
        "forecast curves.csv --exclude person",
        "inspect curves.csv",
    )
    return {f"eigencurve {line}": partial(run, line) for line in lines}


def table(make, counts=(60, 3000, 30_000)):
    header("call, on 120 points", "60 curves", "3,000", "30,000", "time grows", "memory grows")
    with tempfile.TemporaryDirectory() as folder:
        measured = []
        for count in counts:
            named = make(count, Path(folder))
            measured.append([(peak_bytes(call), once(call)) for call in named.values()])
    for name, small, usual, large in zip(named, *measured):
        times = [duration(each[1]) for each in (small, usual, large)]
        row(name, *times, f"{large[1] / usual[1]:.0f}x", f"{large[0] / usual[0]:.0f}x")


def main():
    for make in (calls, studies, commands):
        table(make)
