"""How long a user waits for each command, in a new process."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd

from evonet.io.exporting import FORMATS
from experiments.benchmarks.speed import friedman
from experiments.measuring import seconds
from experiments.setting import Setting, show

_FIRST_FIT = (
    "import evonet; evonet.EvoMLPRegressor().fit([[i, i % 7] for i in range(200)], range(200))"
)
_LIBRARIES = "import pandas, numba, matplotlib.pyplot, sklearn.linear_model"


def run(setting: Setting) -> None:
    print("The tables are generated, from Friedman's first function.")
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}

        def wait(
            *arguments: str, repeats: int = 1 if setting.quick else 3, **variables: str
        ) -> float:
            command = [sys.executable, *arguments]
            options = {"cwd": folder, "env": environment | variables, "capture_output": True}
            return seconds(lambda: subprocess.run(command, check=True, **options), repeats)  # type: ignore[call-overload]

        starting = {
            "evonet --help": wait("-m", "evonet", "--help"),
            "import evonet": wait("-c", "import evonet"),
        }
        if not setting.quick:
            starting["import an estimator"] = wait("-c", "from evonet import EvoMLPRegressor")
            cache = {"NUMBA_CACHE_DIR": str(folder / "cache")}
            starting["the first fit after installing"] = wait("-c", _FIRST_FIT, repeats=1, **cache)
            starting["a later first fit, with the import"] = wait(
                "-c", _FIRST_FIT, repeats=3, **cache
            )
        show("Seconds", pd.DataFrame({"": starting}), 2)

        n_rows = 200 if setting.quick else 1000
        _write_table(folder, n_rows, 8)
        fit = wait("-m", "evonet", "fit", "table.csv", "--out", "out")
        imports = wait("-c", _LIBRARIES)
        against = {"evonet fit": fit, "only the imports": imports, "ratio": fit / imports}
        show(f"Seconds on {n_rows:,} rows, beside `{_LIBRARIES}`", pd.DataFrame({"": against}), 2)

        commands = ["fit table.csv --out out"]
        if not setting.quick:
            commands += [
                "fit table.xlsx --out out",
                "predict out/model.json table.csv --out predicted.csv",
                *(f"export out/model.json --to {kind} --out exported" for kind in FORMATS),
                "optimize out/model.json --goal max",
                "fit table.csv --ensemble 8 --out out",
                "compare table.csv --out out",
            ]
        columns = {}
        for n_rows, n_inputs in [(200, 5)] if setting.quick else [(1000, 8), (100_000, 20)]:
            _write_table(folder, n_rows, n_inputs)
            times = {
                line.split(" --out")[0]: wait("-m", "evonet", *line.split(), repeats=1)
                for line in commands
            }
            columns[f"{n_rows:,} × {n_inputs}"] = times
        show("Seconds for a command", pd.DataFrame(columns), 2)


def _write_table(folder: Path, n_rows: int, n_inputs: int) -> None:
    X, y = friedman(n_rows, n_inputs)
    table = pd.DataFrame(X).add_prefix("x").assign(y=y).round(5)
    table.to_csv(folder / "table.csv", index=False)
    table.to_excel(folder / "table.xlsx", index=False)
