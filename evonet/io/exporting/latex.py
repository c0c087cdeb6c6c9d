"""Export to LaTeX."""

from collections.abc import Sequence
from typing import Any

from evonet.io.exporting.source import Dialect, write_source
from evonet.latex import escaped
from evonet.model import Model

_TERMS_PER_LINE = 3


class _Latex(Dialect):
    # Plain brackets, because \left and \right cannot span the lines of a long sum.
    templates = Dialect.templates | {
        **{name: rf"\{name}({{0}})" for name in ("exp", "log", "sin", "tanh")},
        "asinh": r"\operatorname{{asinh}}({0})",
        "abs": "|{0}|",
        "max": r"\max({0}, {1})",
        "min": r"\min({0}, {1})",
        "above": "[{0} > {1}]",
        "multiply": r"{0} \cdot {1}",
        "missing": r"[{0}\text{{ is missing}}]",
        "level": "[{0} = {1}]",
    }

    def number(self, value: float) -> str:
        digits, _, exponent = f"{value:.10g}".partition("e")
        sign, digits = ("-", digits[1:]) if digits[0] == "-" else ("", digits)
        return sign + (rf"({digits} \cdot 10^{{{int(exponent)}}})" if exponent else digits)

    def variable(self, letter: str, index: int) -> str:
        return f"{letter}_{{{index}}}"

    def literal(self, value: Any) -> str:
        return rf"\text{{{escaped(str(value))}}}"

    def sum(self, terms: Sequence[str]) -> str:
        whole = super().sum(terms[:_TERMS_PER_LINE])
        for start in range(_TERMS_PER_LINE, len(terms), _TERMS_PER_LINE):
            whole += " \\\\\n" + super().sum([r"&\qquad", *terms[start : start + _TERMS_PER_LINE]])
        return whole


def to_latex(model: Model) -> str:
    """An ``align*`` environment, for a document that uses amsmath."""
    dialect = _Latex()
    steps, outputs = write_source(model, dialect)
    inputs = [dialect.cell(index) for index in range(len(model.inputs))]
    meanings = zip(inputs + outputs, model.input_names + model.output_names, strict=True)
    lines = [rf"{name} &: {dialect.literal(meaning)}" for name, meaning in meanings]
    lines += [f"{name} &= {text}" for name, text in steps]
    body = " \\\\\n".join(lines)
    return f"{{\\allowdisplaybreaks\n\\begin{{align*}}\n{body}\n\\end{{align*}}}}\n"
