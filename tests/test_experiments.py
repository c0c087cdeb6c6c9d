import re

import numpy as np
import pandas as pd
import pytest

from experiments.__main__ import BENCHMARKS, STUDIES, main
from experiments.studies import learning_rate

# A cell that each quick run prints, as its row and column; and the range that its value must be in.
FIGURES = {
    "fatigue": ("evonet's default", "test MAE", 0, 0.021),  # the study's
    "mine": ("evonet's default", "held-out RMSE", 0.08, 0.14),
    "timber": ("evonet's default", "year 7", 250, 285),
    "ant_colony": ("iris", "ACO+LMBP", 0, 10),
    "learning_rate": ("fixed 2", "median", 50, 150),
    "formulas": ("geometric mean", "RMSE / kriging", 0.01, 1),
    "designs": ("full quadratic", "RMSE / quadratic", 0.8, 1.3),
    "laboratories": ("diabetes", "both", 0.7, 1.2),
    "accuracy": ("diabetes", "evonet / trees", 0.7, 1.1),
    "methods": ("random search", "to plain BP", 2, 20),
    "ablation": ("evolution of one dense layer, at equal time", "formulas", 1.2, 100),
    "constants": ("seed 1", "weights", 0.4, 2.5),
    "ensemble": ("one network", "regression", 0.8, 1.3),
    "robustness": ("skewed inputs", "to the better peer", 0.1, 1),
    "intervals": ("whole-number weights", "mean", 84, 97),
    "settings": ("evonet's gain", "independent inputs", 0.3, 5),
    "forecasts": ("Mackey–Glass, 12 steps ahead", "evonet", 0, 0.1),
    "speed": ("evonet, final loss", "1,024 × 8", 0.01, 1),
    "scale": ("500 × 8", "RMSE", 0.1, 0.5),
    "interfaces": ("fit table.csv", "200 × 5", 0.1, 600),
}


def printed_tables(text):
    """Each Markdown table, with the number at the start of each cell, or NaN."""
    for block in re.findall(r"(?:^\|.*\n)+", text, re.M):
        (_, *header), _, *rows = (line[2:-2].split(" | ") for line in block.splitlines())
        numbers = [[cell.split(" ")[0].replace(",", "") for cell in row[1:]] for row in rows]
        table = pd.DataFrame(numbers, [row[0] for row in rows], header)
        yield table.apply(pd.to_numeric, errors="coerce")


def check_figures(name, text):
    row, column, low, high = FIGURES[name]
    tables = list(printed_tables(text))
    for table in tables:
        assert len(table) and table.notna().any(axis=1).all() and not np.isinf(table).any(axis=None)
    first = next(table for table in tables if row in table.index and column in table)
    assert low <= first.loc[row, column] <= high


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_a_study_prints_sound_results_and_saves_its_figures(name, tmp_path, capsys):
    main([name, "--quick", "--out", str(tmp_path)])
    check_figures(name, capsys.readouterr().out)
    assert list(tmp_path.glob(f"{name}*.png"))


@pytest.mark.slow
@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_benchmark_prints_sound_results(name, tmp_path, capsys):
    main([name, "--quick", "--out", str(tmp_path)])
    check_figures(name, capsys.readouterr().out)


def test_the_decaying_rate_needs_a_quarter_of_the_iterations_of_a_rate_of_2():
    fixed, decaying, _ = (
        np.median([learning_rate.iterations(schedule, seed) for seed in range(30)])
        for schedule in learning_rate.SCHEDULES
    )
    assert decaying <= fixed / 4
