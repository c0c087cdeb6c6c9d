"""The kernels against NumPy in float64, and their derivatives against finite differences."""

import shutil
from functools import partial

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy.special import expit, log_expit, log_softmax

from evonet.core.kernels.activations import activated
from evonet.core.kernels.algebra import damped_step, invert
from evonet.core.layers import Layers
from evonet.core.objective import Objective, link_lines
from evonet.core.structure import Structure, Unit
from evonet.core.units import UNITS
from tests.samples import LOSSES, ROOT, random_data, random_structure, reference_values, run_python

tables = st.builds(
    lambda n_rows, n, m, head: random_data(n_rows, n, m, *head),
    st.sampled_from([1, 31, 64, 257, 700]),
    st.integers(1, 7),
    st.integers(1, 4),
    st.sampled_from(list(LOSSES)),
)
seeds = st.integers(0, 10**6)


def network_for(data, seed):
    """A random graph or, for one seed in three, dense layers; with weights that stay moderate."""
    rng, n = np.random.default_rng(seed), data.rows.inputs.shape[1]
    if seed % 3:
        structure = random_structure(n, data.n_outputs, int(rng.integers(9)), rng)
    else:
        layers = Layers(n, data.n_outputs, str(rng.choice([*UNITS])), int(rng.integers(1, 4)))
        structure = layers.structure(int(rng.integers(1, 7)))
    weights = rng.normal(size=structure.n_weights)
    with np.errstate(all="ignore"):
        values = reference_values(structure, weights, data.rows.inputs)
        for _ in range(20):
            if not np.abs(values).max() < 12:
                values = reference_values(structure, weights := weights * 0.7, data.rows.inputs)
    assume(np.abs(values).max() < 100)
    return structure, weights


def reference_sums(data, structure, weights):
    return reference_values(structure, weights, data.rows.inputs)[:, -data.n_outputs :]


def reference_error(data, structure, weights):
    z, (_, targets, shares, _) = reference_sums(data, structure, weights), data.rows
    if data.likelihood.name == "heavy-tailed":
        terms = 0.05 * np.log1p((z - targets) ** 2 / 0.1)
    elif data.squared:
        terms = ((z if data.likelihood.activation == "identity" else expit(z)) - targets) ** 2 / 2
    elif data.likelihood.activation == "softmax":
        terms = -targets * log_softmax(z, axis=1)
    else:
        terms = -targets * log_expit(z) - (1 - targets) * log_expit(-z)
    return shares @ terms.sum(axis=1)


def numerical(function, weights):
    steps = 1e-7 * np.eye(len(weights))
    return np.stack([(function(weights + s) - function(weights - s)) / 2e-7 for s in steps], -1)


@pytest.mark.parametrize("kind", UNITS)
def test_each_kind_of_unit_is_exact_over_a_wide_range(kind):
    z = np.linspace(-40, 40, 3200)
    expected = reference_values(Structure(1, 1, [Unit(kind, (1,))]), [1.0], z[:, None])[:, -1]
    np.testing.assert_allclose(activated(kind, z[None].copy())[0], expected, rtol=1e-12, atol=1e-13)


@given(tables, st.lists(st.integers(1, 5), min_size=1, max_size=9), st.integers(1, 2), seeds)
def test_dense_networks_that_share_units_score_as_in_float64(data, sizes, n_layers, seed):
    rng, n_inputs = np.random.default_rng(seed), data.rows.inputs.shape[1]
    layers = Layers(n_inputs, data.n_outputs, "tanh", n_layers)
    structures, units = [*map(layers.structure, sizes)], rng.normal(size=(9, n_inputs + 1))
    weights = [rng.normal(size=structure.n_weights) for structure in structures]
    for own, size in zip(weights, sizes, strict=True):
        own[: size * (n_inputs + 1)] = rng.choice(units, size).ravel()
    means = data.total_weight * (data.n_outputs / 2 if data.squared else 1)
    expected = [
        reference_error(data, *pair) / means for pair in zip(structures, weights, strict=True)
    ]
    losses = data.losses(structures, np.concatenate(weights))
    np.testing.assert_allclose(losses, expected, rtol=1e-4, atol=1e-6)


@settings(max_examples=100)
@given(tables, seeds)
def test_the_gradient_is_that_of_the_error(data, seed):
    structure, weights = network_for(data, seed)
    objective, error_at = Objective(data, structure), partial(reference_error, data, structure)
    expected = numerical(error_at, weights)
    for error, gradient, *_ in (
        objective.error_and_gradient(weights),
        objective.derivatives(weights),
    ):
        assert error == pytest.approx(error_at(weights), rel=1e-12, abs=1e-12)
        np.testing.assert_allclose(gradient, expected, rtol=1e-4, atol=1e-7 * (1 + error))


