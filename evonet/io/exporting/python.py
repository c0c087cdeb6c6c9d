"""Export to Python."""

from evonet.io.exporting.source import Dialect, write_source
from evonet.model import Model
from evonet.tables.encoder import Input

_HEAD = '''"""A neural network exported by evonet. A row holds the INPUTS, in their own units."""

from math import asinh, exp, log, sin, tanh

INPUTS = {inputs!r}
{kind} = {outputs!r}


def missing(value):
    return value is None or value != value or value == ""


def filled(value, stand_in):
    return stand_in if missing(value) else value


def label(value):
    return value.strip() if isinstance(value, str) else str(value).removesuffix(".0")


def {function}(row):
    if len(row) != len(INPUTS):
        raise ValueError(f"A row must hold {{INPUTS}}; got {{len(row)}} values.")
    row = list(row)
'''
_CLASSIFY = """

def predict(row):
    probabilities = predict_proba(row)
    return CLASSES[probabilities.index(max(probabilities))]
"""


class _Python(Dialect):
    def raw(self, index: int) -> str:
        return f"float(row[{index}])"

    def filled(self, index: int, item: Input) -> str:
        return f"{'label' if item.levels else 'float'}(filled(row[{index}], {item.fill!r}))"

    def is_missing(self, index: int) -> str:
        return f"missing(row[{index}])"

    def is_level(self, value: str, item: Input, level: int) -> str:
        return f"({value} == {item.levels[level]!r})"


def to_python(model: Model) -> str:
    """A module with ``predict(row)``, and ``predict_proba(row)`` for a classifier."""
    steps, outputs = write_source(model, _Python())
    head = _HEAD.format(
        inputs=[str(name) for name in model.input_names],
        kind="CLASSES" if model.classes else "TARGETS",
        outputs=model.classes or model.target_names,
        function="predict_proba" if model.classes else "predict",
    )
    body = "".join(f"    {name} = {text}\n" for name, text in steps)
    result = outputs[0] if len(outputs) == 1 else f"[{', '.join(outputs)}]"
    return f"{head}{body}    return {result}\n{_CLASSIFY if model.classes else ''}"
