import matplotlib
import pytest
from hypothesis import settings

import eigencurve as ec
from eigencurve.numerics.threads import blas_threads

matplotlib.use("Agg")
settings.register_profile("quick", max_examples=30, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")


@pytest.fixture
def growth():
    return ec.datasets.load_growth()


@pytest.fixture(autouse=True)
def share_the_cores():
    """BLAS's threads spin while they wait, which slows the tests of the other workers."""
    with blas_threads(1):
        yield


@pytest.fixture(autouse=True)
def close_figures():
    yield
    import matplotlib.pyplot as plt

    plt.close("all")
