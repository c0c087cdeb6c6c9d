"""python -m experiments NAME [--data DIR] [--out DIR] [--quick]"""

import argparse
import warnings
from importlib import import_module
from pathlib import Path

from evonet import NoSkillWarning
from experiments.setting import Setting

STUDIES = ["fatigue", "mine", "timber", "ant_colony", "learning_rate"]
BENCHMARKS = [
    "formulas",
    "designs",
    "laboratories",
    "accuracy",
    "methods",
    "ablation",
    "constants",
    "ensemble",
    "robustness",
    "intervals",
    "settings",
    "forecasts",
    "speed",
    "scale",
    "interfaces",
]


def main(arguments: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(
        "python -m experiments",
        description="Run a study or a benchmark, or draw the manual's figures.",
    )
    parser.add_argument("name", choices=[*STUDIES, *BENCHMARKS, "manual"])
    parser.add_argument(
        "--data", type=Path, help="the public tables; without it, bundled or generated ones"
    )
    parser.add_argument(
        "--out", type=Path, default=Path("evonet-experiments"), help="the folder for figures"
    )
    parser.add_argument("--quick", action="store_true", help="a short run, to see that it works")
    options = parser.parse_args(arguments)
    if options.data and not options.data.is_dir():
        parser.error(f"--data {options.data} is not a folder")
    warnings.simplefilter("ignore", NoSkillWarning)  # the tables show where a fit has failed
    folders = dict.fromkeys(STUDIES, "studies.") | dict.fromkeys(BENCHMARKS, "benchmarks.")
    module = import_module(f"experiments.{folders.get(options.name, '')}{options.name}")
    module.run(Setting(options.data, options.out, options.quick))


if __name__ == "__main__":
    main()
