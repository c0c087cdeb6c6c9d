import numpy as np
import pytest

from experiments.__main__ import BENCHMARKS, STUDIES, main
from experiments.studies import learning_rate


@pytest.mark.slow
@pytest.mark.parametrize("name", STUDIES)
def test_a_study_prints_its_table_and_saves_its_figures(name, tmp_path, capsys):
    main([name, "--quick", "--out", str(tmp_path)])
    assert "| --- |" in capsys.readouterr().out
    assert list(tmp_path.glob(f"{name}*.png"))


@pytest.mark.slow
@pytest.mark.parametrize("name", BENCHMARKS)
def test_a_benchmark_runs(name, tmp_path, capsys):
    main([name, "--quick", "--out", str(tmp_path)])
    assert "| --- |" in capsys.readouterr().out


def test_the_decaying_rate_needs_a_quarter_of_the_iterations_of_a_rate_of_2():
    fixed, decaying, _ = (
        np.median([learning_rate.iterations(schedule, seed) for seed in range(30)])
        for schedule in learning_rate.SCHEDULES
    )
    assert decaying <= fixed / 4
