"""The methods, by the names that papers give them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from sklearn import ensemble

from evonet.checks import require
from evonet.classic import ALGORITHMS, HYBRIDS
from evonet.estimators import ESTIMATORS
from evonet.inspection.baselines import LINEAR, PLAIN_BP, linear_model, scikit_mlp

DEFAULT = "GA + LM, memetic (default)"
METHODS: dict[str, dict[str, Any]] = {
    "ES + LM, memetic": {"algorithm": "es"},
    "ACO + LM, memetic": {"algorithm": "aco"},
    "GA + BP, memetic": {"refiner": "backprop"},
    "GA + BP, sequential": {"refiner": "backprop", "hybrid": "sequential"},
    "GA + BP, split": {"refiner": "backprop", "hybrid": "split"},
    "GA + BP, fusion": {"refiner": "backprop", "hybrid": "fusion"},
    "GA alone": {"refiner": None},
    **{f"{name.upper()} alone": {"algorithm": name, "refiner": None} for name in [*ALGORITHMS][1:]},
    "restarted LM": {"algorithm": None, "population_size": 1, "refiner__max_iter": 60},
    "plain BP": PLAIN_BP | {"n_generations": 1},
    "random search": {"algorithm": None, "refiner": None},
}
_REFINERS = {"bp": "backprop", "lm": "lm", "lbfgs": "lbfgs"}
_ALIASES = {"bp": "plain BP", "lm": "restarted LM", "random": "random search"}
_PEERS = {"forest": "RandomForest", "boosting": "HistGradientBoosting"}
_FORM = re.compile(rf"({'|'.join(ALGORITHMS)})(?:-?es)?(?:[-+]({'|'.join(_REFINERS)})(?::(\w+))?)?")


def chosen_methods(methods: Mapping[str, Any] | Iterable[str] | None, task: str) -> dict[str, Any]:
    """Each is an estimator, or the parameters of one that is to get the default's budget.

    Such a budget needs the default beside it, and the linear model comes along.
    """
    names = [methods] if isinstance(methods, str) else methods or METHODS
    given = names if isinstance(names, Mapping) else {name: name for name in names}
    chosen = {}
    for name, method in given.items():
        usable = isinstance(method, str | Mapping) or hasattr(method, "fit")
        require(f"The method {name!r}", method, usable, "an estimator, a dict or a name")
        chosen[name] = _named(method, task) if isinstance(method, str) else method
    if not any(isinstance(method, Mapping) for method in chosen.values()):
        return chosen
    others = {name: chosen[name] for name in given if str(given[name]).casefold() != "default"}
    return {DEFAULT: ESTIMATORS[task](), **others, LINEAR: linear_model(task)}


def _named(name: str, task: str) -> Any:
    key = name.casefold().replace(" ", "").replace("l-bfgs", "lbfgs")
    if (usual := _ALIASES.get(key, name)) in METHODS:
        return METHODS[usual]
    if key in _PEERS:
        kind = "Regressor" if task == "regression" else "Classifier"
        return getattr(ensemble, _PEERS[key] + kind)()
    others = {"default": ESTIMATORS[task](), "linear": linear_model(task), "mlp": scikit_mlp(task)}
    if key in others:
        return others[key]
    if not (found := _FORM.fullmatch(key)) or found[3] not in (None, *HYBRIDS):
        raise ValueError(
            f"There is no method {name!r}. Name an algorithm ({', '.join(ALGORITHMS).upper()}) "
            "alone, or with -BP, -LM or -LBFGS, and perhaps a hybrid: PSO, GA-BP, DE-LM:memetic. "
            f"The others are {', '.join([*_ALIASES, *others, *_PEERS])}."
        )
    # In the literature, "GA-BP" is a search and then a refinement of one dense layer.
    parts = {"algorithm": found[1], "refiner": _REFINERS.get(found[2]), "topology": "layers"}
    return parts | ({"hybrid": found[3] or "sequential"} if found[2] else {})
