import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from threadpoolctl import threadpool_info

from evonet.core.draft import Draft
from evonet.core.layers import Layers
from evonet.core.network import Network
from evonet.core.rows import Rows
from evonet.core.scaling import Log, Scaling, Step, Warp, WarpLink
from evonet.core.threads import using_threads
from evonet.core.transforms import with_transforms
from tests.samples import random_structure, reference_values


def test_length_is_topology():
    assert Layers(2, 1).length(7) == 29
    assert Layers(2, 1).size(29) == 7


def test_a_genome_is_the_output_biases_and_then_each_units_weights():
    _, weights = Layers(2, 1).decode(np.array([9.0, 11, 12, 10, 19, 21, 22, 20, 29]))
    assert weights.tolist() == [10, 11, 12, 20, 21, 22, 9, 19, 29]


@given(st.integers(1, 6), st.integers(1, 4), st.integers(1, 3), st.integers(1, 6))
def test_a_column_of_zeros_changes_nothing_and_can_be_taken_out_anywhere(n, m, n_layers, size):
    layers, rng = Layers(n, m, n_layers=n_layers), np.random.default_rng(0)
    genome, X = rng.normal(size=layers.length(size)), rng.normal(size=(5, n))
    structure, weights = layers.decode(genome)
    assert structure.layer_sizes == [size] * n_layers
    assert np.array_equal(layers.encode(weights), genome)

    def sums(genome):
        return reference_values(*layers.decode(genome), X)[:, -m:]

    longer = np.append(genome, np.zeros(layers.length(size + 1) - len(genome)))
    np.testing.assert_allclose(sums(longer), sums(genome))
    larger, weights = layers.decode(rng.normal(size=len(longer)))
    weights[
        np.isin(larger.link_sources, range(larger.first_unit, larger.first_output, size + 1))
    ] = 0
    silenced = layers.encode(weights)
    np.testing.assert_allclose(sums(layers.without_column(silenced, 0)), sums(silenced))


@given(st.integers(0, 10**6), st.integers(0, 8))
def test_a_draft_and_a_compact_form_compute_what_the_graph_does(seed, n_hidden):
    rng = np.random.default_rng(seed)
    structure, X = random_structure(9, 2, n_hidden, rng), rng.uniform(-1, 1, (40, 9))
    weights = rng.normal(0, 0.3, structure.n_weights)
    expected = reference_values(structure, weights, X)[:, -2:]
    scalings = Scaling.identity(9), Scaling.identity(2)
    for graph in (structure, weights), Draft.of(structure, weights).finish():
        np.testing.assert_allclose(
            Network(*graph, "identity", *scalings).predict(X), expected, atol=1e-12
        )


def test_each_input_is_offered_the_transforms_that_suit_it():
    rng = np.random.default_rng(0)
    columns = (
        rng.uniform(2, 3, 200),
        rng.normal(size=200),
        rng.standard_t(1, 200),
        np.arange(200) % 4,
    )
    rows = Rows(np.column_stack(columns), np.zeros((200, 1)), np.ones(200))
    scaling = with_transforms(Scaling.standard(rows.inputs, rows.sample_weight), rows)
    offered = [(scaling.columns[index], type(kind)) for index, kind in scaling.transforms.items()]
    assert offered == [(0, Log), (2, Warp), (3, Step), (3, Step), (3, Step)]
    assert np.isfinite(scaling.apply(np.array([[-1.0, 0, 0, 0]]))).all()


@pytest.mark.parametrize("squared", [False, True])
def test_copies_are_no_evidence_but_counts_of_outcomes_are(squared):
    X = np.arange(300.0)[:, None]
    assert Rows(X, X, np.full(300, 7.0)).as_evidence(squared).sample_weight.sum() == pytest.approx(
        300
    )
    assert Rows(X // 2, X % 2, np.full(300, 7.0)).as_evidence(squared).sample_weight.sum() == 2100


def test_rows_are_the_same_whether_shuffled_repeated_or_weighted():
    rng = np.random.default_rng(0)
    X, y, counts = rng.normal(size=(30, 3)), rng.normal(size=(30, 1)), rng.integers(0, 4, 30)
    order = rng.permutation(np.repeat(np.arange(30), counts))
    weighted, numbers = Rows(X, y, counts.astype(float)).canonical()
    repeated, _ = Rows(X[order], y[order], np.ones(len(order))).canonical()
    assert all(map(np.array_equal, weighted, repeated, strict=False))
    assert np.array_equal(X[numbers], weighted.inputs)


def test_rows_of_small_whole_numbers_are_never_mistaken_for_each_other():
    X = np.indices([7] * 6).reshape(6, -1).T - 3.0
    assert len(Rows(X, np.zeros((len(X), 1)), np.ones(len(X))).canonical()[1]) == len(X)


def test_fractional_weights_are_relative():
    X = np.arange(4.0)[:, None]
    rows, _ = Rows(X, X, np.array([0.1, 0.2, 0.3, 0.4])).canonical()
    assert sorted(rows.sample_weight) == pytest.approx([0.4, 0.8, 1.2, 1.6])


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
    warp = WarpLink(origin=1.0, width=2.0, reach=3.0, gain=1.0)
    assert warp.undo(np.arcsinh((np.array([-5, 1, 20]) - 1) / 2)) == pytest.approx([-5, 1, 20])
    assert np.diff(warp.undo(np.array([3.0, 4, 5]))) == pytest.approx([2 * np.cosh(3)] * 2)


def test_the_limit_on_blas_threads_is_lifted_after_a_fit():
    before = threadpool_info()
    with using_threads(2), using_threads(None):
        assert {
            pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"
        } == {1}
    assert threadpool_info() == before
