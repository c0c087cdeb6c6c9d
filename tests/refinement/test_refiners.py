import numpy as np
import pytest
from scipy import stats

from evonet import LBFGS, LM, Backprop, EvoMLPRegressor
from evonet.network.objective import LOSS_CODES, Objective
from evonet.network.prior import Prior
from evonet.network.rows import Rows
from evonet.refinement import REFINERS, Descent
from evonet.refinement.curvature import ExactCurvature
from evonet.refinement.evidence import first_prior
from evonet.refinement.kronecker import KroneckerCurvature
from tests.samples import problem, random_objective, smooth

every_refiner = pytest.mark.parametrize(
    ("refiner", "wide"),
    [
        *((kind(), False) for kind in REFINERS.values()),
        (Backprop(online=True), False),
        (LM(), True),
    ],
    ids=repr,
)


def descent_on(objective, steps, alpha=0.0, **options):
    start = objective.architecture.random_genome(3, np.random.default_rng(0))
    return Descent(objective, start, Prior.fixed(objective.architecture, alpha), steps, **options)


@every_refiner
@pytest.mark.parametrize("head", LOSS_CODES)
def test_it_lowers_the_loss_within_its_steps_and_leaves_the_start_alone(refiner, wide, head):
    objective = random_objective(40, 3, 2, "tanh", *head)
    descent = descent_on(objective, 25, wide=wide)
    start, copy = descent.weights, descent.weights.copy()
    refiner.refine(descent)
    error = objective.error_and_gradient(descent.weights)[0]
    assert error < objective.error_and_gradient(start)[0]
    assert descent.loss == pytest.approx(error * objective.loss_per_error)
    assert 0 < len(descent.curve) <= 25
    assert np.array_equal(start, copy)


@every_refiner
def test_it_stops_at_the_target_and_at_the_deadline(refiner, wide):
    descent = descent_on(problem().objective, 5000, target_loss=0.3, wide=wide)
    refiner.refine(descent)
    assert descent.loss <= 0.3 and len(descent.curve) < 500
    late = descent_on(problem().objective, 5000, out_of_time=lambda: True, wide=wide)
    refiner.refine(late)
    assert late.curve == [] and np.isfinite(late.loss)


@pytest.mark.parametrize(
    ("refiner", "wide"), [(LM(tol=0), False), (LM(tol=0), True), (LBFGS(tol=0), False)]
)
def test_it_ends_where_the_penalised_gradient_vanishes(refiner, wide):
    descent = descent_on(problem().objective, 1000, alpha=1.0, wide=wide)
    refiner.refine(descent)
    gradient = descent.objective.error_and_gradient(descent.weights)[1]
    np.testing.assert_allclose(gradient[1:], -descent.weights[1:], atol=5e-3)


@pytest.mark.parametrize("online", [False, True])
def test_backprop_follows_its_equations(online):
    objective = random_objective(300, 2, 2, "logistic", "squared_error", "logistic")
    descent = descent_on(objective, 3, alpha=3.0)
    weights, change, total = descent.weights.copy(), 0.0, objective.total_weight
    spans = [slice(i, i + 1) for i in range(300)] if online else [slice(300)]
    for t in range(3):
        for span in spans:
            rows = Rows(*(part[span] for part in objective.rows))
            gradient = Objective(objective.architecture, objective.loss, rows).error_and_gradient(
                weights
            )[1]
            slope = (len(spans) * gradient + descent.alphas * weights) / total
            change = -0.05 * np.exp(-0.2 * t) * slope + 0.5 * change
            weights = weights + change
    Backprop(learning_rate=0.05, decay=0.2, momentum=0.5, online=online).refine(descent)
    assert descent.curve[-1] == pytest.approx(
        objective.error_and_gradient(weights)[0] * objective.loss_per_error, rel=1e-10
    )


@pytest.mark.parametrize("rate", [1e3, 1e300])
@pytest.mark.parametrize("hybrid", ["memetic", "sequential"])
def test_a_rate_that_overflows_leaves_the_best_finite_network(rate, hybrid):
    X, y = smooth()
    model = EvoMLPRegressor(
        refiner=Backprop(learning_rate=rate), hybrid=hybrid, n_generations=3, random_state=0
    )
    assert model.fit(X, y).score(X, y) > -1
    assert np.isfinite(model.predict(X, return_std=True)).all()


def test_the_occam_factor_makes_the_exact_evidence_of_a_linear_model():
    """With the hidden layer pinned by its prior, the targets are normal in closed form."""
    objective = random_objective(12, 2, 1, "tanh", "squared_error", "identity")
    objective = Objective(
        objective.architecture, objective.loss, objective.rows._replace(weights=np.ones(12))
    )
    genome, (X, y, _), beta = descent_on(objective, 0).weights, objective.rows, 4.0
    design = np.column_stack([np.ones(12), objective.architecture.hidden(genome, X)])
    genome[::4] = np.linalg.solve(
        beta * design.T @ design + 2 * np.eye(4), beta * design.T @ y[:, 0]
    )
    alphas = np.where(np.arange(13) % 4, 1e14, 2.0)
    posterior = ExactCurvature(objective, genome).posterior(beta, alphas)
    fit = beta * objective.error_and_gradient(genome)[0] + genome[::4] @ genome[::4]
    exact = stats.multivariate_normal(cov=design @ design.T / 2 + np.eye(12) / beta).logpdf(y[:, 0])
    assert posterior.log_occam - fit + 6 * np.log(beta / (2 * np.pi)) == pytest.approx(exact)
    values = np.linalg.eigvalsh(beta * design.T @ design)
    assert posterior.determined.sum() == pytest.approx(np.sum(values / (values + 2)))


def test_the_factored_curvature_is_exact_for_the_output_layer_of_a_regression():
    objective = random_objective(100, 4, 1, "tanh", "squared_error", "identity")
    descent = descent_on(objective, 0)
    descent.prior = prior = first_prior(objective)
    factored = KroneckerCurvature(objective, descent.weights, prior)
    inverse = np.array([factored.to_weights(factored.to_whitened(unit)) for unit in np.eye(19)])
    exact = prior.beta * objective.gauss_newton(descent.weights) + np.diag(descent.alphas)
    np.testing.assert_allclose(inverse[::6, ::6], np.linalg.inv(exact[::6, ::6]), rtol=1e-6)


def test_bayesian_regularisation_measures_the_noise_and_silences_an_idle_input():
    X, y = smooth(600, noise=0.2)
    X = np.column_stack([X, np.random.default_rng(1).normal(size=600)])
    prior = EvoMLPRegressor(random_state=0).fit(X, y).fit_.outcome.prior
    assert y.std() / np.sqrt(prior.beta) == pytest.approx(0.2, rel=0.1)
    assert prior.alphas[2] > 2 * prior.alphas[:2].max()
