"""The Gaussian process for short tables, against one that is worked out the long way."""

import numpy as np
import pytest
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from evonet.ensemble import process
from evonet.ensemble.process import Process

WIDE = 1e5  # the variance of the mean, in place of a flat prior


@pytest.fixture
def one_kernel(monkeypatch):
    monkeypatch.setattr(process, "_N_DRAWS", 1)
    rng = np.random.default_rng(3)
    X = rng.normal(size=(12, 2))
    fitted = Process(X, y := np.sin(X[:, 0]) + X[:, 1], np.ones(12), rng)
    signal = fitted.kernels.between(X, X)[0]
    noise = fitted.kernels.noises[0] * (signal[0, 0] - signal.mean())
    return fitted, X, y, signal + noise * np.eye(12) + WIDE


def test_its_predictions_are_those_of_kriging(one_kernel):
    fitted, X, y, covariance = one_kernel
    crossed = fitted.kernels.between(X + 0.3, X)[0] + WIDE
    assert fitted.predict(X + 0.3) == pytest.approx(
        crossed @ np.linalg.solve(covariance, y), abs=1e-4
    )


@pytest.mark.parametrize("groups", [np.arange(12), np.arange(12) // 3])
def test_left_out_rows_are_predicted_as_if_it_were_fitted_again(one_kernel, groups):
    fitted, _, y, covariance = one_kernel
    expected = [
        covariance[row, rest] @ np.linalg.solve(covariance[rest][:, rest], y[rest])
        for row, rest in enumerate(groups[:, None] != groups)
    ]
    assert fitted.left_out(groups) == pytest.approx(expected, abs=1e-4)


def test_its_evidence_is_the_integral_over_the_amplitude(one_kernel):
    fitted, _, y, covariance = one_kernel
    logs, step = np.linspace(-8, 8, 400, retstep=True)
    densities = [
        multivariate_normal(cov=np.exp(log) * covariance).logpdf(y)
        + np.log(2 * np.pi * WIDE * np.exp(log)) / 2
        for log in logs
    ]
    assert fitted.log_evidence == pytest.approx(logsumexp(densities) + np.log(step), abs=1e-3)
