"""Export to Python, C and MATLAB. Each language has a dialect, and a template for its file."""

import re
from typing import Any

import jinja2

from evonet.io.exporting.source import Dialect, write_source
from evonet.model import Model
from evonet.tables.encoder import Input
from evonet.tables.values import label, number


class Language(Dialect):
    file_template: str

    def program(self, model: Model) -> str:
        loader = jinja2.PackageLoader(__package__, "")
        environment = jinja2.Environment(
            loader=loader, trim_blocks=True, keep_trailing_newline=True
        )
        environment.filters["literal"] = self.literal
        steps, outputs = write_source(model, self)
        template = environment.get_template(self.file_template)
        return template.render(model=model, steps=steps, outputs=outputs)


class Python(Language):
    file_template = "python.jinja"
    templates = Dialect.templates | {
        "raw": "float({0})",
        "number": "float(filled({0}, {1}))",
        "category": "label(filled({0}, {1}))",
        "missing": "missing({0})",
        "level": "({0} == {1})",
    }

    def cell(self, index: int) -> str:
        return f"row[{index}]"

    def literal(self, value: Any) -> str:
        return repr(str(value) if isinstance(value, str) else value)  # NumPy's has a longer repr


class C(Language):
    file_template = "c.jinja"
    templates = Dialect.templates | {
        "abs": "fabs({0})",
        "max": "fmax({0}, {1})",
        "min": "fmin({0}, {1})",
        "number": "isnan({0}) ? {1} : {0}",
        "category": "isnan({0}) ? {1} : {0}",
        "missing": "(isnan({0}) != 0)",
        "level": "({0} == {1})",
    }

    def cell(self, index: int) -> str:
        return f"x[{index}]"

    def fill(self, item: Input) -> str:
        return repr(item.levels.index(str(item.fill)) if item.levels else item.fill)

    def level(self, item: Input, place: int) -> str:
        return str(place)

    def literal(self, value: Any) -> str:
        def escaped(character: str) -> str:
            if character.isprintable() and character not in '"\\?':  # "??/" is a backslash in C
                return character
            return "".join(f"\\{byte:03o}" for byte in character.encode())

        return '"' + "".join(map(escaped, str(value))) + '"'


class Matlab(Language):
    """Octave reads it too."""

    file_template = "matlab.jinja"
    templates = Dialect.templates | {
        "multiply": "{0} .* {1}",
        "divide": "{0} ./ {1}",
        "raw": "double({0})",
        "number": "numbers({0}, {1})",
        "category": "labels({0}, {1})",
        "missing": "missing_values({0})",
        "level": "is_level({0}, {1})",
    }

    def cell(self, index: int) -> str:
        return f"X(:, {index + 1})"

    def level(self, item: Input, place: int) -> str:
        """A level such as 0.5 or True may be given as its text, or as a number or a logical."""
        text, as_number = item.levels[place], number(item.levels[place], ".")
        named = as_number is not None and item.place(label(as_number)) == place
        return f"{self.literal(text)}, {repr(as_number) if named else 'NaN'}"

    def literal(self, value: Any) -> str:
        if not isinstance(value, str):
            return str(value).lower()
        text = "'" + value.replace("'", "''") + "'"
        joined = re.sub(r"[\x00-\x1f]", lambda match: f"', char({ord(match[0])}), '", text)
        return text if joined == text else f"[{joined}]"
