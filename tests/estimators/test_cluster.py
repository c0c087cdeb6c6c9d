"""Fits on a real Dask cluster, which the tests start on the loopback address."""

import json
import os
import signal

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.model_selection import GridSearchCV

from evonet import EvoMLPRegressor, compare
from tests.samples import QUICK, mixed, run_python, smooth

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow
X, y = smooth(noise=0.1)


@pytest.fixture(scope="module")
def client():
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
    }
    with distributed.LocalCluster(**options) as cluster, distributed.Client(cluster) as client:
        yield client


def test_members_spread_over_the_workers_and_survive_the_death_of_one(client, tmp_path):
    def die_once(record):
        (tmp_path / str(os.getpid())).touch()
        if record["gen"] == 1 and len(list(tmp_path.iterdir())) > 1:
            try:
                (tmp_path / "killed").touch(exist_ok=False)
            except FileExistsError:
                return
            os.kill(os.getpid(), signal.SIGKILL)

    local = EvoMLPRegressor(n_ensemble=24, random_state=0).fit(X, y)
    with parallel_config(backend="dask"):
        remote = EvoMLPRegressor(n_ensemble=24, random_state=0, n_jobs=-1, callback=die_once).fit(
            X, y
        )
    seen = {path.name for path in tmp_path.iterdir()}
    assert "killed" in seen and len(seen) >= 3 and str(os.getpid()) not in seen
    assert np.array_equal(remote.predict(X), local.predict(X))


def test_a_grid_search_and_a_comparison_give_the_local_result(client):
    def results(n_jobs):
        search = GridSearchCV(
            EvoMLPRegressor(**QUICK), {"algorithm": ["ga", "es"]}, cv=2, n_jobs=n_jobs
        )
        runs = compare(X, y, n_seeds=2, n_jobs=n_jobs).runs.drop(columns="seconds")
        return search.fit(X, y).cv_results_["mean_test_score"].tolist(), runs

    local = results(None)
    with parallel_config(backend="dask"):
        remote = results(-1)
    assert remote[0] == local[0]
    pd.testing.assert_frame_equal(remote[1], local[1])


def test_the_command_line_takes_a_scheduler(client, tmp_path):
    mixed().to_csv(tmp_path / "table.csv", index=False)

    def scores(*options):
        output = run_python(
            "-m", "evonet", "fit", "table.csv", "--ensemble", 2, "--json", *options, cwd=tmp_path
        )
        return json.loads(output)["scores"]

    with distributed.get_task_stream(client) as stream:
        remote = scores("--scheduler", client.scheduler.address)
    assert stream.data and remote == scores()
