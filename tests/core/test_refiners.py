import numpy as np
import pytest

from evonet import LBFGS, LM, Backprop, EvoMLPRegressor
from evonet.core.layers import Layers
from evonet.core.objective import Objective
from evonet.core.prior import Hyperparameters
from evonet.core.refiners import REFINERS, Descent
from tests.samples import LOSSES, problem, random_data, smooth

every_refiner = pytest.mark.parametrize(
    ("refiner", "wide"),
    [
        *((kind(), False) for kind in REFINERS.values()),
        (Backprop(online=True), False),
        (LM(), True),
    ],
    ids=repr,
)


def descent_on(data, steps, alpha=0.0, activation="tanh", **options):
    layers = Layers(data.rows.inputs.shape[1], data.n_outputs, activation)
    structure, start = layers.decode(layers.random_genome(3, np.random.default_rng(0)))
    return Descent(
        Objective(data, structure),
        start,
        Hyperparameters.fixed(data.likelihood, alpha),
        steps,
        **options,
    )


@every_refiner
@pytest.mark.parametrize("head", LOSSES)
def test_it_lowers_the_loss_within_its_steps_and_leaves_the_start_alone(refiner, wide, head):
    descent = descent_on(random_data(40, 3, 2, *head), 25, wide=wide)
    objective = descent.objective
    start, copy = descent.weights, descent.weights.copy()
    refiner.refine(descent)
    error = objective.error_and_gradient(descent.weights)[0]
    assert error < objective.error_and_gradient(start)[0]
    assert descent.loss == pytest.approx(error * objective.data.loss_per_error)
    assert 0 < len(descent.curve) <= 25
    assert np.array_equal(start, copy)


@every_refiner
def test_it_stops_at_the_target_and_at_the_deadline(refiner, wide):
    descent = descent_on(problem().data, 5000, target_loss=0.3, wide=wide)
    refiner.refine(descent)
    assert descent.loss <= 0.3 and len(descent.curve) < 500
    late = descent_on(problem().data, 5000, out_of_time=lambda: True, wide=wide)
    refiner.refine(late)
    assert late.curve == [] and np.isfinite(late.loss)


@pytest.mark.parametrize(
    ("refiner", "wide"), [(LM(tol=0), False), (LM(tol=0), True), (LBFGS(tol=0), False)]
)
def test_it_ends_where_the_penalised_gradient_vanishes(refiner, wide):
    descent = descent_on(problem().data, 1000, alpha=1.0, wide=wide)
    refiner.refine(descent)
    gradient = descent.objective.error_and_gradient(descent.weights)[1]
    np.testing.assert_allclose(gradient, -descent.weights * (np.arange(13) != 9), atol=5e-3)


@pytest.mark.parametrize("online", [False, True])
def test_backprop_follows_its_equations(online):
    data = random_data(300, 2, 2, "squared_error", "logistic")
    descent = descent_on(data, 3, alpha=3.0, activation="logistic")
    objective = descent.objective
    weights, change, total = descent.weights.copy(), 0.0, data.total_weight
    spans = [slice(i, i + 1) for i in range(300)] if online else [slice(300)]
    for t in range(3):
        for span in spans:
            part = Objective(data.take(span), objective.structure)
            gradient = part.error_and_gradient(weights)[1]
            slope = (len(spans) * gradient + descent.alphas / descent.hyper.beta * weights) / total
            change = -0.05 * np.exp(-0.2 * t) * slope + 0.5 * change
            weights = weights + change
    Backprop(learning_rate=0.05, decay=0.2, momentum=0.5, online=online).refine(descent)
    assert descent.curve[-1] == pytest.approx(
        objective.error_and_gradient(weights)[0] * objective.data.loss_per_error, rel=1e-10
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
