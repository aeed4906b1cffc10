"""The default fit on real studies and on realistic gaps, beside what one does by hand."""

import numpy as np
from judges import cohorts, gaps
from timing import header, row

import eigencurve as ec


def visits_of(study):
    return ec.SparseCurves(study.ids, study.times, study.values)


def held_out_errors(study):
    """The default fit's, and the simple prediction's, over five folds."""
    folds, grid = cohorts.folds(study), np.linspace(study.times.min(), study.times.max(), 101)
    ours, simple = [], []
    for fold in range(5):
        train, test = study[folds != fold], study[folds == fold]
        covered = np.ptp(train.times) == np.ptp(study.times)
        model = ec.fit(visits_of(train), None if covered else grid)
        times, places = np.unique(test.times, return_inverse=True)
        fitted = model.trajectories(visits_of(train), times, level=None).fitted
        ours.append(fitted[test.ids, places] - test.values)
        simple.append(cohorts.simple_prediction(train, test) - test.values)
    return np.concatenate(ours), np.concatenate(simple)


def study_figures(study):
    """The method, the error of the mean, and the held-out RMSE over the simple prediction's."""
    model = ec.fit(visits_of(study))
    order = model.grid.argsort()
    error = cohorts.mean_error(
        study, lambda at: np.interp(at, model.grid[order], model.mean[order])
    )
    ours, simple = held_out_errors(study)
    return model.method, error, np.linalg.norm(ours) / np.linalg.norm(simple)


def gap_figures(grid, complete, gappy):
    """The errors of the mean and of the fills, and the share of missing values in their band."""
    model = ec.fit(gappy, grid)
    found = model.trajectories(gappy)
    inside = (found.lower <= complete) & (complete <= found.upper)
    errors = gaps.errors(complete, gappy, model.mean, found.fitted)
    return errors["mean"], errors["fills"], inside[np.isnan(gappy)].mean()


def main():
    header("study", "method", "error of the mean", "held-out RMSE / simple")
    for name in cohorts.STUDIES:
        method, error, ratio = study_figures(cohorts.load(name))
        row(name, method, "" if np.isnan(error) else f"{error:.2f}", f"{ratio:.2f}")
    header("gaps", "mean", "fills", "95% band covers")
    for name in gaps.SCENARIOS:
        mean, fills, cover = np.median(
            [gap_figures(*gaps.draw(name, s)) for s in range(30)], axis=0
        )
        row(name, f"{mean:.2f}", f"{fills:.2f}", f"{cover:.3f}")
