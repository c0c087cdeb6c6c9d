"""The prior on a network's weights.

The weights from one source into one block are a *group*, with a Student-t prior whose scale is that
of its *family*. Small weights see a normal prior, and a few groups can grow large.
"""

import math

import numpy as np

from evonet.core.kernels.compiling import lean_kernel
from evonet.core.kernels.program import N_BLOCKS, read_block
from evonet.core.units import PRODUCT

_PER_LINK = 0.5  # degrees of freedom: a unit with one source can become a step, a dense one not
N_FAMILIES = 5
OUTPUT_BIAS, HIDDEN_BIAS, INTO_HIDDEN, HIDDEN_TO_OUTPUT, INPUT_TO_OUTPUT = range(N_FAMILIES)


@lean_kernel
def weigh_priors(
    program: np.ndarray,
    first_unit: int,
    first_output: int,
    weights: np.ndarray,
    scales: np.ndarray,
    freedom: float,
    crowding: float,
    alphas: np.ndarray,
    families: np.ndarray,
) -> float:
    """Write each weight's family, and the α of the normal prior that pulls on it as hard.

    Returns the log density, less that of a standard normal at zero. A family's α is ``scales``,
    times the number of links where many add up. The degrees of freedom rise with that number.
    """
    log_density = 0.0
    for index in range(program[N_BLOCKS]):
        kind, node, size, start, span = read_block(program, index)
        sources = program[span]
        n, fan_in = len(sources), 0
        for source in sources:
            fan_in += 0 < source < (first_output if node < first_output else first_unit)
        for a in range(0 if kind == PRODUCT else n):
            if sources[a] == 0:
                family = HIDDEN_BIAS if node < first_output else OUTPUT_BIAS
            elif node < first_output:
                family = INTO_HIDDEN
            else:
                family = INPUT_TO_OUTPUT if sources[a] < first_unit else HIDDEN_TO_OUTPUT
            shared = family in (INTO_HIDDEN, INPUT_TO_OUTPUT)
            alpha, square = scales[family] * (fan_in if shared else 1), 0.0
            for j in range(size):
                square += weights[start + j * n + a] * weights[start + j * n + a]
            degrees = freedom + (_PER_LINK + crowding) * n + size
            excess = alpha * square / degrees
            log_density += (size * math.log(alpha) - degrees * math.log1p(excess)) / 2
            for j in range(size):
                alphas[start + j * n + a] = alpha / (1 + excess)
                families[start + j * n + a] = family
    return log_density
