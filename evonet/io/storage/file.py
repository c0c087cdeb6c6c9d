"""A model as versioned JSON. docs/model-format.md describes it; loading runs no code."""

import json
from pathlib import Path
from typing import Any

from evonet.checks import check_flag
from evonet.files import PathLike, read_bytes, write_files
from evonet.forecasting import Forecaster
from evonet.io.storage.forecaster import describe_forecaster, read_forecaster
from evonet.io.storage.models import describe_model, read_model
from evonet.io.storage.schema import FORMAT, VERSION


def save(model: Any, path: PathLike, *, with_rows: bool = False) -> None:
    """Write a fitted estimator, pipeline or forecaster. A file is replaced whole or not at all.

    It holds no training row, unless ``with_rows`` is true. An ensemble that has a radial layer
    needs its rows, and a forecaster's file always holds its series.
    """
    write_files({Path(path): to_bytes(model, with_rows)})


def to_bytes(model: Any, with_rows: bool = False) -> bytes:
    check_flag("with_rows", with_rows)
    forecasts = isinstance(model, Forecaster)
    document = describe_forecaster(model) if forecasts else describe_model(model, with_rows)
    return json.dumps(document, allow_nan=False).encode() + b"\n"


def load(path: PathLike) -> Any:
    """What ``save`` wrote."""
    content = read_bytes(path)
    try:
        document = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{path} is damaged, or is not a model file: {error}.") from error
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not an evonet model file.")
    if (version := document.get("version", 0)) not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} has format version {version!r}, and this evonet reads 1 to {VERSION}. "
            "If a newer evonet saved it, upgrade."
        )
    try:
        return read_forecaster(document) if document["task"] == "forecast" else read_model(document)
    except KeyError as error:
        raise ValueError(f"{path} is damaged: {error} is missing or unknown.") from error
    except (ValueError, TypeError, AttributeError, IndexError, ArithmeticError) as error:
        raise ValueError(f"{path} is damaged: {error}") from error
