"""The kernels against NumPy in float64, and their derivatives against finite differences."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_expit, log_softmax

from evonet.network.objective import ACTIVATION_CODES, LOSS_CODES
from evonet.network.sensitivity import jacobian, score_derivatives
from tests.samples import random_objective, run_python

cases = st.builds(
    lambda n_rows, n, m, activation, head: random_objective(n_rows, n, m, activation, *head),
    st.sampled_from([1, 31, 64, 257, 700]),
    st.integers(1, 7),
    st.integers(1, 4),
    st.sampled_from(list(ACTIVATION_CODES)),
    st.sampled_from(list(LOSS_CODES)),
)
sizes = st.integers(1, 7)


def genome_of(objective, size):
    return np.random.default_rng(size).normal(size=objective.architecture.length(size))


def reference_error(objective, genome):
    architecture, (X, targets, weights) = objective.architecture, objective.rows
    n, m = X.shape[1], targets.shape[1]
    units = genome[m:].reshape(-1, n + 1 + m)
    act = {"tanh": np.tanh, "logistic": expit, "relu": lambda z: z * (z > 0)}
    z = (
        act[architecture.activation](X @ units[:, :n].T + units[:, n]) @ units[:, n + 1 :]
        + genome[:m]
    )
    if objective.loss == "squared_error":
        terms = (
            (z if architecture.output_activation == "identity" else expit(z)) - targets
        ) ** 2 / 2
    elif architecture.output_activation == "softmax":
        terms = -targets * log_softmax(z, axis=1)
    else:
        terms = -targets * log_expit(z) - (1 - targets) * log_expit(-z)
    return weights @ terms.sum(axis=1)


@given(cases, st.lists(sizes, min_size=1, max_size=5))
def test_a_population_of_mixed_sizes_scores_as_in_float64(objective, population):
    genomes = [genome_of(objective, size) for size in population]
    losses = objective.losses(np.concatenate(genomes), np.cumsum([0, *map(len, genomes)]))
    means = objective.total_weight * (
        objective.architecture.n_outputs / 2 if objective.squared else 1
    )
    expected = [reference_error(objective, genome) / means for genome in genomes]
    np.testing.assert_allclose(losses, expected, rtol=2e-5, atol=1e-6)


@given(cases, sizes)
def test_the_gradient_is_that_of_the_error(objective, size):
    genome = genome_of(objective, size)
    error, gradient = objective.error_and_gradient(genome)
    numerical = [
        (reference_error(objective, genome + step) - reference_error(objective, genome - step))
        / 2e-7
        for step in 1e-7 * np.eye(len(genome))
    ]
    assert error == pytest.approx(reference_error(objective, genome), rel=1e-12, abs=1e-12)
    np.testing.assert_allclose(gradient, numerical, rtol=1e-4, atol=1e-7 * (1 + error))


@given(cases, sizes)
def test_the_curvature_is_the_product_of_the_jacobians(objective, size):
    architecture, (X, targets, weights) = objective.architecture, objective.rows
    genome = genome_of(objective, size)

    def scores(genome):
        return architecture.scores(genome, architecture.hidden(genome, X))

    J = jacobian(architecture, genome, X)
    steps = 1e-7 * np.eye(len(genome))
    numerical = np.stack([(scores(genome + s) - scores(genome - s)) / 2e-7 for s in steps], axis=-1)
    np.testing.assert_allclose(J, numerical, atol=1e-5)
    gradients, G = score_derivatives(objective, scores(genome), targets)
    expected = np.einsum("r,rka,rkc,rcb->ab", weights, J, G, J, optimize=True)
    np.testing.assert_allclose(objective.gauss_newton(genome), expected, atol=1e-9)
    gradient = np.einsum("r,rk,rka->a", weights, gradients, J)
    np.testing.assert_allclose(objective.error_and_gradient(genome)[1], gradient, atol=1e-9)


def test_a_table_of_many_blocks_sums_them_all():
    objective = random_objective(20_001, 3, 1, "tanh", "squared_error", "identity")
    genome = genome_of(objective, 3)
    assert objective.error_and_gradient(genome)[0] == pytest.approx(
        reference_error(objective, genome)
    )


@pytest.mark.parametrize("value", [1e30, 1e300, np.inf, np.nan])
def test_overflowing_weights_lose_rather_than_break_the_ranking(value):
    objective = random_objective(50, 2, 1, "relu", "squared_error", "identity")
    assert objective.losses(np.full(9, value), np.array([0, 9])) == [np.inf]


@pytest.mark.slow
def test_the_kernels_hold_on_narrow_vectors(tmp_path):
    arguments = "-m", "pytest", "-q", "-p", "no:cacheprovider", __file__
    output = run_python(*arguments, NUMBA_CPU_NAME="generic", NUMBA_CACHE_DIR=str(tmp_path))
    assert "passed" in output


@pytest.mark.slow
def test_a_fit_needs_no_writable_cache_folder():
    script = """
from numba.core import caching
def refuse(self): raise PermissionError
caching._CacheLocator.ensure_cache_path = refuse
import evonet
print(evonet.EvoMLPRegressor().fit([[0], [1], [2]], [0, 1, 2]).n_features_in_)
"""
    assert run_python("-c", script) == "1\n"
