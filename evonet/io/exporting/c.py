"""Export to C."""

from collections.abc import Iterable

from evonet.io.exporting.source import Dialect, write_source
from evonet.model import Model
from evonet.tables.encoder import Input

# The user's names stand only in string literals, where they cannot end a comment.
_HEAD = """/* A neural network exported by evonet. C99; link with -lm.
 *
 * evonet_predict(x, y) reads evonet_inputs from x, in their own units, and writes
 * evonet_outputs to y: the targets, or the probability of each class.
 */
#include <math.h>
#include <string.h>

const char *const evonet_inputs[] = {inputs};
const char *const evonet_outputs[] = {outputs};
"""
_LEVELS = """
/* What to put in x[input] for a category. Put NAN for a missing value. */
double evonet_category(int input, const char *text)
{{
{tests}    return -1;
}}
"""


class _C(Dialect):
    templates = Dialect.templates | {
        "abs": "fabs({0})",
        "max": "fmax({0}, {1})",
        "min": "fmin({0}, {1})",
    }

    def raw(self, index: int) -> str:
        return f"x[{index}]"

    def filled(self, index: int, item: Input) -> str:
        fill = item.levels.index(str(item.fill)) if item.levels else item.fill
        return f"isnan(x[{index}]) ? {fill!r} : x[{index}]"

    def is_missing(self, index: int) -> str:
        return f"(isnan(x[{index}]) != 0)"

    def is_level(self, value: str, item: Input, level: int) -> str:
        return f"({value} == {level})"


def to_c(model: Model) -> str:
    steps, outputs = write_source(model, _C())
    source = _HEAD.format(
        inputs=_array(model.input_names), outputs=_array(model.classes or model.target_names)
    )
    tests = "".join(
        f"    if (input == {index} && !strcmp(text, {_literal(level)})) return {code};\n"
        for index, item in enumerate(model.inputs)
        for code, level in enumerate(item.levels)
    )
    if tests:
        source += _LEVELS.format(tests=tests)
    lines = [f"const double {name} = {text};" for name, text in steps]
    lines += [f"y[{k}] = {name};" for k, name in enumerate(outputs)]
    body = "".join(f"    {line}\n" for line in lines)
    return f"{source}\nvoid evonet_predict(const double x[], double y[])\n{{\n{body}}}\n"


def _array(texts: Iterable[object]) -> str:
    return "{" + ", ".join(_literal(str(text)) for text in texts) + "}"


def _literal(text: str) -> str:
    def escaped(character: str) -> str:
        if character.isprintable() and character not in '"\\?':  # "??/" is a backslash in C
            return character
        return "".join(f"\\{byte:03o}" for byte in character.encode())

    return '"' + "".join(map(escaped, text)) + '"'
