"""The radial layer, against direct formulas and numerical gradients."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.optimize import approx_fprime
from sklearn.linear_model import Ridge

from evonet.core.rows import Rows
from evonet.core.scaling import Scaling
from evonet.ensemble import distance as tuning
from evonet.ensemble.kriging import krige
from evonet.ensemble.radial import Distance, RadialLayer
from evonet.ensemble.stacking import stack_classes, stack_targets

CAPS = np.array([np.inf, 0.4, np.inf])


def closeness(distance, A, B):
    gaps = distance.inputs.apply(A)[:, None] - distance.inputs.apply(B)
    return 1 / (1 + np.minimum(np.abs(gaps), distance.caps).sum(axis=2))


def table(n_rows=70, n_targets=2, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 3))
    targets = np.sin(2 * X[:, :n_targets]) + rng.normal(0, 0.1, (n_rows, n_targets))
    return Rows(X, targets, rng.uniform(0.5, 2, n_rows))


def kriged(rows):
    scaling = Scaling.standard(rows.inputs, rows.sample_weight)
    return krige(rows, scaling, np.arange(rows.inputs.shape[1]), classifies=False)


@given(st.integers(1, 70), st.integers(1, 40), st.integers(0, 99))
def test_the_layer_computes_its_formula(n_centres, n_rows, seed):
    rng, distance = np.random.default_rng(seed), Distance(Scaling.identity(3), CAPS)
    centres, X = rng.normal(size=(n_centres, 3)), rng.normal(size=(n_rows, 3))
    layer = RadialLayer(
        distance,
        centres,
        rng.normal(size=(n_centres, 2)),
        np.array([1.0, 2.0]),
        np.ones((3, 2)),
        np.ones(2),
        1.0,
    )
    values = closeness(distance, X, centres)
    np.testing.assert_allclose(
        layer.predict(X), values @ layer.weights + [1, 2] + X.sum(axis=1, keepdims=True), atol=1e-12
    )
    np.testing.assert_allclose(
        layer.remote_variance(X)[:, 0], 2 - 2 * values.max(axis=1), atol=1e-12
    )


def test_the_gradient_is_that_of_the_evidence():
    rows, first = table(n_targets=1), Distance(Scaling.identity(3), CAPS)

    def negative_log_evidence(logs):
        covariance = closeness(first.stretched(np.exp(logs[:3])), rows.inputs, rows.inputs)
        covariance += np.diag(np.exp(logs[3]) / rows.sample_weight)
        energy = np.vdot(rows.targets, np.linalg.solve(covariance, rows.targets))
        return (len(covariance) * np.log(energy) + np.linalg.slogdet(covariance)[1]) / 2

    cells = [tuning._Cell(first, 0.1, rows)]
    gradient, information = tuning._derivatives(cells, np.random.default_rng(0))
    expected = approx_fprime(np.log([1, 1, 1, 0.1]), negative_log_evidence, 1e-6)
    np.testing.assert_allclose(gradient, expected, rtol=1e-3)
    assert np.linalg.eigvalsh(information).min() > 0


def test_held_out_outputs_are_those_of_a_layer_without_the_row():
    X, targets, weights, _ = rows = table()
    layer, held_out, *_ = kriged(rows)
    values = closeness(layer.distance, X, X)
    rest = targets - layer.biases - X @ layer.slopes
    noise = np.median((rest - values @ layer.weights) / layer.weights * weights[:, None])
    covariance, expected = values + np.diag(noise / weights), []
    scaled = Scaling.standard(X, weights).apply(X)
    mean = np.average(targets, axis=0, weights=weights)
    for train, test in [(np.delete(np.arange(70), row), [row]) for row in range(70)]:
        ridge = Ridge(3, fit_intercept=False).fit(
            scaled[train], targets[train] - mean, weights[train]
        )
        trend = mean + ridge.predict(scaled)
        pulls = np.linalg.solve(covariance[np.ix_(train, train)], (targets - trend)[train])
        expected.append(values[np.ix_(test, train)] @ pulls + trend[test])
    # The trend and the units are fitted one after the other, so the shortcut is not quite exact.
    assert np.abs(held_out - np.vstack(expected)).max() < 0.02 * np.abs(held_out - targets).max()


@pytest.mark.parametrize("seed", range(3))
def test_the_distance_neglects_inputs_that_do_not_matter(seed):
    relevances = kriged(table(300, 1, seed)).layer.relevances(3)
    assert relevances[0] > 5 * relevances[1:].max()


def test_targets_are_stacked_in_inverse_proportion_to_independent_errors():
    rng, rows = np.random.default_rng(0), table(20_000, 1)
    mean, radial = (rows.targets + rng.normal(0, size, (20_000, 1)) for size in (1, 2))
    assert stack_targets(rows, mean, radial, 0).radial_gains == pytest.approx([0.2], abs=0.02)
    assert (
        stack_targets(rows, mean, radial, 0.1).radial_gains
        > stack_targets(rows, mean, radial, 0).radial_gains
    )


def test_stacking_corrects_the_sharpness_and_leaves_out_a_useless_layer():
    rng = np.random.default_rng(0)
    chances = rng.dirichlet([1, 1, 1], 5000)
    rows = Rows(chances, rng.multinomial(1, chances), np.ones(5000))
    stack = stack_classes(rows, chances**2, rng.normal(size=(5000, 3)), 1e-6)
    assert stack.mean_gains == pytest.approx([0.5] * 3, abs=0.04) and not stack.radial_gains.any()
