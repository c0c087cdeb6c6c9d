"""A fitted model, to and from the schema."""

import math
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from deap import tools
from msgspec.structs import asdict, astuple
from sklearn import pipeline

from evonet.calibration.domain import Domain
from evonet.checks import require
from evonet.core.network import Network
from evonet.core.rows import Rows
from evonet.estimators import ESTIMATORS, EvoMLP
from evonet.estimators.predictor import Predictor
from evonet.estimators.results import Fit, Formula
from evonet.evolve.config import Log, Solution, State
from evonet.io.storage import parameters
from evonet.io.storage.migration import migrated
from evonet.io.storage.schema import (
    HEADER,
    LARGEST,
    Document,
    Member,
    SavedDomain,
    SavedFormula,
    SavedInput,
    SavedLog,
    SavedModel,
    from_plain,
    to_plain,
)
from evonet.model import Model, Pipeline
from evonet.tables.encoder import Input, TableEncoder, feature_names


def describe_model(fitted: Any, with_rows: bool) -> Document:
    """Of an estimator or a pipeline."""
    model = Model.of(fitted)
    steps = list(fitted.named_steps) if isinstance(fitted, pipeline.Pipeline) else None
    estimator, (fits, domain, blend) = model.estimator, model.predictor
    model.check_rows_allowed(with_rows)
    plain = all(isinstance(label, str | int | float) for label in model.classes)
    require("The classes of a saved model", model.classes, plain, "text or numbers")
    saved_domain = None
    if domain is not None:
        rows = domain.rows[:2] if with_rows and domain.rows else ()
        summary = domain.summary if domain.summarised or not rows else None
        saved_domain = SavedDomain(domain.relevances, summary, *rows)
    saved = SavedModel(
        estimator.task, parameters.describe(estimator), parameters.own_code(estimator), steps,
        describe_inputs(model.encoder), getattr(estimator, "feature_names_in_", None),
        estimator.input_range_, estimator.whole_inputs_.tolist(),
        getattr(estimator, "target_names_", None), model.classes or None, saved_domain,
        [_member(fit) for fit in fits], blend,
        estimator.n_levels_.tolist() if estimator.n_levels_.any() else None,
    )  # fmt: skip
    return HEADER | to_plain(saved)


def read_model(document: Document) -> Any:
    """An estimator or a pipeline, from a document of any version."""
    saved = from_plain(migrated(document), SavedModel)
    n_features, n_outputs = len(saved.whole_features), saved.members[0].network.structure.n_outputs
    table: dict[str, Any] = {
        "n_features_in_": n_features,
        "feature_names_in_": saved.feature_names and np.array(saved.feature_names, object),
        "input_range_": saved.feature_range.astype(np.float64).reshape(2, n_features),
        "whole_inputs_": np.array(saved.whole_features),
        "n_levels_": np.reshape(saved.feature_levels or [0] * n_features, n_features),
        "target_names_": saved.target_names,
        "own_code_": saved.own_code or None,
    }
    table = {name: value for name, value in table.items() if value is not None}
    if saved.task == "regression":
        table["n_outputs_"] = n_outputs
    else:
        labels = saved.classes or []
        require("classes", labels, len(set(labels)) == max(n_outputs, 2), "one for each output")
        table["classes_"] = np.array(labels, object if isinstance(labels[0], str) else None)
    predictor = Predictor([*map(_fit, saved.members)], _domain(saved.domain), saved.blend)
    estimator = ESTIMATORS[saved.task](**parameters.read(saved.parameters, saved.own_code))
    model = Model(read_encoder(saved.inputs, n_features), estimator.adopt(predictor, table))
    _try_out(model)
    if saved.steps is None and model.encoder is None:
        return estimator
    steps = [step for step in (model.encoder, estimator) if step is not None]
    return Pipeline(list(zip(saved.steps or [], steps, strict=True)))


def describe_inputs(encoder: TableEncoder | None) -> list[SavedInput] | None:
    return [SavedInput(*item) for item in encoder.inputs_] if encoder else None  # type: ignore[arg-type]


def read_encoder(saved: list[SavedInput] | None, n_features: int) -> TableEncoder | None:
    if saved is None:
        return None
    encoder = TableEncoder()
    encoder.inputs_ = [Input(**asdict(item)) for item in saved]
    for _, fill, levels, _ in encoder.inputs_:
        require("fill", fill, fill in levels if levels else isinstance(fill, float), "a value")
    width = len(feature_names(encoder.inputs_))
    require("The width of the inputs", width, width == n_features, str(n_features))
    return encoder


