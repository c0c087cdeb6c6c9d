"""The manual's examples run, its links lead somewhere, and its map of the package is true."""

import ast
import re

import pytest

from experiments.manual import run_examples
from tests.samples import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


@pytest.mark.slow
@pytest.mark.parametrize(
    "page", [page for page in PAGES if "```python" in page.read_text("utf-8")], ids=lambda p: p.name
)
def test_the_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert run_examples(page)


def test_every_link_leads_to_a_file():
    for page in PAGES:
        for target in re.findall(r"\]\(([^)#]+)[)#]", page.read_text("utf-8")):
            assert (page.parent / target).exists(), f"{page.name}: {target}"


def test_imports_run_one_way_in_the_order_that_the_architecture_gives():
    table = (ROOT / "docs/architecture.md").read_text("utf-8").split("## ")[0]
    order = re.findall(r"`(\w+)`", " ".join(re.findall(r"^\| (`.*?) \|", table, re.M)))
    for path in (ROOT / "evonet").rglob("*.py"):
        part = path.relative_to(ROOT / "evonet").parts[0].removesuffix(".py")
        for node in ast.walk(ast.parse(path.read_text("utf-8"))):
            inward = isinstance(node, ast.ImportFrom) and node.module.startswith("evonet.")
            if inward and not part.startswith("__"):
                assert order.index(node.module.split(".")[1]) <= order.index(part), path
