from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from joblib import parallel_config
from sklearn.feature_selection import SequentialFeatureSelector
from sklearn.pipeline import make_pipeline

import evonet
from evonet import EvoMLPRegressor, TableEncoder
from tests.samples import QUICK, mixed, smooth

VALUES = np.random.default_rng(0).normal(size=(20, 3))


def pipeline(**options):
    return make_pipeline(TableEncoder(), EvoMLPRegressor(**QUICK, **options))


@pytest.mark.parametrize(
    "cells",
    [[Decimal("1.5"), None, Decimal(3)], [1.5, pd.NA, 3], pd.to_timedelta([1.5, None, 3], "s")],
)
def test_numbers_of_any_type_are_numbers(cells):
    assert TableEncoder().fit_transform(pd.DataFrame({"a": cells})).tolist() == [[1.5], [1.5], [3]]


@pytest.mark.parametrize(
    ("frame", "order"),
    [
        (pd.DataFrame(VALUES), [2, 1, 0]),
        (pd.DataFrame(VALUES), [1, 2, 0]),
        (pd.DataFrame(VALUES, columns=[400, 450, 500]), [500, 400, 450]),
        (pl.DataFrame(VALUES, [*"abc"]), [*"cab"]),
    ],
)
def test_reordered_columns_are_matched_by_name(frame, order):
    assert np.array_equal(TableEncoder().fit(frame).transform(frame[order]), VALUES)


def test_a_code_that_a_spreadsheet_has_made_a_number_still_names_its_level():
    encoder = TableEncoder().fit(pd.DataFrame({"code": ["01", "1.2", "1.20"]}))
    assert encoder.transform([[1], ["1.20"], ["1.200"]]).tolist() == [
        [1, 0, 0],
        [0, 0, 1],
        [0, 0, 0],
    ]


def test_pandas_output_changes_neither_the_report_nor_the_intervals(tmp_path):
    X, y = mixed().drop(columns="strength"), mixed().strength
    _, usual = pipeline().fit(X, y).predict(X, return_std=True)
    with sklearn.config_context(transform_output="pandas"):
        model = pipeline().fit(X, y)
        assert np.allclose(model.predict(X, return_std=True)[1], usual)
        assert evonet.report(model, X, y, tmp_path / "report.html").exists()


def test_features_can_be_selected_from_a_table_with_gaps():
    X, y = smooth()
    X = np.column_stack([np.random.default_rng(1).normal(size=200), X[:, 0]])
    X[::9] = np.nan
    selector = SequentialFeatureSelector(
        evonet.Pipeline(pipeline().steps), n_features_to_select=1, cv=2
    )
    assert selector.fit(X, y).get_support().tolist() == [False, True]


def test_an_ensemble_is_the_same_under_the_multiprocessing_backend():
    X, y = smooth()
    with parallel_config(backend="multiprocessing"):
        forked = pipeline(n_ensemble=2, n_jobs=2).fit(X, y)
    assert np.array_equal(forked.predict(X), pipeline(n_ensemble=2).fit(X, y).predict(X))
