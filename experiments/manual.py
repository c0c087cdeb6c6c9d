"""The figures of the manual's pages, from the examples on those pages."""

import re
import shlex
import shutil
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

from evonet.cli import app
from experiments.setting import Setting

_DOCS = Path(__file__).parents[1] / "docs"
_EXAMPLE = re.compile(r"^```(python|sh)\n(.*?)^```", re.M | re.S)
_FOLDERS = {
    "tutorial.md": "resin",
    "designs.md": "coating",
    "forecasting.md": "demand",
}  # that each page's commands write to


def run_examples(page: Path) -> int:
    """Run a page's Python and its evonet commands, in the current folder; return how many."""
    examples, names = _EXAMPLE.findall(page.read_text("utf-8")), {"__name__": "__main__"}
    for language, code in examples:
        if language == "python":
            exec(code, names)
            continue
        for command in re.findall("^evonet (.*)", code, re.M):
            if status := app(shlex.split(command), standalone_mode=False):
                raise RuntimeError(f"evonet {command} ended with the status {status}.")
    return len(examples)


def run(setting: Setting) -> None:
    setting.out.mkdir(parents=True, exist_ok=True)
    for page, written in _FOLDERS.items():
        with TemporaryDirectory() as folder:
            with chdir(folder):
                run_examples(_DOCS / page)
            for name in re.findall(r"plots/(\w+\.png)", (_DOCS / page).read_text("utf-8")):
                made = Path(folder, written, name.removeprefix(page.replace(".md", "_")))
                print(f"Wrote {shutil.copy(made, setting.out / name)}")
