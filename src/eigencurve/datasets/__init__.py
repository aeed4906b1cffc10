"""Published measurements that ship with the package. SOURCES.md in this folder credits them."""

from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd

from eigencurve.data import SparseCurves
from eigencurve.data.checks import check_choice
from eigencurve.numerics import Array


def _table(name: str) -> Any:
    with (files(__name__) / f"{name}.csv").open() as file:
        return pd.read_csv(file)


def _curves(name: str, covariates: int) -> tuple[Array, Array, Any]:
    table = _table(name)
    values = np.array(table.iloc[:, covariates:], dtype=float, order="C")
    return np.array(table.columns[covariates:], dtype=float), values, table.iloc[:, :covariates]


def load_growth() -> tuple[Array, Array, Any]:
    """Ages (31,), heights in cm (93, 31), and a frame with id and sex.

    The Berkeley Growth Study (Tuddenham and Snyder 1954).

    Examples
    --------
    >>> import eigencurve as ec
    >>> age, heights, children = ec.datasets.load_growth()
    >>> heights[children["sex"] == "female"].shape
    (54, 31)
    """
    return _curves("growth", 2)


def load_canadian_weather(variable: str = "temperature") -> tuple[Array, Array, Any]:
    """Days (365,), mean "temperature" in °C or "precipitation" in mm (35, 365), and the stations.

    Daily averages over 1960-1994 (Ramsay and Silverman 2005).

    Examples
    --------
    >>> import eigencurve as ec
    >>> days, rain, stations = ec.datasets.load_canadian_weather("precipitation")
    >>> list(stations)
    ['station', 'province', 'region', 'lat', 'lon']
    """
    check_choice(variable, "variable", ("temperature", "precipitation"))
    return _curves(f"canadian_{variable}", 5)


def load_tecator() -> tuple[Array, Array, Any]:
    """Wavelengths in nm (100,), absorbances (240, 100), and a frame of moisture, fat and protein.

    Minced meat, recorded on a Tecator Infratec Food and Feed Analyzer (via StatLib).

    Examples
    --------
    >>> import eigencurve as ec
    >>> wavelengths, spectra, contents = ec.datasets.load_tecator()
    >>> spectra.shape, contents["fat"].shape
    ((240, 100), (240,))
    """
    return _curves("tecator", 4)


def load_pbc(variable: str = "log_bilirubin") -> SparseCurves:
    """Visits of 312 patients with primary biliary cholangitis: "log_bilirubin" or "albumin".

    Time is in years since enrolment; `meta` has sex, age, the years of `follow_up`, and the status
    at its end: 0 alive, 1 transplanted, 2 dead. From the Mayo Clinic trial (Murtaugh et al. 1994).

    Examples
    --------
    >>> import eigencurve as ec
    >>> ec.datasets.load_pbc("albumin")
    SparseCurves(312 subjects, 1945 visits)
    """
    check_choice(variable, "variable", ("log_bilirubin", "albumin"))
    table = _table("pbcseq")
    table = table.assign(years=table["day"] / 365.25, log_bilirubin=np.log(table["bili"]))
    patients = table.assign(follow_up=table["futime"] / 365.25).drop_duplicates("id")
    meta = patients[["id", "sex", "age", "status", "follow_up"]].reset_index(drop=True)
    return SparseCurves(table["id"], table["years"], table[variable], meta)