def _domain(saved: SavedDomain | None) -> Domain | None:
    if saved is None:
        return None
    rows = None
    if saved.inputs is not None and saved.targets is not None:
        rows = Rows(saved.inputs, saved.targets, np.ones(len(saved.inputs)))
    return Domain(saved.relevances, rows, saved.summary, saved.summary is not None)


def _member(fit: Fit) -> Member:
    formulas = [
        SavedFormula(None if one.network is fit.network else one.network.compact, *one[1:])
        for one in fit.formulas
    ]
    log = SavedLog(**_losses_through(vars(fit.log), lambda value: min(value, LARGEST)))
    return Member(
        fit.network, fit.topology, log, fit.error_models, formulas, fit.temperature,
        fit.least_probability, fit.suspects.tolist(), fit.outliers.tolist(), fit.skills.tolist(),
        fit.seed,
    )  # fmt: skip


def _fit(member: Member) -> Fit:
    network, history = _checked(member.network), tools.Logbook()
    dense = member.topology == "graph" or (
        member.topology == "layers" and network.structure.layer_sizes
    )
    require("topology", member.topology, bool(dense), "'graph' for these units")
    log = _losses_through(asdict(member.log), lambda value: math.inf if value == LARGEST else value)
    for record in log["history"]:
        history.header = list(record)
        history.record(**record)
    names = list(member.log.attributes)
    taken = any(hasattr(EvoMLP, name) or name == "estimators_" for name in names)
    require("attributes", names, not taken, "an algorithm's own")
    formulas = [
        Formula(_checked(f.network) if f.network else network, *astuple(f)[1:])
        for f in member.formulas
    ]
    for formula in formulas:
        shape = formula.spread.root.shape if formula.spread else (formula.n_weights,) * 2
        require(
            "A spread's root", shape, shape == (formula.n_weights,) * 2, "as large as the weights"
        )
    return Fit(
        network,
        member.topology,
        Log(**log | {"history": history}),
        State([Solution(network.structure, network.weights)]),
        member.error_models,
        formulas,
        member.temperature,
        member.least_probability,
        np.array(member.suspects, np.intp),
        np.array(member.outliers, np.intp),
        np.array(member.skills),
        member.seed,
    )


def _losses_through(log: dict[str, Any], convert: Callable[[float], float]) -> dict[str, Any]:
    """A network that has overflowed has an infinite loss."""
    return log | {
        "history": [{key: convert(v) for key, v in record.items()} for record in log["history"]],
        "loss_curve": [*map(convert, log["loss_curve"])],
        "least_losses": {size: convert(loss) for size, loss in log["least_losses"].items()},
    }


def _checked(network: Network) -> Network:
    """What the kernels would not notice."""
    structure, weights = network.structure, np.asarray(network.weights, np.float64)
    sizes = weights.shape, network.inputs.columns.shape, network.targets.columns.shape
    expected = (structure.n_weights,), (structure.n_inputs,), (structure.n_outputs,)
    require("The weights and the scalings", sizes, sizes == expected, f"of the sizes {expected}")
    limited = set(network.limits) <= set(range(structure.n_hidden))
    require("limits", network.limits, limited, "those of hidden units")
    return replace(network, weights=weights)


def _try_out(model: Model) -> None:
    """Arrays that do not fit together fail here, and not in some later prediction."""
    predictor, row = model.predictor, model.estimator.input_range_.mean(axis=0, keepdims=True)
    if blend := predictor.blend:  # a single gain would be spread over all the outputs
        shapes, expected = (blend.gains.shape, blend.biases.shape), (len(model.output_names),)
        require("gains and biases", shapes, shapes == (expected, expected), "one for each output")
    if radial := predictor.radial:  # which the kernels would not notice
        caps, scale = radial.distance.caps, radial.distance.inputs.scale
        require("caps", caps, caps.shape == scale.shape and caps.min() > 0, "positive")
    with np.errstate(all="ignore"):
        doubt = predictor.doubt(row)
        results = doubt.outputs if model.classes else predictor.interval(row, doubt)
    complete = results.shape[-1] == len(model.output_names) and np.isfinite(results).all()
    require("Its predictions", results.tolist(), bool(complete), "finite, and one for each output")
    require("Its features' names", model.input_names, model.spans[-1].stop <= row.size, "as many")
