"""The evidence and the left-out predictions, against closed forms and real refits."""

import numpy as np
import pytest
from scipy import stats

from evonet import LM, EvoMLPRegressor, Problem
from evonet.core import prior as priors
from evonet.core.kronecker import FactoredPosterior
from evonet.core.layers import Layers
from evonet.core.objective import Objective, TrainingSet
from evonet.core.posterior import ExactPosterior
from evonet.core.prior import Hyperparameters
from evonet.core.refiners import Descent
from evonet.core.structure import Structure, Unit
from tests.samples import classes, random_data, random_structure, reference_values, smooth


def line(n, m=1):
    return Structure(n, m, [Unit("identity", tuple(range(n + 1)))] * m)


def refined(objective, start, prior):
    LM(tol=0).refine(descent := Descent(objective, start, prior, 300))
    return descent.weights


@pytest.mark.parametrize("kind", [ExactPosterior, FactoredPosterior])
def test_the_evidence_of_a_line_is_that_of_its_normal_targets(kind, monkeypatch):
    monkeypatch.setattr(priors, "_SQUARED_ERROR", priors._SQUARED_ERROR._replace(freedom=1e12))
    data = random_data(12, 3, 1, "squared_error", "identity")
    data = TrainingSet(data.rows._replace(sample_weight=np.ones(12)), data.likelihood)
    objective, prior, y = (
        Objective(data, line(3)),
        Hyperparameters.first(data.likelihood),
        data.rows.targets[:, 0],
    )
    design = np.column_stack([np.ones(12), data.rows.inputs])
    alphas = prior.penalty(objective, np.zeros(4)).alphas
    for _ in range(50):  # to the β that the evidence is reported at
        A = prior.beta * design.T @ design + np.diag(alphas)
        posterior = kind(objective, np.linalg.solve(A, prior.beta * design.T @ y), prior)
        prior = prior._replace(likelihood=posterior.best_hyper.likelihood)
    covariance = design / alphas @ design.T + np.eye(12) / prior.beta
    assert posterior.log_evidence == pytest.approx(
        stats.multivariate_normal(cov=covariance).logpdf(y)
    )
    assert posterior.n_determined == pytest.approx(4 - alphas @ np.linalg.inv(A).diagonal())


@pytest.mark.parametrize("seed", range(5))
def test_each_alpha_gives_the_slope_of_the_log_prior(seed):
    rng, data = np.random.default_rng(seed), random_data(30, 4, 2, "squared_error", "identity")
    objective, prior = (
        Objective(data, random_structure(4, 2, 6, rng)),
        Hyperparameters.first(data.likelihood),
    )
    weights = rng.normal(0, 3, objective.structure.n_weights)
    slopes = [
        prior.penalty(objective, weights + step).log_density
        - prior.penalty(objective, weights - step).log_density
        for step in 1e-6 * np.eye(len(weights))
    ]
    pulls = prior.penalty(objective, weights).alphas * weights
    np.testing.assert_allclose(np.array(slopes) / 2e-6, -pulls, atol=1e-6)


def test_the_factored_posterior_is_exact_for_the_output_layer_of_a_regression():
    data, layers = random_data(100, 4, 1, "squared_error", "identity"), Layers(4, 1)
    structure, weights = layers.decode(layers.random_genome(3, np.random.default_rng(0)))
    objective, prior = Objective(data, structure), Hyperparameters.first(data.likelihood)
    factored = FactoredPosterior(objective, weights, prior)
    inverse = np.array([factored.to_weights(factored.to_whitened(unit)) for unit in np.eye(19)])
    lower = np.tril(objective.derivatives(weights).curvature)
    exact = prior.beta * (lower + np.tril(lower, -1).T) + np.diag(factored.penalty.alphas)
    np.testing.assert_allclose(inverse[15:, 15:], np.linalg.inv(exact[15:, 15:]), rtol=1e-6)


@pytest.mark.parametrize(
    ("problem", "structure", "tolerance"),
    [
        (Problem(*smooth(40, noise=0.2)), line(2), 1e-6),
        (Problem(*smooth(40, noise=0.2)), Layers(2, 1).structure(3), 0.4),
        (Problem(*classes(60, 2), "classification"), line(2), 0.2),
        (Problem(*classes(60, 3), "classification"), line(2, 3), 0.4),
    ],
)
def test_one_newton_step_matches_refitting_without_each_row(problem, structure, tolerance):
    data, prior, rng = (
        problem.data,
        Hyperparameters.fixed(problem.likelihoods[0], 0.3),
        np.random.default_rng(0),
    )
    objective, m = Objective(data, structure), data.n_outputs
    weights = refined(
        objective, structure.initial_deviations * rng.normal(size=structure.n_weights), prior
    )

    def sums(weights):
        return reference_values(structure, weights, data.rows.inputs)[:, -m:]

    exact = np.empty((data.n_rows, m))
    for row in range(data.n_rows):
        rest = data.take(np.arange(data.n_rows) != row)
        exact[row] = sums(refined(Objective(rest, structure), weights, prior))[row]
    approximate = ExactPosterior(objective, weights, prior).left_out.T[: data.n_rows]

    def distance(a, b):  # under softmax, a shift of all the sums means nothing
        return np.abs(a - b - (m > 1) * (a - b).mean(axis=1, keepdims=True)).mean()

    assert distance(approximate, exact) < tolerance * distance(sums(weights), exact)


@pytest.mark.parametrize("topology", ["graph", "layers"])
def test_the_noise_is_measured_and_an_idle_input_is_silenced(topology):
    X, y = smooth(600, noise=0.2)
    X = np.column_stack([X, np.random.default_rng(1).normal(size=600)])
    model = EvoMLPRegressor(topology=topology, random_state=0).fit(X, y)
    assert y.std() / np.sqrt(
        model.predictor_.fits[0].state.population[0].hyper.beta
    ) == pytest.approx(0.2, rel=0.1)
    assert np.std(model.predict(X) - model.predict(X * [1, 1, 0])) < 0.04
