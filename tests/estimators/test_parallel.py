import multiprocessing
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from joblib import Parallel, delayed
from threadpoolctl import threadpool_info

from evonet import EvoMLPRegressor
from evonet.core.threads import thread_map, using_threads
from tests.samples import QUICK, smooth

X, y = smooth(20_000, noise=0.1)


def predictions(n_jobs, **parameters):
    return EvoMLPRegressor(n_jobs=n_jobs, **QUICK, **parameters).fit(X, y).predict(X[:50])


@pytest.mark.parametrize(
    "parameters", [{}, {"refiner": None}, {"refiner": "lbfgs"}, {"n_ensemble": 2}], ids=str
)
def test_n_jobs_never_changes_the_result(parameters):
    assert np.array_equal(predictions(1, **parameters), predictions(2, **parameters))


def test_fits_on_threads_do_not_disturb_each_other():
    limits = threadpool_info()
    with ThreadPoolExecutor(3) as pool:
        results = list(pool.map(predictions, [1, 2, 2]))
    assert threadpool_info() == limits
    assert all(np.array_equal(result, predictions(1)) for result in results)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_fit_works_after_a_fork():
    expected = predictions(2)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert np.array_equal(pool.apply_async(predictions, [2]).get(timeout=120), expected)


def test_nested_maps_keep_their_order_and_pass_an_error_on():
    with using_threads(3):
        table = thread_map(lambda i: thread_map(lambda j: 10 * i + j, range(10)), range(10))
        assert np.ravel(table).tolist() == list(range(100))
        with pytest.raises(ZeroDivisionError):
            thread_map(lambda i: time.sleep(0.01) or 1 / (i - 7), range(8))


@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_inside_a_parallel_loop_a_fit_starts_no_threads(backend):
    def stays_on_its_thread():
        with using_threads(2):
            return set(
                thread_map(lambda _: time.sleep(0.01) or threading.get_ident(), range(8))
            ) == {threading.get_ident()}

    assert not stays_on_its_thread()
    assert all(Parallel(2, backend=backend)(delayed(stays_on_its_thread)() for _ in range(2)))
