"""Computing a hidden unit once, where several networks of a generation have inherited it."""

import numpy as np

from evonet.core.kernels.compiling import allocator, kernel
from evonet.core.kernels.program import BLOCK_SIZE, N_NODES, N_WEIGHTS, read_block


@kernel
def share_units(
    programs: np.ndarray, starts: np.ndarray, weights: np.ndarray, common: np.ndarray
) -> tuple[int, int]:
    """Take the units that recur out of these dense networks' first layers, in place.

    Their weights go to ``common``, and their nodes come after those of the largest network.
    Returns the first of those nodes, and their number.
    """
    _, node, _, _, span = read_block(programs, 0)
    n_sources, first_common, n_units = span.stop - span.start, 0, 0
    for start in starts:
        first_common = max(first_common, programs[start + N_NODES])
        n_units += programs[start + BLOCK_SIZE]
    places, unit, first_weight = np.empty(n_units, np.intp), 0, 0
    for start in starts:
        for j in range(programs[start + BLOCK_SIZE]):
            places[unit], unit = first_weight + j * n_sources, unit + 1
        first_weight += programs[start + N_WEIGHTS]
    numbers, n_common = _number_recurring(weights, places, n_sources, common)

    unit, new_nodes = 0, np.empty(first_common, np.intp)
    for start in starts:
        program, n_own = programs[start:], 0
        size, first_weight = program[BLOCK_SIZE], places[unit]
        for j in range(size):
            new_nodes[j] = first_common + numbers[unit] if numbers[unit] >= 0 else node + n_own
            if numbers[unit] < 0:
                for a in range(n_sources):
                    weights[first_weight + n_own * n_sources + a] = weights[places[unit] + a]
                n_own += 1
            unit += 1
        program[BLOCK_SIZE], next_layer = n_own, read_block(program, 1)[4]
        for at in range(next_layer.start + 1, next_layer.stop):  # the first source is the bias
            program[at] = new_nodes[program[at] - node]
    return first_common, n_common


@allocator
def _number_recurring(
    weights: np.ndarray, places: np.ndarray, n_sources: int, common: np.ndarray
) -> tuple[np.ndarray, int]:
    """For the unit whose weights begin at each place, its number among the common ones, or −1."""
    bits, table = weights.view(np.uint32), np.full(4 * len(places), -1)
    numbers, n_common = np.full(len(places), -1), 0
    for unit, place in enumerate(places):
        key = 0
        for a in range(n_sources):
            key = 31 * key + bits[place + a]
        twin, table[key % len(table)] = table[key % len(table)], unit
        equal = twin >= 0
        for a in range(n_sources if equal else 0):
            equal &= bits[place + a] == bits[places[twin] + a]
        if equal and numbers[twin] < 0 and (n_common + 1) * n_sources <= len(common):
            for a in range(n_sources):
                common[n_common * n_sources + a] = weights[place + a]
            numbers[twin], n_common = n_common, n_common + 1
        if equal:
            numbers[unit] = numbers[twin]
    return numbers, n_common
