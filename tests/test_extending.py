"""The page on extending evonet, followed to the letter in a copy of the package."""

import re
import shutil

import pytest

from tests.samples import ROOT, run_python

SECTIONS = (ROOT / "docs/extending.md").read_text("utf-8").split("\n## ")[1:]


@pytest.mark.slow
@pytest.mark.parametrize("section", SECTIONS[:3], ids=lambda text: text.splitlines()[0])
def test_each_recipe_works(section, tmp_path):
    shutil.copytree(ROOT / "evonet", tmp_path / "evonet")
    *changes, trial = re.findall(r"```py\n(.*?)```", section, re.S)
    assert changes and "assert" in trial
    for change in changes:
        name, anchor = re.match(r"# (\S+?)(?:, below `(.*)`)?\n", change).groups()
        path = tmp_path / name
        if anchor:
            before, line, after = re.split(
                f"({re.escape(anchor)}.*\n)", path.read_text("utf-8"), maxsplit=1
            )
            change = before + line + change + after
        path.write_text(change, "utf-8")
    run_python("-c", trial, cwd=tmp_path, PYTHONPATH=str(tmp_path))
