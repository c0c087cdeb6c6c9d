import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evonet import EvoMLPRegressor
from evonet.calibration.folds import group_codes, make_folds, settings
from tests.samples import QUICK, smooth

groupings = st.lists(st.integers(0, 12), min_size=2, max_size=60).filter(lambda g: len(set(g)) > 1)


@given(groupings, st.booleans())
def test_no_group_is_split_and_every_row_is_tested_once(groups, stratified):
    groups = np.array(groups)
    folds = make_folds(groups, np.arange(len(groups)) % 3 if stratified else None)
    assert all(not set(groups[train]) & set(groups[test]) for train, test in folds)
    assert sorted(np.concatenate([fold.test for fold in folds])) == list(range(len(groups)))


@given(groupings)
def test_forward_folds_train_only_on_the_past_and_end_at_the_last_time(times):
    times = np.array(times)
    folds = make_folds(times, forward=True)
    assert all(times[train].max() < times[test].min() for train, test in folds)
    assert times[folds[-1].test].max() == times.max()


def test_classes_are_spread_evenly():
    y = np.array([0] * 10 + [1] * 5)
    assert [sorted(y[test]) for _, test in make_folds(np.arange(15), y)] == [[0, 0, 1]] * 5


def test_rows_with_the_same_inputs_are_a_group_unless_the_table_only_lists_a_few_cases():
    assert settings(np.tile(np.arange(10.0), 2)[:, None]).tolist() == [*range(10)] * 2
    assert settings(np.tile(np.arange(3.0), 2)[:, None]).tolist() == [*range(6)]


def test_a_row_without_a_label_is_its_own_group():
    assert group_codes(["b", None, "a", "b", None], 5).tolist() == [1, 2, 0, 1, 3]


@pytest.mark.parametrize(
    ("groups", "message"), [([1, 2], "shape of groups"), ([1] * 200, "one group")]
)
def test_unusable_groups_are_named(groups, message):
    with pytest.raises(ValueError, match=message):
        EvoMLPRegressor(**QUICK).fit(*smooth(), groups=groups)


def test_refits_change_the_interval_and_not_the_formula():
    X, y = smooth(noise=0.1)
    once, refitted = (
        EvoMLPRegressor(calibration=calibration, random_state=0).fit(X, y)
        for calibration in (None, 3)
    )
    assert np.array_equal(once.predict(X), refitted.predict(X))
    assert not np.array_equal(once.predict_interval(X), refitted.predict_interval(X))
