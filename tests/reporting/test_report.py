import re
from html.parser import HTMLParser

import numpy as np
import pytest

import evonet
from evonet.plotting import text
from tests.samples import AWKWARD, MODELS, fitted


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
    assert len(page.links) == 8 and all(link.startswith("data:image/png") for link in page.links)
    assert [path.name for path in tmp_path.iterdir()] == ["report.html"]


def test_names_stay_text_and_a_missing_font_gets_one_note(tmp_path, monkeypatch, recwarn):
    monkeypatch.setattr(text, "_cjk_font", lambda: None)
    page = Page(*fitted("awkward regressor"), tmp_path)
    assert "b" not in page.tags and set(AWKWARD) <= set(page.texts)
    assert page.texts.count(text.NO_FONT) == 1
    assert not [warning for warning in recwarn if "Glyph" in str(warning.message)]


def test_the_formula_on_the_page_gives_the_prediction(tmp_path):
    model, X, y = fitted("regressor")
    (formula,) = (part for part in Page(model, X, y, tmp_path).texts if re.match("u1 = ", part))
    names = {"tanh": np.tanh, "x1": X[:, 0], "x2": X[:, 1]}
    exec(formula, names)
    np.testing.assert_allclose(names["y1"], model.predict(X), atol=1e-9)
