"""The models that the default is measured against. Each runs on one core."""

from typing import Any

import numpy as np
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import ConstantKernel, Matern, WhiteKernel
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MinMaxScaler, StandardScaler

from evonet.estimators import ESTIMATORS


def catboost(task: str) -> Any:
    from catboost import CatBoostClassifier, CatBoostRegressor

    kind = CatBoostRegressor if task == "regression" else CatBoostClassifier
    return kind(verbose=0, allow_writing_files=False, thread_count=1)


def kriging(n_inputs: int) -> Any:
    """Matérn 5/2 with a length for each input, and white noise, on standardised data."""
    kernel = ConstantKernel() * Matern(np.ones(n_inputs), nu=2.5) + WhiteKernel(1e-2, (1e-8, 10))
    process = GaussianProcessRegressor(kernel, normalize_y=True, random_state=0)
    return make_pipeline(StandardScaler(), process)


class BoTorch:
    """Its ``SingleTaskGP`` at the defaults, on inputs that are scaled to [0, 1]."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> None:
        import torch
        from botorch.fit import fit_gpytorch_mll
        from botorch.models import SingleTaskGP
        from gpytorch.mlls import ExactMarginalLogLikelihood

        torch.set_num_threads(1)
        self.scaler = MinMaxScaler().fit(X)
        inputs, targets = self.scaler.transform(X), y[:, None].astype(float)
        self.process = SingleTaskGP(torch.tensor(inputs), torch.tensor(targets))
        fit_gpytorch_mll(ExactMarginalLogLikelihood(self.process.likelihood, self.process))

    def predict(self, X: np.ndarray) -> np.ndarray:
        import torch

        posterior = self.process.posterior(torch.tensor(self.scaler.transform(X)))
        return posterior.mean.detach().numpy().ravel()


def operon() -> Any:
    """Genetic programming; the formula is chosen from its front of error and length by BIC."""
    from pyoperon.sklearn import SymbolicRegressor

    return SymbolicRegressor(
        allowed_symbols="add,sub,mul,aq,exp,logabs,tanh,square,sqrtabs,sin,constant,variable",
        population_size=500,
        max_evaluations=300_000,
        optimizer_iterations=5,
        objectives=["r2", "length"],
        model_selection_criterion="bayesian_information_criterion",
        random_state=0,
    )


def restarts(task: str, seconds: float, seed: int = 0) -> Any:
    """Bayesian LM on random dense layers of 1 to 10 units, for as long as it is given."""
    return ESTIMATORS[task](
        algorithm=None,
        population_size=10,
        n_generations=10**9,
        n_iter_no_change=None,
        max_time=seconds,
        random_state=seed,
    )
