"""Does each constant of the default fit matter? It is halved, and doubled, on a short suite.

A search takes another path after any change, so a figure counts only where it lies outside what
other seeds give. Those come first in the table.
"""

import ast
import time
from collections.abc import Iterator
from contextlib import ExitStack
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import evonet
from evonet.estimators import ESTIMATORS
from evonet.inspection.comparison.work import load_kernels
from experiments import awkward_tables, tables
from experiments.benchmarks import formulas
from experiments.measuring import geometric_mean, trial
from experiments.setting import Setting, show

# The kernels' constants are compiled, and those of the domain change no prediction.
_PARTS = "core/[!_]*.py", "core/likelihoods/*.py", "core/refiners/[lw]*.py", "evolve/**/*.py"
_MORE_PARTS = "calibration/[chnt]*.py", "ensemble/*.py", "estimators/*.py"
_SLOW = {"kin8nm", "satimage", "phoneme", "vehicle", "segment", "airfoil"}
_AWKWARD = "skewed inputs", "skewed target", "30 rows, 20 inputs", "pure noise", "rare classes"

type Case = tuple[str, tables.Table, np.ndarray, np.ndarray]


class Constant(NamedTuple):
    module: str
    name: str
    place: int | None  # in a tuple

    def times(self, factor: float) -> Any:
        value = getattr(import_module(self.module), self.name)
        if self.place is None:
            return _scaled(value, factor)
        items = [_scaled(v, factor) if i == self.place else v for i, v in enumerate(value)]
        return getattr(value, "_make", tuple)(items)

    def __str__(self) -> str:
        fields = getattr(self.times(1), "_fields", None)
        part = "" if self.place is None else f"[{fields[self.place] if fields else self.place}]"
        return f"{self.module.rpartition('.')[2]}.{self.name}{part}"


def constants() -> Iterator[Constant]:
    """The private numbers at the top of each module, and those in a tuple there; but no codes."""
    root = Path(evonet.__file__).parent
    for path in sorted(path for pattern in _PARTS + _MORE_PARTS for path in root.glob(pattern)):
        module = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        module = module.removesuffix(".__init__")
        lines = (line for line in ast.parse(path.read_bytes()).body if isinstance(line, ast.Assign))
        lines = (line for line in lines if not ast.unparse(line.value).startswith("range("))
        nodes = (node for line in lines for node in ast.walk(line.targets[0]))
        for name in (node.id for node in nodes if isinstance(node, ast.Name)):
            value = getattr(import_module(module), name)
            places = enumerate(value) if isinstance(value, tuple) else [(None, value)]
            if name.startswith("_") and name.isupper():
                yield from (Constant(module, name, i) for i, v in places if _is_number(v))


def run(setting: Setting) -> None:
    cases = _cases(setting)
    changes = [(constant, factor) for constant in constants() for factor in (0.5, 2)]
    changes = changes[-2:] if setting.quick else changes
    jobs = [delayed(_measure)(cases, None, 1, seed) for seed in setting.seeds(7)]
    jobs += [delayed(_measure)(cases, *change, 0) for change in changes]
    first, *results = Parallel(1 if setting.quick else -1)(jobs)
    names = [f"seed {seed}" for seed in setting.seeds(7)[1:]]
    names += [f"{constant} × {factor:g}" for constant, factor in changes]
    table = pd.DataFrame([_summary(result, first) for result in results], names)
    show("Relative to the constants as they are", table)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and value != 0


def _scaled(value: Any, factor: float) -> Any:
    """A share moves towards 1 and never reaches it, and a count stays whole."""
    if isinstance(value, int):
        return max(round(value * factor), 1)
    return min(value * factor, (1 + value) / 2) if 0.5 <= value < 1 < factor else value * factor


def _cases(setting: Setting) -> list[Case]:
    cases = [("formulas", t, *formulas.SPLITS[0]) for t in formulas.tables(formulas.SUITE[::2])]
    for task in ESTIMATORS:
        suite = (table for table in tables.suite(setting.data, task) if table.name not in _SLOW)
        cases += [(task, table, *list(table.splits())[-1]) for table in suite]
    for name in _AWKWARD:
        X, y, n_train = awkward_tables.TABLES[name](np.random.default_rng(0))
        task = "classification" if y.dtype.kind == "i" else "regression"
        train, test = np.split(np.arange(len(y)), [n_train])
        cases.append(("awkward", tables.Table(name, task, X, y), train, test))
    return cases[:1] if setting.quick else cases


def _measure(
    cases: list[Case], constant: Constant | None, factor: float, seed: int
) -> pd.DataFrame:
    load_kernels()
    with ExitStack() as patches:
        if constant:
            module = import_module(constant.module)
            patches.enter_context(patch.object(module, constant.name, constant.times(factor)))
        rows = []
        for suite, table, *split in cases:
            start, model = time.process_time(), ESTIMATORS[table.task](random_state=seed)
            result = trial(model, table, *split)
            rows.append(result | {"suite": suite, "seconds": time.process_time() - start})
    return pd.DataFrame(rows)


def _summary(result: pd.DataFrame, usual: pd.DataFrame) -> dict[str, float]:
    ratios = (result.loss / usual.loss).clip(0.5, 2)
    return {
        **{str(suite): geometric_mean(part) for suite, part in ratios.groupby(result.suite)},
        "weights": geometric_mean(result.weights / usual.weights),
        "time": result.seconds.sum() / usual.seconds.sum(),
        "coverage, points": (result.coverage - usual.coverage).mean(),
        "fits changed": float(
            ((ratios != 1) | (result.coverage - usual.coverage).abs().gt(0)).sum()
        ),
    }
