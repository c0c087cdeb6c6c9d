"""evonet demo"""

import time
import warnings
from typing import Any

from evonet.cli import options
from evonet.cli.terminal import note, say, say_table
from evonet.cli.workspace import announce_compilation, output_folder
from evonet.files import write_files

_MOST_WEIGHTS = 15  # so that the formula can be read on a screen


def demo(out: options.Folder = None) -> None:
    """Try evonet on two tables that come with scikit-learn."""
    from sklearn import datasets

    from evonet.plotting import ConvergenceDisplay
    from evonet.plotting.display import to_png

    folder, files = output_folder(out, "demo"), {}
    announce_compilation()
    tables = [
        ("diabetes", "regression", datasets.load_diabetes, {"scaled": False}),
        ("breast_cancer", "classification", datasets.load_breast_cancer, {}),
    ]
    for name, task, load, settings in tables:
        note(f"Evolving a network for the {name} table.")
        fitted = _beside_the_mlp(name, task, *load(return_X_y=True, as_frame=True, **settings))
        figure = ConvergenceDisplay.of(fitted).offscreen()
        figure.gca().set_title(f"{name}: {task}")
        files[folder / f"{name}_convergence.png"] = to_png(figure)
    write_files(files)
    say(f"Wrote {' and '.join(map(str, files))}.\nNext, try your own table: evonet fit TABLE")


def _beside_the_mlp(name: str, task: str, X: Any, y: Any) -> Any:
    import pandas as pd
    from sklearn.exceptions import ConvergenceWarning

    from evonet.estimators import ESTIMATORS
    from evonet.inspection.baselines import scikit_mlp
    from evonet.inspection.validation import Experiment

    # This fit shows its progress, and loads the kernels before anything is timed.
    fitted = ESTIMATORS[task](max_weights=_MOST_WEIGHTS, random_state=0, verbose=1).fit(X, y)
    models = {"evonet": ESTIMATORS[task](random_state=0), "scikit-learn MLP": scikit_mlp(task)}
    experiment, scores = Experiment(X, y.to_numpy(), task), {}
    fold = experiment.folds(0)[0]
    for label, model in models.items():
        start = time.perf_counter()
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the MLP's
            outputs = experiment.test(model, fold).outputs
        seconds = time.perf_counter() - start
        scores[label] = experiment.scores(fold.test, outputs) | {"seconds": round(seconds, 2)}
    say(f"{name}: {task}, scored on {len(fold.test)} held-out rows")
    say_table(pd.DataFrame(scores).T)
    say(f"\nA formula from all the rows, with max_weights={_MOST_WEIGHTS}:")
    say(fitted.formula_)
    return fitted
