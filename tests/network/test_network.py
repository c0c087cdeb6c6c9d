import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from evonet.network.architecture import Architecture
from evonet.network.rows import Rows
from evonet.network.scaling import Scaling, Warp
from evonet.network.threads import using_threads


def test_length_is_topology():
    assert Architecture(2, 1).length(7) == 29
    assert Architecture(2, 1).size(np.zeros(29)) == 7


@given(st.integers(1, 6), st.integers(1, 4), st.integers(1, 9))
def test_a_genome_splits_and_joins_exactly(n, m, size):
    architecture = Architecture(n, m)
    genome = np.random.default_rng(0).normal(size=n * size + size + size * m + m)
    layers = architecture.split(genome)
    assert [part.shape for part in layers] == [(n, size), (size,), (size, m), (m,)]
    assert np.array_equal(architecture.join(layers), genome)


def test_rows_are_the_same_whether_shuffled_repeated_or_weighted():
    rng = np.random.default_rng(0)
    X, y, counts = rng.normal(size=(30, 3)), rng.normal(size=(30, 1)), rng.integers(0, 4, 30)
    order = rng.permutation(np.repeat(np.arange(30), counts))
    weighted, numbers = Rows.canonical(X, y, counts.astype(float))
    repeated, _ = Rows.canonical(X[order], y[order], np.ones(len(order)))
    assert all(map(np.array_equal, weighted, repeated))
    assert np.array_equal(X[numbers], weighted.inputs)


def test_rows_of_small_whole_numbers_are_never_mistaken_for_each_other():
    X = np.indices([7] * 6).reshape(6, -1).T - 3.0
    assert len(Rows.canonical(X, np.zeros((len(X), 1)), np.ones(len(X)))[1]) == len(X)


def test_fractional_weights_are_relative():
    X = np.arange(4.0)[:, None]
    rows, _ = Rows.canonical(X, X, np.array([0.1, 0.2, 0.3, 0.4]))
    assert sorted(rows.weights) == pytest.approx([0.4, 0.8, 1.2, 1.6])


@given(st.integers(-150, 150), st.integers(0, 8))
def test_scaling_does_not_depend_on_units(power, offset):
    column = np.random.default_rng(0).normal(size=(50, 1))
    table = (column + 10.0**offset) * 10.0**power
    scaling = Scaling.standard(table, np.ones(50))
    np.testing.assert_allclose(
        scaling.apply(table), (column - column.mean()) / column.std(), atol=1e-6
    )
    np.testing.assert_allclose(scaling.undo(scaling.apply(table)), table, rtol=1e-9)


def test_a_warp_is_undone_exactly_within_its_reach_and_in_a_straight_line_beyond():
    warp = Warp(origin=1.0, width=2.0, reach=3.0)
    assert warp.undo(warp.apply(np.array([-5.0, 1, 20]))) == pytest.approx([-5, 1, 20])
    assert np.diff(warp.undo(np.array([3.0, 4, 5]))) == pytest.approx([2 * np.cosh(3)] * 2)


def test_the_limit_on_blas_threads_is_lifted_after_a_fit():
    before = threadpool_info()
    with using_threads(2), using_threads(None):
        assert {
            pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
        } == {1}
    assert threadpool_info() == before
