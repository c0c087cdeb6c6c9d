"""Export to MATLAB and Octave."""

import re

from evonet.io.exporting.source import Dialect, write_source
from evonet.model import Model
from evonet.tables.encoder import Input
from evonet.tables.values import label, number

_HEAD = """function {results} = evonet_predict(X)
% A neural network exported by evonet. Save it as evonet_predict.m.
% Each row of X is one case, and its columns are the inputs in their own units:
{inputs}
% X is a cell array if any input is a category. {meaning}
assert(size(X, 2) == {count}, 'X must have {count} columns.');
"""
_HELPERS = """
function yes = missing_values(column)
if ~iscell(column)
    column = num2cell(column);
end
yes = double(cellfun(@(c) isempty(c) || (isnumeric(c) && isnan(c)), column));
end

function v = numbers(column, stand_in)
if iscell(column)
    column(cellfun(@isempty, column)) = {NaN};
    column = cellfun(@double, column);
end
v = double(column);
v(isnan(v)) = stand_in;
end

function v = labels(column, stand_in)
if ~iscell(column)
    column = num2cell(column);
end
v = column;
v(missing_values(v) == 1) = {stand_in};
end

function yes = is_level(v, text, value)
numeric = cellfun(@(c) isnumeric(c) || islogical(c), v);
yes = zeros(size(v));
yes(numeric) = cellfun(@double, v(numeric)) == value;
yes(~numeric) = cellfun(@(c) strcmp(c, text), v(~numeric));
end
"""


class _Matlab(Dialect):
    templates = Dialect.templates | {"multiply": "{0} .* {1}", "divide": "{0} ./ {1}"}

    def raw(self, index: int) -> str:
        return f"double(X(:, {index + 1}))"

    def filled(self, index: int, item: Input) -> str:
        return f"{'labels' if item.levels else 'numbers'}(X(:, {index + 1}), {_literal(item.fill)})"

    def is_missing(self, index: int) -> str:
        return f"missing_values(X(:, {index + 1}))"

    def is_level(self, value: str, item: Input, level: int) -> str:
        """A level such as 0.5 or True may be given as its text, or as a number or a logical."""
        text, as_number = item.levels[level], number(item.levels[level], ".")
        named = as_number is not None and item.place(label(as_number)) == level
        return f"is_level({value}, {_literal(text)}, {repr(as_number) if named else 'NaN'})"


def to_matlab(model: Model) -> str:
    steps, outputs = write_source(model, _Matlab())
    lines = [f"{name} = {text};" for name, text in steps]
    # An output that uses no input is one number, and must still fill its column.
    outputs = [f"{output} + zeros(size(X, 1), 1)" for output in outputs]
    lines.append(f"{'p' if model.classes else 'y'} = [{', '.join(outputs)}];")
    meaning = f"The columns of y are {', '.join(map(_literal, model.target_names))}."
    if model.classes:
        brackets = "{%s}" if isinstance(model.classes[0], str) else "[%s]"
        classes = brackets % "; ".join(map(_literal, model.classes))
        lines += [
            f"classes = {classes};",
            "[~, likeliest] = max(p, [], 2);",
            "y = classes(likeliest);",
        ]
        meaning = "y is the likeliest class, and p the probability of each."
    head = _HEAD.format(
        results="[y, p]" if model.classes else "y",
        inputs="\n".join(
            f"%   {i + 1}: {_literal(name)}" for i, name in enumerate(model.input_names)
        ),
        meaning=meaning,
        count=len(model.inputs),
    )
    return head + "\n".join(lines) + "\nend\n" + (_HELPERS if model.encoder else "")


def _literal(value: object) -> str:
    if not isinstance(value, str):
        return str(value).lower()
    text = "'" + value.replace("'", "''") + "'"
    joined = re.sub(r"[\x00-\x1f]", lambda match: f"', char({ord(match[0])}), '", text)
    return text if joined == text else f"[{joined}]"
