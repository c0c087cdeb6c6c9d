"""From fitted networks to their blend with a radial layer."""

from dataclasses import replace

import numpy as np
from scipy.special import softmax

from evonet.calibration.conformal import LEVEL
from evonet.calibration.held_out import MOST_ROWS, skill
from evonet.core.likelihoods.normal import spans_decades
from evonet.core.rows import Rows, each_class
from evonet.core.scaling import Rectifier
from evonet.ensemble.blend import Blend
from evonet.ensemble.kriging import Kriged, krige
from evonet.ensemble.stacking import LEAST_GAIN, beats, stack_classes, stack_targets
from evonet.estimators.results import Tested
from evonet.evolve.config import Config
from evonet.evolve.problem import Problem

# A member's share falls as a power of its held-out error. More rows measure that error better, so
# the power is the root of their number over this.
_ROWS_PER_POWER = 16
_LEAST_ROWS, _MOST_COLUMNS, _ROWS_PER_INPUT = 20, 100, 5
_CENTRES_IN_A_SECOND = 2000  # of max_time; their cost grows as the cube of their number


def blend_of(
    problem: Problem, members: list[Tested], config: Config, most_centres: int = MOST_ROWS
) -> tuple[Blend, np.ndarray]:
    """Every share and gain is chosen on held-out rows. Also gives the blend's outputs for those."""
    rows, classifies = problem.rows, problem.classes is not None
    count = min(len(member.held.rows) for member in members)
    errors = np.log([member.error(rows) + 1e-300 for member in members]).mean(axis=1)
    shares = softmax(-np.sqrt(count / _ROWS_PER_POWER) * errors / (2 if classifies else 1))
    rows = rows._replace(targets=each_class(rows.targets)) if classifies else rows
    affordable = _LEAST_ROWS + _CENTRES_IN_A_SECOND * np.cbrt(config.max_time or np.inf)
    n_centres = int(min(most_centres, affordable))
    kriged = (
        None if config.blend == "networks" else _radial_layer(problem, rows, members, n_centres)
    )
    count = min(count, len(kriged.held_out)) if kriged else count
    held = rows.take(members[0].held.rows[:count])
    outputs = np.array([member.outputs[:count] for member in members])
    mean = np.tensordot(shares, outputs, 1)
    radial, narrowing = kriged.held_out[:count] if kriged else None, np.ones(mean.shape[1])
    if classifies:
        stack = stack_classes(held, mean, radial, members[0].fit.least_probability)
    else:
        optimisms = np.array([member.held.optimism for member in members])
        stack = stack_targets(held, mean, radial, shares @ optimisms)
        # Where the first member has the law, the others can only spoil it beyond the rows.
        excess = stack.mean_gains.mean() * max(shares @ optimisms - optimisms[0], 0)
        if not beats(held, stack.outputs, outputs[0], excess).any():
            shares, stack = np.eye(len(shares))[0], stack_targets(held, outputs[0], None, 0)
        ours = _usual_error(held, stack.outputs) * np.exp(stack.mean_gains * (shares @ optimisms))
        theirs = (shares * np.exp(optimisms)) @ [_usual_error(held, member) for member in outputs]
        np.divide(ours, theirs, narrowing, where=theirs > 0)

    skills = shares @ [member.fit.skills for member in members]
    blend = Blend(shares, stack.mean_gains, np.zeros(mean.shape[1]), None, skills, narrowing)
    if kriged and stack.radial_gains.any():
        chance = np.exp(2 * LEAST_GAIN / held.sample_weight.sum())  # of tuning on these rows
        skills = 1 - chance * (1 - skill(rows, held, stack.outputs, classifies))
        blend = replace(blend, skills=skills, radial=kriged.layer.times(stack.radial_gains))
    return blend, stack.outputs


def _radial_layer(
    problem: Problem, rows: Rows, members: list[Tested], n_centres: int
) -> Kriged | None:
    """None where the layer could break a bound that the networks keep to, or finds nothing."""
    (first, held), classifies = members[0], problem.classes is not None
    links = first.network.targets.transforms
    bounded = spans_decades(rows.targets) or first.network.output_activation != "identity"
    bounded |= any(isinstance(link, Rectifier) for link in links.values())
    columns = _columns(problem, members, n_centres)
    if (bounded and not classifies) or problem.n_rows < _LEAST_ROWS or not len(columns):
        return None

    def layer_on(centres: Rows, count: int) -> Kriged:
        return krige(centres.head(count), problem.input_scaling, columns, classifies)

    kriged = layer_on(rows, n_centres)
    if held.folds:  # these layers are half as large, or they would take most of the time
        layers = ((layer_on(rows.take(train), n_centres // 2), test) for train, test in held.folds)
        outputs = [part.layer.predict(rows.inputs[test]) for part, test in layers]
        kriged = kriged._replace(held_out=np.vstack(outputs))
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


def _usual_error(held: Rows, outputs: np.ndarray) -> np.ndarray:
    sizes = np.abs(held.targets - outputs)
    return np.quantile(sizes, LEVEL, axis=0, weights=held.sample_weight, method="inverted_cdf")
