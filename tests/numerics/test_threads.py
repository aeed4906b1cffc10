"""What a fit leaves behind in its process. Each case runs in a new one."""

import os
import subprocess
import sys

import pytest

START = """
import os, threading, numpy as np, eigencurve as ec
values = np.random.default_rng(0).standard_normal((3000, 200)).cumsum(axis=1)
"""


def output_of(program):
    command = [sys.executable, "-c", START + program]
    return subprocess.check_output(
        command, text=True, timeout=120, env=os.environ | THREADS
    ).strip()


THREADS = {"OMP_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "2"}


def test_blas_gets_its_threads_back_after_fits_in_several_threads():
    program = """
from threadpoolctl import threadpool_info
before = threadpool_info()[0]["num_threads"]
def fits():
    for _ in range(5):
        ec.fit(values, smooth=True)
threads = [threading.Thread(target=fits) for _ in range(4)]
for thread in threads: thread.start()
for thread in threads: thread.join()
print({library["num_threads"] for library in threadpool_info()} == {before})
"""
    assert output_of(program) == "True"


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_can_cluster_and_fit():
    program = """
import signal
def work():
    return ec.clustering.kmeans_scores(ec.fit(values), 3)["tot_withinss"]
expected = work()
if not os.fork():
    signal.alarm(30)
    print(np.isclose(work(), expected), flush=True)
    os._exit(0)
os.wait()
"""
    assert output_of(program) == "True"


@pytest.mark.parametrize("before", ["", "ec.fit(values)"])
def test_a_fit_can_outlive_the_main_thread(before):
    program = f"""
{before}
def late():
    threading.main_thread().join()
    print(ec.fit(values, n_components=3, smooth=True).n_components)
threading.Thread(target=late).start()
"""
    assert output_of(program) == "3"
