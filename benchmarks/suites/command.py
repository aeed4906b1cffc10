"""The whole `eigencurve fit` command, report included, against a pandas and scikit-learn script."""

import tempfile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv
from processes import best_of, measure
from timing import duration, header, row

import eigencurve as ec

SCRIPT = """
import pandas as pd
from sklearn.decomposition import PCA
PCA(5).fit_transform(pd.read_csv('data.csv'){})
"""


def sample(count, size):
    return ec.simulation.simulate(
        count, np.linspace(0, 1, size), 9, seed=4, mean=20, noise=0.3
    ).round(3)


def wide():
    values = sample(50_000, 1440)
    columns = {"id": np.arange(50_000), **{f"MIN{at + 1}": c for at, c in enumerate(values.T)}}
    return "50,000 x 1,440", columns, ".set_index('id')", values.nbytes


def long():
    ids, times = np.divmod(np.arange(10_000_000), 100)
    columns = {"id": ids, "time": times / 4, "value": sample(100_000, 100).ravel()}
    return (
        "10 million rows, long",
        columns,
        ".pivot(index='id', columns='time', values='value')",
        3 * times.nbytes,
    )


def main():
    header("input", "eigencurve", "script", "ratio", "peak memory / numbers in the file")
    with tempfile.TemporaryDirectory() as folder:
        path, fit = Path(folder) / "data.csv", ("-m", "eigencurve", "fit", "data.csv")
        row("--help", duration(best_of(5, "-m", "eigencurve", "--help", cwd=folder)[0]), "", "", "")
        row(
            "import eigencurve, first fit",
            duration(
                best_of(5, "-c", "import eigencurve as ec; ec.fit([[1, 2], [3, 5]])", cwd=folder)[0]
            ),
            f"import numpy {duration(best_of(5, '-c', 'import numpy', cwd=folder)[0])}",
            "",
            "",
        )
        age, heights, _ = ec.datasets.load_growth()
        np.savetxt(path, np.vstack([age, heights]), delimiter=",")
        row("growth curves", duration(best_of(3, *fit, cwd=folder)[0]), "", "", "")
        for make in (wide, long):
            name, columns, reshape, size = make()
            pyarrow.csv.write_csv(pa.table(columns), path)
            programs = (*fit, "-k", "5"), ("-c", SCRIPT.format(reshape))
            runs = [[measure(*program, cwd=folder) for program in programs] for _ in range(5)]
            (ours, peak), (theirs, _) = map(min, zip(*runs))
            row(
                name,
                duration(ours),
                duration(theirs),
                f"{theirs / ours:.1f}x",
                f"{peak / size:.1f}x",
            )
