"""How improbable a graph is before the rows are seen, in nats.

The search tries hundreds of links, and some of them will fit the noise. Naming a few sources out of
many therefore costs the logarithm of the number of ways to do so. Naming all of them costs little,
so a dense layer or a plain line can win; and so can a full quadratic, which a design is made for.
"""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import cache
from itertools import chain
from typing import NamedTuple

import numpy as np
import pandas as pd

from evonet.core.likelihoods.dependence import GroupEffects
from evonet.core.objective import TrainingSet
from evonet.core.scaling import Step
from evonet.core.structure import BIAS, Structure
from evonet.core.units import PRODUCT
from evonet.evolve.problem import Problem


class _Costs(NamedTuple):
    anything: float  # for more than a constant
    unit: float
    block: float  # of units that share their kind and their sources
    product: float  # instead of that
    naming: float  # a factor on the cost of every choice
    scarcity: float  # added to that factor, over the rows that are left to measure the noise


# The noise of a few rows is easily underestimated, and then any input seems to explain it.
_SQUARED_ERROR = _Costs(3.0, 1.2, 0.0, 0.0, 0.5, 20.0)
# A few well-chosen inputs can part a few rows by chance alone, which log-loss rewards richly.
_LOG_LOSS = _Costs(2.5, 0.05, 1.5, 2.0, 1.2, 300.0)
_STEP, _GROUP_LEVEL, _ORPHAN = 1.5, 30.0, 0.2
_MOST_NAMING = 3.0  # or a handful of rows could never pay for any term


def input_costs(problem: Problem) -> np.ndarray:
    """What using each scaled input costs, beyond naming it.

    A step brings a threshold into the formula. An input that is nearly the same throughout each
    group has only the groups as witnesses, and a few such inputs can mimic any offsets.
    """
    scaling, data = problem.input_scaling, problem.data
    costs = np.zeros(len(scaling.centre))
    costs[[index for index, form in scaling.transforms.items() if isinstance(form, Step)]] = _STEP
    if isinstance(data.likelihood.dependence, GroupEffects):
        table = pd.DataFrame(data.rows.inputs)
        means = table.groupby(data.rows.groups).transform("mean")
        shared = (means.var() / table.var()).fillna(0).to_numpy()
        costs += _GROUP_LEVEL * shared**2 / len(np.unique(data.rows.group_numbers))
    return costs


def description_length(structure: Structure, problem: Problem, surcharges: np.ndarray) -> float:
    """In the shortest code that it has."""
    if _is_cell_means(structure, problem):
        return _SQUARED_ERROR.anything
    as_graph = _as_graph(structure, problem.n_inputs, problem.data)
    return min(as_graph, _as_surface(structure, problem)) + surcharges[structure.used_inputs].sum()


def _is_cell_means(structure: Structure, problem: Problem) -> bool:
    if structure.n_weights != len(problem.cell_terms) + 1 or not problem.cell_terms:
        return False
    products = {("product", tuple(sorted(j + 1 for j in term))) for term in problem.cell_terms}
    used = {j for term in problem.cell_terms for j in term}
    return {*structure.hidden} <= products and {*structure.used_inputs.tolist()} == used


def _as_surface(structure: Structure, problem: Problem) -> float:
    """As some of the full quadratic's terms, where each number of terms is as likely as another.

    Its weights are linear and its terms are few, so chance wins no more than this pays for.
    """
    if problem.classes is not None:
        return math.inf
    last, n_terms = problem.n_inputs, len(problem.surface_terms)
    pairs = [fed for kind, fed in structure.hidden if kind == "product" and len(fed) == 2]
    plain = len(pairs) == structure.n_hidden and all(b <= last for _, b in pairs)
    used, count = structure.used_inputs, structure.n_weights - 1
    if not (plain and 0 < count <= n_terms and used[-1] < last):
        return math.inf
    # Weak heredity: an interaction is likelier where its main effects are in.
    orphans = sum(len({a, b} - {*structure.outputs[0].sources}) for a, b in pairs if a != b)
    # It may name its factors first, and then its terms among theirs.
    factors = {*used.tolist()}
    n_theirs = max(sum(factors.issuperset(term) for term in problem.surface_terms), count)
    names = min(_log_ways(n_terms, count), _choice(last, len(used)) + _log_ways(n_theirs, count))
    return _SQUARED_ERROR.anything + names + _ORPHAN * orphans


def _as_graph(structure: Structure, n_columns: int, data: TrainingSet) -> float:
    """The first ``n_columns`` inputs are the table's own, and the others are transforms."""
    costs, n_inputs = _SQUARED_ERROR if data.squared else _LOG_LOSS, structure.n_inputs
    used = structure.used_inputs.tolist()

    def naming(sources: Sequence[int], n_units: int) -> float:
        inputs = bisect_right(sources, n_inputs)
        n_named = inputs - (sources[0] == BIAS)
        return _choice(len(used), n_named) + _choice(n_units, len(sources) - inputs)

    # The inputs in use are named once, and each block then names its own among those.
    n_own = bisect_left(used, n_columns)
    names = _choice(n_columns, n_own) + _choice(n_inputs - n_columns, len(used) - n_own)
    cost = costs.anything * bool(used) + costs.unit * structure.n_hidden
    for kind, node, _, _, sources in structure.blocks:
        if node < structure.first_output:
            names += naming(
                sorted(set(sources)) if kind == PRODUCT else sources, node - structure.first_unit
            )
            cost += costs.product if kind == PRODUCT else costs.block
    # So are the outputs' sources, and then the outputs that each of them feeds.
    fed = Counter(chain.from_iterable(unit.sources for unit in structure.outputs))
    names += naming(sorted(fed), structure.n_hidden)
    if structure.n_outputs > 1:
        names += sum(_log_ways(structure.n_outputs, count) for count in fed.values())
    spare = max(data.total_weight - data.squared * structure.n_weights, 1)
    if isinstance(data.likelihood.dependence, GroupEffects):  # the offsets' size rests on these
        spare = min(spare, data.lines.group_numbers.max() + 1)
    return cost + names * min(costs.naming + costs.scarcity / spare, _MOST_NAMING)


@cache
def _choice(n: int, k: int) -> float:
    """Of k things among n; and, in part, of k itself."""
    return _log_ways(n, k) + math.log1p(k) / 2


def _log_ways(n: int, k: int) -> float:
    return math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
