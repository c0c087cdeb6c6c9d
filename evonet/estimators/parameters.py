"""From an estimator's parameters to a checked config and problem."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from evonet.checks import check_choice, check_flag, check_number, is_among, is_integer, require
from evonet.classic import ALGORITHMS, HYBRIDS
from evonet.core.refiners import REFINERS, Refiner
from evonet.evolve.algorithm import Algorithm, RandomSearch
from evonet.evolve.config import Config
from evonet.evolve.hybrid import Hybrid, Memetic, Plain, Restarts
from evonet.evolve.problem import Problem
from evonet.limits import LIMITS

_BUDGET = "population_size", "n_generations", "n_iter_no_change"
PARTS: dict[str, tuple[Mapping[str, type], type]] = {
    "algorithm": (ALGORITHMS, Algorithm),
    "refiner": (REFINERS, Refiner),
}


@dataclass(frozen=True)
class Unsaved:
    """In a loaded model, it stands for an algorithm or a refiner that was the user's own code."""

    description: str


def part(name: str, value: Any) -> Any:
    """The algorithm or refiner that a parameter names or holds, checked; or None."""
    table, kind = PARTS[name]
    if isinstance(value, Unsaved):
        raise ValueError(
            f"This model's {name} was {value.description}, and a model file holds no code. To fit "
            f"it again, pass that with set_params({name}=...)."
        )
    allowed = f"{', '.join(map(repr, table))}, None, or an instance of {kind.__name__}"
    require(name, value, is_among(value, [*table, None]) or isinstance(value, kind), allowed)
    chosen = table[value]() if isinstance(value, str) else value
    if chosen is not None:
        chosen.check()
    return chosen


def make_config(parameters: dict[str, Any]) -> Config:
    _check(parameters)
    algorithm, refiner = (part(name, parameters[name]) for name in PARTS)
    hybrid = HYBRIDS[parameters["hybrid"]]
    if refiner is None:
        hybrid = Hybrid
    elif algorithm is None and hybrid.refines_all:
        single = parameters["population_size"] == 1 and parameters["n_generations"] in ("auto", 1)
        hybrid = Plain if single else Restarts
    alpha = parameters["alpha"]
    if alpha == "auto":
        alpha = refiner.auto_alpha if refiner else 0.0
    algorithm = algorithm or RandomSearch()
    stated = {name: parameters[name] for name in _BUDGET if parameters[name] != "auto"}
    if "n_generations" in stated:
        stated["max_work"] = math.inf
    if "n_iter_no_change" in stated:
        stated["more_patience"] = 0.0
    topology = _topology(parameters, algorithm, hybrid is Memetic and alpha is None)
    n_members, calibration = int(parameters["n_ensemble"]), parameters["calibration"]
    any_length = topology == "graph" and parameters["max_weights"] is None
    config = Config(
        algorithm,
        refiner,
        hybrid,
        topology,
        alpha,
        stated,
        target_loss=parameters["target_loss"],
        max_time=parameters["max_time"],
        callback=parameters["callback"],
        verbose=parameters["verbose"],
        calibration=int(calibration) if is_integer(calibration) else calibration,
        n_members=n_members,
        blend=parameters["blend"] if n_members > 1 and any_length else None,
        n_jobs=parameters["n_jobs"],
    )
    return config.within(config.max_time or math.inf)


def make_problem(
    X: Any, y: Any, task: str, parameters: dict[str, Any], config: Config, **rows: Any
) -> Problem:
    """The table, with the networks to search. An ensemble's members share ``max_weights``."""
    shape = "hidden_size", "activation", "n_layers", "warp", "loss", "output_activation"
    most, memetic = parameters["max_weights"], config.hybrid.refines_all
    return Problem(
        X,
        y,
        task,
        topology=config.topology,
        max_weights=most and most // config.n_members,
        # Only networks that are refined can be ranked by their evidence.
        alpha=config.alpha if memetic else config.alpha or 0.0,
        memetic=memetic,
        forward=config.calibration == "forward",
        **{name: parameters[name] for name in (*shape, "noise", "robust") if name in parameters},
        **rows,
    )


def _topology(parameters: dict[str, Any], algorithm: Algorithm, bayesian_memetic: bool) -> str:
    """A graph under the default method. One size, or a classic method, asks for layers."""
    topology = parameters["topology"]
    if topology == "auto":
        sized = is_integer(parameters["hidden_size"]) or parameters["n_layers"] != 1
        return (
            "graph" if bayesian_memetic and algorithm.prefers_graphs() and not sized else "layers"
        )
    if topology == "graph" and not bayesian_memetic:
        method = {name: parameters[name] for name in ("algorithm", "refiner", "hybrid", "alpha")}
        raise ValueError(
            "topology='graph' needs algorithm='ga' or 'es', refiner='lm', hybrid='memetic' and "
            f"alpha='auto', because its operators use the weights' posterior; got {method}."
        )
    return topology


def _check(parameters: dict[str, Any]) -> None:
    def number(name: str, *limits: float, **options: Any) -> None:
        check_number(name, parameters[name], *limits, **options)

    check_choice("hybrid", parameters["hybrid"], HYBRIDS)
    check_choice("topology", parameters["topology"], ["auto", "graph", "layers"])
    number("alpha", 0, also=["auto"])
    number("population_size", 1, LIMITS["individuals"], whole=True, also=["auto"])
    number("n_generations", 1, whole=True, also=["auto"])
    number("n_iter_no_change", 1, whole=True, also=["auto", None])
    number("target_loss", 0, also=[None])
    number("max_time", 0, above=True, also=[None])
    number("calibration", 2, whole=True, also=["auto", "forward", None])
    number("n_ensemble", 1, LIMITS["ensemble members"], whole=True)
    number("max_weights", parameters["n_ensemble"], whole=True, also=[None])
    check_choice("blend", parameters["blend"], ["auto", "networks", None])
    check_flag("warm_start", parameters["warm_start"])
    check_flag("robust", parameters.get("robust", False))
    callback, n_jobs, verbose = (parameters[name] for name in ("callback", "n_jobs", "verbose"))
    require("callback", callback, callback is None or callable(callback), "a function or None")
    holds = n_jobs is None or (is_integer(n_jobs) and n_jobs != 0)
    require("n_jobs", n_jobs, holds, "a non-zero integer or None")
    require("verbose", verbose, isinstance(verbose, bool) or is_integer(verbose), "an integer")
