"""From an ensemble's fitted members to its blend."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from evonet.ensemble.blend import Blend
from evonet.ensemble.kriging import Kriged, krige
from evonet.ensemble.stacking import LEAST_GAIN, stack_classes, stack_targets
from evonet.estimators.results import Tested, each_class
from evonet.network.rows import Rows
from evonet.search import Problem
from evonet.uncertainty.held_out import MOST_ROWS, skill
from evonet.uncertainty.tails import LEVEL

# A member's share falls as a power of its held-out error. More rows measure that error better, so
# the power is the root of their number over this.
_ROWS_PER_POWER = 16
_MOST_COLUMNS, _LEAST_ROWS = 100, 20
_CENTRES_IN_A_SECOND = 2000  # of max_time; their cost grows as the cube of their number


def blend_of(problem: Problem, members: list[Tested], max_time: float | None) -> Blend:
    """Every share and gain is chosen on rows that were held out of the fits."""
    count = min(len(member.held.rows) for member in members)
    power = np.sqrt(count / _ROWS_PER_POWER)
    shares = softmax([-power * member.log_error(problem) for member in members])
    n_centres = int(
        min(MOST_ROWS, _CENTRES_IN_A_SECOND * np.cbrt(max_time or np.inf) + _LEAST_ROWS)
    )
    rows, classifies = problem.rows, problem.classes is not None
    rows = rows._replace(targets=each_class(rows.targets)) if classifies else rows
    kriged = _radial_layer(problem, rows, members, n_centres)

    count = min(count, len(kriged.held_out)) if kriged else count
    held = rows.take(members[0].held.rows[:count])
    outputs = np.array([member.outputs[:count] for member in members])
    lucks = np.array([member.held.luck for member in members])
    mean = np.tensordot(shares, outputs, 1)
    if classifies:
        radial = kriged.held_out[:count] if kriged else np.zeros_like(mean)
        stack = stack_classes(held, mean, radial, members[0].fit.least_probability)
        narrowing = np.ones_like(stack.mean_gains)
    else:
        radial = kriged.held_out[:count] if kriged else mean
        stack = stack_targets(held, mean, radial, shares @ lucks)
        ours = _usual_miss(held, stack.outputs) * np.exp(stack.mean_gains * (shares @ lucks))
        theirs = (shares * np.exp(lucks)) @ [_usual_miss(held, own) for own in outputs]
        narrowing = np.divide(ours, theirs, np.ones_like(ours), where=theirs > 0)
    skills = skill(rows, held, stack.outputs, classifies)
    blend = Blend(shares, stack.mean_gains, None, skills, narrowing, np.zeros_like(narrowing), 0.0)
    if not (kriged and stack.radial_gains.any()):
        return blend
    return replace(
        blend,
        radial=kriged.layer.times(stack.radial_gains),
        amplitudes=kriged.amplitudes * np.sqrt(stack.radial_gains),
        usual_closeness=kriged.usual_closeness,
    )


def _radial_layer(
    problem: Problem, rows: Rows, members: list[Tested], n_centres: int
) -> Kriged | None:
    """None where the layer could break a bound that the networks keep to, or finds nothing."""
    network = members[0].fit.network
    bounded = network.targets.transforms or network.output_activation != "identity"
    varying = np.flatnonzero(np.ptp(rows.inputs[:n_centres], axis=0))
    if (bounded and problem.classes is None) or problem.n_rows < _LEAST_ROWS or not len(varying):
        return None
    strengths = np.sum([fit.network.strengths(problem.n_inputs) for fit, _ in members], axis=0)
    columns = np.sort(varying[np.argsort(-strengths[varying], kind="stable")[:_MOST_COLUMNS]])
    held, classifies = members[0].held, problem.classes is not None
    kriged = krige(rows, n_centres, problem.input_scaling, columns, held.folds, classifies)
    # A layer that finds nothing could still win a share, by drawing the members to their mean.
    tested = rows.take(held.rows[: len(kriged.held_out)])
    skills = skill(rows, tested, kriged.held_out[: len(held.rows)], classifies=False)
    return kriged if skills.max() * tested.sample_weight.sum() / 2 > LEAST_GAIN else None


def _usual_miss(held: Rows, outputs: np.ndarray) -> np.ndarray:
    misses = np.abs(held.targets - outputs)
    return np.quantile(misses, LEVEL, axis=0, weights=held.sample_weight, method="inverted_cdf")
