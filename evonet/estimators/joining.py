"""Several targets' graphs, searched one after another and joined into one network."""

import math
from dataclasses import replace

import numpy as np
from deap import tools

from evonet.core.draft import Draft
from evonet.core.network import Network
from evonet.core.scaling import Scaling
from evonet.core.structure import Structure, Unit
from evonet.estimators.results import Fit, Tested
from evonet.evolve.config import Config, Log, Solution, State
from evonet.evolve.problem import Problem
from evonet.evolve.stopping import Record


def shares_of(problem: Problem, config: Config, done: list[Fit]) -> tuple[Problem, Config]:
    """The next target's problem and config, with an equal share of the size and time left."""
    target, n_left, bounds = len(done), problem.n_outputs - len(done), problem.bounds
    n_units = sum(fit.network.structure.n_hidden for fit in done)
    low, high = (max(size - n_units, 0) for size in bounds.sizes)
    most = bounds.most_weights - sum(fit.network.structure.n_weights for fit in done)
    if most < math.inf:  # each target keeps a bias, and two weights for each unit that it must have
        most = 1 + 2 * (low // n_left) + (most - n_left - 2 * low) // n_left
    bounds = bounds._replace(sizes=(low // n_left, -(-high // n_left)), most_weights=most)
    part = problem.of_target(target)
    interrupted = any(fit.interrupted for fit in done)
    config = config._replace(deadline=0.0, calibration=None) if interrupted else config
    return part.revised(bounds=bounds), config.with_share_of_time(1 / n_left)


def single_target(fit: Fit, target: int) -> Fit:
    """One target's part of a joined fit, for a warm start. The first carries the past record."""
    network, draft = fit.network, Draft.of(fit.network.structure, fit.network.weights)
    draft.outputs = [draft.outputs[target]]
    best, targets = Solution(*draft.finish()), network.targets.take(np.array([target]))
    targets = replace(targets, columns=np.zeros(1, np.intp))
    part = Network(best.structure, best.weights, network.output_activation, network.inputs, targets)
    log = fit.log if target == 0 else Log()
    return Fit(part, fit.topology, log, State([best]), [fit.error_models[target]])


def joined(parts: list[Tested]) -> Tested:
    fits, helds = [fit for fit, _ in parts], [held for _, held in parts]
    network = _joined_network([fit.network for fit in fits])
    whole = Fit(
        network,
        "graph",
        _joined_log([fit.log for fit in fits], network),
        State([Solution(network.structure, network.weights)]),
        [fit.error_models[0] for fit in fits],
        [formula._replace(target=k) for k, fit in enumerate(fits) for formula in fit.formulas],
        suspects=np.unique(np.concatenate([fit.suspects for fit in fits])),
        outliers=np.unique(np.concatenate([fit.outliers for fit in fits])),
        skills=np.concatenate([fit.skills for fit in fits]),
    )
    # The targets hold out the same rows in the same order, but a large network tests fewer.
    fewest = min(helds, key=lambda held: len(held.rows))
    held = fewest._replace(
        scores=np.hstack([held.scores[: len(fewest.rows)] for held in helds]),
        optimism=float(np.mean([held.optimism for held in helds])),
    )
    return Tested(whole, held)


def _joined_network(networks: list[Network]) -> Network:
    """All the hidden units, network after network, and then the outputs."""
    hidden: list[Unit] = []
    outputs, inner, outer = [], [], []
    for network in networks:
        structure, shift = network.structure, len(hidden)
        *units, output = (
            Unit(kind, tuple(s + shift * (s >= structure.first_unit) for s in sources))
            for kind, sources in structure.units
        )
        hidden += units
        outputs.append(output)
        inner.append(network.weights[: structure.starts[-2]])
        outer.append(network.weights[structure.starts[-2] :])
    centre, scale = np.array([(n.targets.centre[0], n.targets.scale[0]) for n in networks]).T
    transforms = {k: t for k, part in enumerate(networks) for t in part.targets.transforms.values()}
    return replace(
        networks[0],
        structure=Structure(networks[0].structure.n_inputs, len(outputs), hidden + outputs),
        weights=np.concatenate(inner + outer),
        targets=Scaling(centre, scale, np.arange(len(outputs)), transforms),
    )


def _joined_log(logs: list[Log], network: Network) -> Log:
    """The record of the searches, as if they had run side by side."""
    history = tools.Logbook()
    for generation in range(max(len(log.history) for log in logs)):
        record = _joined_record([log.history for log in logs], generation)
        history.header = list(record)
        history.record(**record)
    loss = float(np.mean([log.loss for log in logs]))
    reasons = [log.stop_reason for log in logs]
    least_losses = {record["hidden_size"]: record["loss"] for record in history}
    return Log(
        loss=loss,
        stop_reason="interrupt" if "interrupt" in reasons else reasons[-1],
        history=history,
        loss_curve=[*history.select("loss"), loss],
        n_evaluations=sum(log.n_evaluations for log in logs),
        n_steps=sum(log.n_steps for log in logs),
        least_losses=least_losses | {network.structure.n_hidden: loss},
    )


def _joined_record(histories: list[tools.Logbook], generation: int) -> Record:
    """A search that has ended keeps its last network, and does no more work."""
    latest = [history[min(generation, len(history) - 1)] for history in histories]
    running = [history[generation] for history in histories if generation < len(history)]
    return {
        "gen": generation,
        **{key: sum(record[key] for record in running) for key in ("nevals", "steps")},
        **{key: sum(r[key] for r in latest) / len(latest) for key in ("best", "mean", "loss")},
        **{key: sum(record[key] for record in latest) for key in ("hidden_size", "n_weights")},
    }