@settings(max_examples=100)
@given(tables, seeds)
def test_the_curvature_is_the_product_of_the_numerical_jacobians(data, seed):
    structure, weights = network_for(data, seed)
    objective, sums_at = Objective(data, structure), partial(reference_sums, data, structure)
    J, z, identity = numerical(sums_at, weights), sums_at(weights), np.eye(data.n_outputs)
    values, reach = objective.trace(weights)
    lines = np.stack([link_lines(structure, values, own) for own in reach])
    np.testing.assert_allclose(lines.transpose(2, 0, 1)[: len(J)], J, rtol=1e-5, atol=1e-5)

    if data.likelihood.activation == "softmax":
        p = np.exp(log_softmax(z, axis=1))
        G = p[:, :, None] * (identity - p[:, None, :])
    elif data.likelihood.name == "heavy-tailed":
        G = identity / (1 + (z - data.rows.targets)[:, :, None] ** 2 / 0.1)
    else:
        slopes = (
            expit(z) * expit(-z) if data.likelihood.activation == "logistic" else np.ones_like(z)
        )
        G = slopes[:, :, None] ** (2 if data.squared else 1) * identity
    expected = np.einsum("r,rka,rkc,rcb->ab", data.rows.sample_weight, J, G, J, optimize=True)
    error, gradient, curvature = objective.derivatives(weights)
    tolerance = 1e-6 * (1 + np.abs(expected).max())
    np.testing.assert_allclose(np.tril(curvature), np.tril(expected), atol=tolerance)
    # The likelihood's own terms, in NumPy, give the same as the compiled ones.
    uncompiled = objective._from_sensitivity(weights, curvature=True)
    assert uncompiled.error == pytest.approx(error)
    np.testing.assert_allclose(uncompiled.gradient, gradient, atol=tolerance)
    np.testing.assert_allclose(uncompiled.curvature, expected, atol=tolerance)


@pytest.mark.parametrize("size", [1, 7, 150])
def test_the_factorisations_agree_with_numpy(size):
    rng = np.random.default_rng(0)
    root, (gradient, weights) = rng.normal(size=(size, size)), rng.normal(size=(2, size))
    H, alphas = root @ root.T, rng.uniform(0.5, 2, size)
    moved, variances = np.empty((2, size))
    _, rise = damped_step(np.tril(H), gradient, weights, alphas, 0.3, moved)
    step = np.linalg.solve(H + np.diag(alphas + 0.3), -gradient - alphas * weights)
    np.testing.assert_allclose(moved, weights + step)
    assert rise == pytest.approx(alphas @ (moved**2 - weights**2) / 2)
    A = 3 * H + np.diag(alphas)
    assert invert(np.tril(H), 3.0, alphas, root, variances) == pytest.approx(
        np.linalg.slogdet(A)[1]
    )
    np.testing.assert_allclose(root @ root.T, np.linalg.inv(A), atol=1e-10)
    np.testing.assert_allclose(variances, np.linalg.inv(A).diagonal())


def test_a_table_of_many_blocks_sums_them_all():
    data = random_data(20_001, 3, 1, "squared_error", "identity")
    structure = Layers(3, 1).structure(3)
    weights = np.random.default_rng(0).normal(size=16)
    error = Objective(data, structure).error_and_gradient(weights)[0]
    assert error == pytest.approx(reference_error(data, structure, weights))


@pytest.mark.parametrize("value", [1e30, 1e300, np.inf, np.nan])
def test_overflowing_weights_lose_rather_than_break_the_ranking(value):
    data = random_data(50, 2, 1, "squared_error", "identity")
    assert data.losses([Layers(2, 1, "relu").structure(2)], np.full(9, value)) == [np.inf]


@pytest.mark.slow
def test_a_changed_unit_is_compiled_anew(tmp_path):
    shutil.copytree(ROOT / "evonet", tmp_path / "evonet", ignore=shutil.ignore_patterns("*.nb?"))
    script = "import numpy; from evonet.core.kernels.activations import activated\n"
    script += "print(activated('sin', numpy.ones((1, 32)))[0, 0])"

    def sine_of_one():
        return float(run_python("-c", script, cwd=tmp_path, PYTHONPATH=str(tmp_path)))

    assert sine_of_one() == pytest.approx(np.sin(1))
    source = tmp_path / "evonet/core/units.py"
    source.write_text(source.read_text("utf-8").replace("Kind(sin,", "Kind(exp,"), "utf-8")
    assert sine_of_one() == pytest.approx(np.e)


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
