"""A model file's plain values, each checked as it is read."""

import math
from typing import Any

import numpy as np

from evonet.checks import require

Document = dict[str, Any]


def read_array(saved: Document, key: str, *shape: int | None) -> np.ndarray:
    array = np.array(saved[key])
    fits = array.ndim == len(shape) and all(
        n in (None, have) for n, have in zip(shape, array.shape, strict=True)
    )
    if not (fits and array.size and array.dtype.kind in "bif" and np.isfinite(array).all()):
        raise ValueError(f"{key!r} must hold finite numbers in the shape {shape}.")
    return array.astype(np.float64)


def read_texts(saved: Document, key: str, count: int | None) -> list[str]:
    texts = saved[key]
    holds = isinstance(texts, list) and all(isinstance(text, str) for text in texts)
    require(key, texts, holds and count in (None, len(texts)), f"a list of {count or 'any'} texts")
    return texts


def read_number(value: Any) -> float:
    require("A loss or count", value, value is None or isinstance(value, int | float), "a number")
    return math.inf if value is None else value
