"""Export to LaTeX."""

from collections.abc import Sequence

from evonet.io.exporting.formula import Dialect, write_formula
from evonet.io.exporting.latex_text import escaped
from evonet.model import Model
from evonet.tables.encoder import Input

_TERMS_PER_LINE = 3


class _Latex(Dialect):
    # Plain brackets, because \left and \right cannot span the lines of a long sum.
    templates = {
        "tanh": r"\tanh({0})",
        "logistic": "1 / (1 + \\exp(-({0})))",
        "relu": r"\max({0}, 0)",
        "softplus": r"\max({0}, 0) + \log(1 + \exp(-|{0}|))",
        "gaussian": r"\exp(-{0} \cdot {0})",
        "square": r"{0} \cdot {0}",
        "sin": r"\sin({0})",
        "closeness": "1 / (1 + {0})",
        "abs": "|{0}|",
        "log": r"\log({0})",
        "above": "[{0} > {1}]",
        "asinh": r"\operatorname{{asinh}}({0})",
        "sinh": r"\sinh({0})",
        "exp": r"\exp({0})",
        "max": r"\max({0}, {1})",
        "min": r"\min({0}, {1})",
        "times": r"{0} \cdot {1}",
        "over": "({0}) / {1}",
    }

    def number(self, value: float) -> str:
        digits, _, exponent = f"{value:.10g}".partition("e")
        sign, digits = ("-", digits[1:]) if digits[0] == "-" else ("", digits)
        return sign + (rf"({digits} \cdot 10^{{{int(exponent)}}})" if exponent else digits)

    def variable(self, letter: str, indices: tuple[int, ...]) -> str:
        return f"{letter}_{{{','.join(map(str, indices))}}}"

    def is_level(self, value: str, item: Input, level: int) -> str:
        return f"[{value} = {_text(item.levels[level])}]"

    def sum(self, terms: Sequence[str]) -> str:
        whole = super().sum(terms[:_TERMS_PER_LINE])
        for start in range(_TERMS_PER_LINE, len(terms), _TERMS_PER_LINE):
            whole += " \\\\\n" + super().sum([r"&\qquad", *terms[start : start + _TERMS_PER_LINE]])
        return whole


def to_latex(model: Model) -> str:
    """An ``align*`` environment, for a document that uses amsmath."""
    dialect = _Latex()
    steps, outputs = write_formula(model, dialect)
    inputs = [dialect.raw(index) for index in range(len(model.inputs))]
    meanings = zip(inputs + outputs, model.input_names + model.output_names, strict=True)
    lines = [rf"{name} &: {_text(meaning)}" for name, meaning in meanings]
    lines += [f"{name} &= {text}" for name, text in steps]
    body = " \\\\\n".join(lines)
    return f"{{\\allowdisplaybreaks\n\\begin{{align*}}\n{body}\n\\end{{align*}}}}\n"


def _text(text: str) -> str:
    return rf"\text{{{escaped(text)}}}"
