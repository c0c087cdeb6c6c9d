"""The speed job for other libraries: a GA of 50 networks with ten tanh units, on one core.

Each function prepares a run, and the run returns its evaluations and its final loss.
"""

import random
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from deap import algorithms, base, creator, tools

Run = Callable[[], tuple[int, float]]
POPULATION, UNITS = 50, 10


def _length(X: np.ndarray) -> int:
    return UNITS * (X.shape[1] + 2) + 1


def _loss(xp: Any, genome: Any, X: Any, y: Any, by_column: bool = False) -> Any:
    units = genome[1:].reshape(UNITS, -1)
    if by_column:
        outputs = units[:, -1] @ xp.tanh(units[:, :-2] @ X + units[:, -2:-1])
    else:
        outputs = xp.tanh(X @ units[:, :-2].T + units[:, -2]) @ units[:, -1]
    return xp.mean((outputs + genome[0] - y) ** 2)


def plain_deap(X: np.ndarray, y: np.ndarray, generations: int) -> Run:
    """``eaSimple`` on list genomes, with one NumPy evaluation each."""
    if not hasattr(creator, "Genome"):
        creator.create("Loss", base.Fitness, weights=(-1.0,))
        creator.create("Genome", list, fitness=creator.Loss)
    toolbox = base.Toolbox()
    toolbox.register("evaluate", lambda genome: (_loss(np, np.array(genome), X, y),))
    toolbox.register("mate", tools.cxTwoPoint)
    toolbox.register("mutate", tools.mutGaussian, mu=0, sigma=0.1, indpb=0.1)
    toolbox.register("select", tools.selTournament, tournsize=3)

    def run() -> tuple[int, float]:
        random.seed(0)
        population = [
            creator.Genome(random.gauss(0, 0.3) for _ in range(_length(X)))
            for _ in range(POPULATION)
        ]
        best = tools.HallOfFame(1)
        _, log = algorithms.eaSimple(
            population, toolbox, 0.9, 1.0, generations - 1, halloffame=best, verbose=False
        )
        return sum(log.select("nevals")), best[0].fitness.values[0]

    return run


def evosax(
    X: np.ndarray, y: np.ndarray, generations: int, by_column: bool, algorithm: str = "ga"
) -> Run:
    """Its like of our ``algorithm``, in float32, with the whole run compiled as one scan."""
    import jax
    import jax.numpy as jnp
    import optax
    from evosax.algorithms import CMA_ES, PSO, DifferentialEvolution, SimpleGA

    gentle = partial(SimpleGA, std_schedule=optax.constant_schedule(0.03))
    kind = {"ga": gentle, "cma": CMA_ES, "de": DifferentialEvolution, "pso": PSO}[algorithm]
    strategy = kind(POPULATION, jnp.zeros(_length(X)))
    parameters, shape = strategy.default_params, (POPULATION, _length(X))
    if algorithm == "cma":  # the same first step size as ours
        parameters = parameters.replace(std_init=0.1)

    @jax.jit
    def search(key: Any, X: Any, y: Any) -> Any:
        losses = jax.vmap(lambda genome: _loss(jnp, genome, X, y, by_column))

        def step(state: Any, key: Any) -> tuple[Any, None]:
            population, state = strategy.ask(key, state, parameters)
            return strategy.tell(key, population, losses(population), state, parameters)[0], None

        first = 0.3 * jax.random.normal(key, shape)
        start = [first[losses(first).argmin()]] if algorithm == "cma" else [first, losses(first)]
        state = strategy.init(key, *start, parameters)
        return jax.lax.scan(step, state, jax.random.split(key, generations - 1))[0].best_fitness

    table = jnp.asarray(X.T if by_column else X, jnp.float32), jnp.asarray(y, jnp.float32)
    search(jax.random.key(0), *table).block_until_ready()
    return lambda: (POPULATION * generations, float(search(jax.random.key(0), *table)))


def pygad(X: np.ndarray, y: np.ndarray, generations: int) -> Run:
    import pygad

    def run() -> tuple[int, float]:
        losses = []

        def fitness(_: Any, genome: np.ndarray, __: int) -> float:
            losses.append(_loss(np, genome, X, y))
            return -losses[-1]

        pygad.GA(
            num_generations=generations - 1,
            num_parents_mating=POPULATION // 2,
            fitness_func=fitness,
            sol_per_pop=POPULATION,
            num_genes=_length(X),
            init_range_low=-0.5,
            init_range_high=0.5,
            random_mutation_min_val=-0.2,
            random_mutation_max_val=0.2,
            random_seed=0,
            suppress_warnings=True,
        ).run()
        return len(losses), min(losses)

    return run
