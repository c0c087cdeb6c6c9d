"""From an ensemble's fitted members to its blend."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from evonet.calibration.conformal import LEVEL
from evonet.calibration.held_out import MOST_ROWS, skill
from evonet.core.rows import Rows
from evonet.ensemble.blend import Blend
from evonet.ensemble.kriging import Kriged, krige
from evonet.ensemble.radial import RadialLayer
from evonet.ensemble.stacking import LEAST_GAIN, Stack, stack_classes, stack_targets
from evonet.estimators.results import Tested, each_class
from evonet.evolve.problem import Problem

# A member's share falls as a power of its held-out error. More rows measure that error better, so
# the power is the root of their number over this.
_ROWS_PER_POWER = 16
_LEAST_ROWS, _MOST_COLUMNS, _ROWS_PER_INPUT = 20, 100, 5
_CENTRES_IN_A_SECOND = 2000  # of max_time; their cost grows as the cube of their number


def blend_of(problem: Problem, members: list[Tested], max_time: float | None) -> Blend:
    """Every share and gain is chosen on rows that were held out of the fits."""
    count = min(len(member.held.rows) for member in members)
    power = np.sqrt(count / _ROWS_PER_POWER)
    shares = softmax([-power * member.log_error(problem) for member in members])
    rows, classifies = problem.rows, problem.classes is not None
    rows = rows._replace(targets=each_class(rows.targets)) if classifies else rows
    kriged = _radial_layer(problem, rows, members, _n_centres(max_time))
    held = rows.take(members[0].held.rows[: min(count, len(kriged.held_out)) if kriged else count])
    stack, narrowing = _stacked(held, members, shares, kriged, classifies)

    skills = shares @ [member.fit.skills for member in members]
    blend = Blend(shares, stack.mean_gains, None, skills, narrowing, np.zeros_like(narrowing), 0.0)
    if not (kriged and stack.radial_gains.any()):
        return blend
    optimism = np.exp(2 * LEAST_GAIN / held.sample_weight.sum())  # of tuning on the held-out rows
    return replace(
        blend,
        skills=1 - optimism * (1 - skill(rows, held, stack.outputs, classifies)),
        radial=kriged.layer.times(stack.radial_gains),
        amplitudes=kriged.amplitudes * np.sqrt(stack.radial_gains),
        usual_closeness=kriged.usual_closeness,
    )


def _stacked(
    held: Rows, members: list[Tested], shares: np.ndarray, kriged: Kriged | None, classifies: bool
) -> tuple[Stack, np.ndarray]:
    """The gains, and the size of the blend's residuals over that of the members'."""
    count = len(held.targets)
    outputs = np.array([member.outputs[:count] for member in members])
    mean = np.tensordot(shares, outputs, 1)
    if classifies:
        radial = kriged.held_out[:count] if kriged else np.zeros_like(mean)
        stack = stack_classes(held, mean, radial, members[0].fit.least_probability)
        return stack, np.ones_like(stack.mean_gains)
    optimisms = np.array([member.held.optimism for member in members])
    stack = Stack(np.ones(mean.shape[1]), np.zeros(mean.shape[1]), mean)
    if kriged:
        stack = stack_targets(held, mean, kriged.held_out[:count], shares @ optimisms)
    ours = _usual_miss(held, stack.outputs) * np.exp(stack.mean_gains * (shares @ optimisms))
    theirs = (shares * np.exp(optimisms)) @ [_usual_miss(held, own) for own in outputs]
    return stack, np.divide(ours, theirs, np.ones_like(ours), where=theirs > 0)


def _n_centres(max_time: float | None) -> int:
    return int(min(MOST_ROWS, _LEAST_ROWS + _CENTRES_IN_A_SECOND * np.cbrt(max_time or np.inf)))


def _radial_layer(
    problem: Problem, rows: Rows, members: list[Tested], n_centres: int
) -> Kriged | None:
    """None where the layer could break a bound that the networks keep to, or finds nothing."""
    (first, held), classifies = members[0], problem.classes is not None
    bounded = first.network.targets.transforms or first.network.output_activation != "identity"
    columns = _columns(problem, members, n_centres)
    if (bounded and not classifies) or problem.n_rows < _LEAST_ROWS or not len(columns):
        return None

    def layer_on(own: Rows, count: int) -> Kriged:
        return krige(own.head(count), problem.input_scaling, columns, classifies)

    kriged = layer_on(rows, n_centres)
    if held.folds:  # these layers are half as large, or they would take most of the time
        layers = (layer_on(rows.take(train), n_centres // 2).layer for train, _ in held.folds)
        tests = (rows.inputs[test] for _, test in held.folds)
        kriged = kriged._replace(
            held_out=np.vstack([*map(RadialLayer.predict, layers, tests, strict=False)])
        )
    # A layer that finds nothing could still win a share, by drawing the members to their mean.
    tested = rows.take(held.rows[: len(kriged.held_out)])
    skills = skill(rows, tested, kriged.held_out[: len(held.rows)], classifies=False)
    return kriged if skills.max() * tested.sample_weight.sum() / 2 > LEAST_GAIN else None


def _columns(problem: Problem, members: list[Tested], n_centres: int) -> np.ndarray:
    """Those that the radial layer may use. The members choose them from a wide table, but only from
    a long one: in a short one they choose noise, which would then look good on every row."""
    varying = np.flatnonzero(np.ptp(problem.rows.inputs[:n_centres], axis=0))
    if len(varying) <= _MOST_COLUMNS:
        return varying
    relevances = np.sum([fit.network.relevances(problem.n_inputs) for fit, _ in members], axis=0)
    count = _MOST_COLUMNS if problem.n_rows >= _ROWS_PER_INPUT * len(varying) else 0
    return np.sort(varying[np.argsort(-relevances[varying], kind="stable")[:count]])


def _usual_miss(held: Rows, outputs: np.ndarray) -> np.ndarray:
    residuals = np.abs(held.targets - outputs)
    return np.quantile(residuals, LEVEL, axis=0, weights=held.sample_weight, method="inverted_cdf")
