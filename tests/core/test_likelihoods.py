"""Each likelihood against SciPy's densities, numerical slopes, and dense covariance matrices."""

from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import stats
from scipy.integrate import quad
from scipy.special import expit

from evonet.core.likelihoods import LIKELIHOODS, Categorical, Normal, StudentT, Tobit
from evonet.core.likelihoods.dependence import GroupEffects, SerialCorrelation
from evonet.core.objective import Objective, TrainingSet
from evonet.core.rows import Rows
from evonet.core.scaling import Scaling
from evonet.core.structure import Structure, Unit

RNG = np.random.default_rng(0)
SUMS, TARGETS = RNG.normal(size=(1, 60)), np.maximum(RNG.normal(size=(1, 60)), 0)
UNSCALED, LINE = Scaling.identity(1), Structure(2, 1, [Unit("identity", (0, 1, 2))])


def estimate(sums, targets, groups=None):
    lines = Rows(np.empty(0), targets, np.ones(sums.shape[1]), groups)
    error = np.square(sums - targets).sum() / 2
    return SimpleNamespace(sums=sums, lines=lines, error=error, n_determined=0)


@pytest.mark.parametrize("kind", LIKELIHOODS.values())
def test_the_slopes_are_those_of_the_errors(kind):
    likelihood = kind(UNSCALED, "logistic" if kind is Categorical else "identity", 4.0)
    above, below = (likelihood.terms(SUMS + step, TARGETS).errors for step in (1e-6, -1e-6))
    _, slopes, curvatures = likelihood.terms(SUMS, TARGETS)
    np.testing.assert_allclose(slopes[0], (above - below) / 2e-6, atol=1e-6)
    assert curvatures.min() >= 0


@pytest.mark.parametrize(
    ("kind", "expected"),
    [
        (Normal, stats.norm.logpdf(TARGETS, SUMS, 0.5)),
        (StudentT, stats.t.logpdf(TARGETS, 4, SUMS, 0.5 * 1.25**0.5)),
        (
            Tobit,
            np.where(
                TARGETS, stats.norm.logpdf(TARGETS, SUMS, 0.5), stats.norm.logcdf(0, SUMS, 0.5)
            ),
        ),
    ],
    ids=["normal", "student", "tobit"],
)
def test_the_density_is_scipys(kind, expected):
    likelihood = kind(UNSCALED, precision=4.0)
    assert likelihood.log_likelihood(estimate(SUMS, TARGETS)) == pytest.approx(expected.sum())


@pytest.mark.parametrize("kind", [Normal, StudentT, Tobit])
def test_refitting_leads_to_the_likeliest_noise(kind):
    likelihood, known = kind(UNSCALED), estimate(SUMS, TARGETS)
    for _ in range(200):
        likelihood = likelihood.refitted(known)
    nearby = (replace(likelihood, precision=f * likelihood.precision) for f in (0.98, 1.02))
    assert all(own.log_likelihood(known) < likelihood.log_likelihood(known) for own in nearby)


@pytest.mark.parametrize("dependence", [GroupEffects(3.0), SerialCorrelation(0.8)], ids=repr)
def test_dependent_rows_are_fitted_as_by_generalised_least_squares(dependence):
    rng, weights = np.random.default_rng(1), np.array([0.3, -1, 2])
    X, y = rng.normal(size=(50, 2)), rng.normal(size=50)
    if isinstance(dependence, GroupEffects):
        groups = rng.integers(7, size=50)
        covariance = np.eye(50) + 3 * (groups[:, None] == groups)
    else:
        groups = rng.permutation(80)[:50]
        covariance = 0.8 ** np.abs(groups[:, None] - groups)
    likelihood = Normal(UNSCALED, precision=2.0, dependence=dependence)
    data = TrainingSet(Rows(X, y[:, None], np.ones(50), groups), likelihood)
    design, inverse = np.column_stack([np.ones(50), X]), np.linalg.inv(covariance)
    residuals = design @ weights - y
    error, gradient, curvature = Objective(data, LINE).derivatives(weights)
    assert error == pytest.approx(residuals @ inverse @ residuals / 2)
    np.testing.assert_allclose(gradient, design.T @ inverse @ residuals)
    np.testing.assert_allclose(curvature, design.T @ inverse @ design)
    known = estimate((design @ weights)[None], y[None], groups)
    expected = stats.multivariate_normal(cov=covariance / 2).logpdf(residuals)
    assert likelihood.log_likelihood(known) == pytest.approx(expected)


def test_a_groups_effect_on_classes_is_near_its_integral():
    labels = 1.0 * (np.random.default_rng(2).random((1, 60)) < expit(SUMS + 1))
    likelihood = Categorical(UNSCALED, "logistic", dependence=GroupEffects(2.0))

    def density(offset):
        rows = stats.bernoulli.pmf(labels, expit(SUMS + offset))
        return rows.prod() * stats.norm.pdf(offset, 0, 2**0.5)

    exact = np.log(quad(density, -6, 6, epsabs=0)[0])
    known = estimate(SUMS, labels, np.zeros(60, int))
    assert likelihood.log_likelihood(known) == pytest.approx(exact, abs=0.02)


def test_the_dependence_is_measured():
    rng, groups = np.random.default_rng(3), np.arange(3000) % 300
    grouped = estimate(
        np.zeros((1, 3000)), rng.normal(0, 2, 300)[groups] + rng.normal(size=(1, 3000)), groups
    )
    likelihood = Normal(UNSCALED, dependence=GroupEffects())
    for _ in range(10):
        grouped.error = likelihood.linearise(grouped.sums, grouped.lines).error
        likelihood = likelihood.refitted(grouped)
    assert (likelihood.precision, likelihood.dependence.strength) == pytest.approx((1, 4), rel=0.15)
    series = np.zeros((1, 3000))
    for t, shock in enumerate(rng.normal(size=2999), 1):
        series[0, t] = 0.9 * series[0, t - 1] + shock
    found = SerialCorrelation().refitted(likelihood, estimate(0 * series, series, np.arange(3000)))
    assert found.correlation == pytest.approx(0.9, abs=0.03)
