"""What `fit` and `demo` write and print."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from eigencurve.cli import figures
from eigencurve.cli.comparing import facts_of
from eigencurve.cli.options import Extras
from eigencurve.clustering import Clusters
from eigencurve.data.intake import Sample
from eigencurve.diagnostics import Outliers
from eigencurve.io import export
from eigencurve.io.atomic import staging
from eigencurve.io.store import save
from eigencurve.model import Model
from eigencurve.model.adjustment import Effect
from eigencurve.regression import Regression
from eigencurve.report import write_report
from eigencurve.uncertainty import Bootstrap

#: How each optional result begins.
_SIGNATURES = {
    "outliers.csv": b'"id","distance","residual","flagged"',
    "clusters.csv": b'"id","cluster"\n',
    "regression.csv": b'"id","fitted","residual"\n',
    "effects.csv": b'"term",',
    "regression.npz": b"description.npy",
}
_SIGNATURE_BYTES = 50


def file_names(extras: Extras) -> list[str]:
    names = ["report.html", "model.npz", "scores.csv", "components.csv", "variance.csv"]
    names += ["outliers.csv"] * extras.outliers + ["clusters.csv"] * (extras.clusters is not None)
    names += ["effects.csv"] * bool(extras.in_mean)
    return names + ["regression.csv", "regression.npz"] * (extras.response is not None)


def stale(output: Path, extras: Extras) -> list[Path]:
    """What an earlier run wrote and this one will not. A user's file of such a name is not."""
    unasked = [output / name for name in _SIGNATURES if name not in file_names(extras)]
    return [path for path in unasked if path.is_file() and _is_ours(path)]


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return _SIGNATURES[path.name] in file.read(_SIGNATURE_BYTES)


@dataclass(frozen=True)
class Results:
    model: Model
    sample: Sample
    unusual: Outliers
    bands: Bootstrap | None
    clusters: Clusters | None
    regression: Regression | None
    effects: dict[str, Effect]

    def _tables(self) -> dict[str, export.Columns]:
        model, ids = self.model, {"id": self.model.ids}
        variance = dict(export.variance_table(model))
        if self.bands:
            for name, interval in [
                ("eigenvalue", self.bands.eigenvalues),
                ("ratio", self.bands.explained_variance_ratio),
            ]:
                variance |= {f"{name}_lower": interval.lower, f"{name}_upper": interval.upper}
            variance["angle"] = self.bands.angles
        tables = {
            "scores.csv": {**ids, **export.numbered("score", model.scores.T)},
            "components.csv": export.components_table(model),
            "variance.csv": variance,
            "outliers.csv": {**ids, **self.unusual.columns},
        }
        if self.effects:
            tables["effects.csv"] = export.effects_table(list(self.effects.values()))
        if self.clusters:
            tables["clusters.csv"] = {**ids, "cluster": self.clusters["cluster"]}
        if fit := self.regression:
            tables["regression.csv"] = {
                "id": fit.ids,
                "fitted": fit.fitted_values,
                "residual": fit.residuals,
            }
        return tables

    def facts(self, output: Path, written: list[str]) -> dict[str, Any]:
        model = self.model
        facts = {
            "method": model.method,
            "n_curves": model.n_curves,
            "n_components": model.n_components,
            "eigenvalues": model.eigenvalues.tolist(),
            "explained_variance_ratio": model.explained_variance_ratio.tolist(),
            "total_variance": model.total_variance,
            "noise_variance": model.noise_variance,
            "converged": model.converged,
            "outliers": self.unusual.ids[self.unusual.flagged].astype(str).tolist(),
            "remarks": model.summary.remarks,
        }
        if self.bands:
            facts["eigenvalue_intervals"] = np.transpose(self.bands.eigenvalues[1:]).tolist()
        if self.effects:
            facts["effects"] = {name: facts_of(effect) for name, effect in self.effects.items()}
        if self.clusters:
            facts["cluster_sizes"] = np.bincount(self.clusters["cluster"]).tolist()
        if fit := self.regression:
            terms = dict(zip(fit.terms, fit.coefficients.tolist()))
            facts["regression"] = {
                "n_components": fit.model.n_components,
                "r_squared": fit.r_squared,
                "sigma": fit.sigma,
                "coefficients": terms,
                "family": fit.family,
                "p_values": {
                    t: None if np.isnan(p) else p for t, p in zip(fit.terms, fit.p_values)
                },
                "fitted": {name: pair[0] for name, pair in fit.measures.items()},
                "cross_validated": {name: pair[1] for name, pair in fit.measures.items()},
                "left_out": fit.left_out.astype(str).tolist(),
                "remarks": fit.remarks,
            }
        return facts | {"files": [str(output / name) for name in written]}

    def write(
        self, output: Path, extras: Extras, title: str, more: Callable[[Path], None] | None = None
    ) -> list[str]:
        """The files' names. Earlier results are replaced only once every new file is whole."""
        unasked = stale(output, extras)
        with staging(output, unasked) as scratch:
            for name, columns in self._tables().items():
                if name in file_names(extras):
                    export.write_csv(columns, str(scratch / name))
            save(self.model, scratch / "model.npz")
            if self.regression:
                save(self.regression, scratch / "regression.npz")
            panels: dict[str, Any] = {
                "bands": self.bands,
                "regression": self.regression,
                "clusters": self.clusters,
            }
            write_report(
                self.model,
                self.sample,
                scratch / "report.html",
                title=title,
                unusual=self.unusual,
                effects=self.effects.values(),
                **panels,
            )
            if extras.figures:
                figures.write(scratch, self.model, self.sample, **panels)
            if more:
                more(scratch)
            unasked += figures.outdated(output, scratch)
            return sorted(path.name for path in scratch.iterdir())

    def as_text(self) -> str:
        return "\n\n".join(map(str, filter(None, [self.model, self.bands, self.regression])))

    def publish(self, output: Path, extras: Extras, title: str, as_json: bool) -> None:
        written = self.write(output, extras, title)
        print(json.dumps(self.facts(output, written)) if as_json else self.as_text())
        announce(output, written, as_json)


def announce(output: Path, written: list[str], as_json: bool) -> None:
    print(
        f"\nWrote {', '.join(written)} to {output}.\nOpen {(output / 'report.html').resolve()}",
        file=sys.stderr if as_json else sys.stdout,
    )
