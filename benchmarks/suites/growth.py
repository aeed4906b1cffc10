"""Every public function at three sizes, to show that time and memory grow only as the data does."""

import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from timing import duration, header, once, peak_bytes, row

import eigencurve as ec

T = np.linspace(0, 1, 120) ** 1.2


def calls(count, folder):
    values = ec.simulation.simulate(count, T, 7, "wiener", seed=8, mean=np.sin, noise=0.1)
    gappy = np.where(np.random.default_rng(0).random(values.shape) < 0.05, np.nan, values)
    visits, response = ec.simulation.sparsify(values, T), values[:, 30] + np.sin(np.arange(count))
    model, sparse, elastic = ec.fit(values, T, 4), ec.fit(visits), ec.fit_elastic(values, T, 4)
    frame, few = pd.DataFrame(values, columns=T), visits[: count // 20]
    frame.to_csv(folder / "data.csv", index=False)

    def draw(axes):
        np.ravel(axes)[0].figure.canvas.draw()
        plt.close("all")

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


def main():
    header("call, on 120 points", "60 curves", "3,000", "30,000", "time grows", "memory grows")
    with tempfile.TemporaryDirectory() as folder:
        measured = []
        for count in (60, 3000, 30_000):
            named = calls(count, Path(folder))
            measured.append([(peak_bytes(call), once(call)) for call in named.values()])
    for name, small, usual, large in zip(named, *measured):
        times = [duration(each[1]) for each in (small, usual, large)]
        row(name, *times, f"{large[1] / usual[1]:.0f}x", f"{large[0] / usual[0]:.0f}x")
