import re
from html.parser import HTMLParser

import pandas as pd
import pytest

import evonet
from evonet.plotting import text
from tests.samples import AWKWARD, MODELS, QUICK, fitted, smooth


class Page(HTMLParser):
    def __init__(self, model, X, y, folder):
        super().__init__()
        self.tags, self.links, self.texts = [], [], []
        self.feed(evonet.report(model, X, y, folder / "report.html").read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.mark.slow
@pytest.mark.parametrize("name", MODELS)
def test_every_kind_of_model_gets_one_self_contained_page(name, tmp_path):
    page = Page(*fitted(name), tmp_path)
    assert len(page.links) >= 6 and all(link.startswith("data:image/png") for link in page.links)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_names_stay_text_and_a_missing_font_gets_one_note(tmp_path, monkeypatch, recwarn):
    monkeypatch.setattr(text, "_cjk_font", lambda: None)
    page = Page(*fitted("awkward regressor"), tmp_path)
    assert "b" not in page.tags and set(AWKWARD) <= set(page.texts)
    assert page.texts.count(text.NO_FONT) == 1
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


def test_the_page_shows_the_formula_and_what_shorter_ones_would_score(tmp_path):
    model, X, y = fitted("regressor")
    texts = Page(model, X, y, tmp_path).texts
    assert evonet.export(model, "text") in texts
    limits = [int(text.split()[1]) for text in texts if re.fullmatch(r"--max-weights \d+", text)]
    assert len(limits) > 1 and max(limits) < model.n_weights_


def test_suspect_rows_are_named_by_the_tables_index(tmp_path):
    X, y = smooth(noise=0.1)
    X, y[17] = pd.DataFrame(X, range(1000, 1200), ["a", "b"]), 50
    texts = Page(evonet.EvoMLPRegressor(**QUICK).fit(X, y), X, y, tmp_path).texts
    assert any("in 1 row: row 1017. Every row was kept" in t and "--robust" in t for t in texts)
