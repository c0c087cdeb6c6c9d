"""Users' text in a figure."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

from matplotlib import font_manager
from matplotlib.text import Text

_CJK = re.compile("[\u2e80-\u9fff\uac00-\ud7af\uff00-\uffef]")
_CJK_FONT = re.compile(
    "CJK|Source Han|WenQuanYi|YaHei|SimHei|SimSun|PingFang|Hiragino|Heiti|Arial Unicode|Sans SC"
)
_LONGEST = 32
NO_FONT = "Some names show as boxes in the figures: install a Chinese font, such as Noto Sans CJK."


def literal(text: object) -> str:
    """Text that matplotlib draws as it is, on one line, and short enough to leave room."""
    line = " ".join("".join(c if c.isprintable() else " " for c in str(text)).split())
    line = line if len(line) <= _LONGEST else line[: _LONGEST - 1] + "…"
    return line.replace("$", r"\$")


def use_fallback_fonts(figure: Any) -> None:
    for text in figure.findobj(Text):
        if _CJK.search(text.get_text()) and (font := _cjk_font()):
            text.set_fontfamily(list(dict.fromkeys([*text.get_fontfamily(), font])))


def lacks_font(texts: Iterable[object]) -> bool:
    return any(_CJK.search(str(text)) for text in texts) and _cjk_font() is None


@cache
def _cjk_font() -> str | None:
    manager = font_manager.fontManager
    if not any(_CJK_FONT.search(font.name) for font in manager.ttflist):
        # matplotlib's list is a cache, which misses a font installed since it was made.
        for path in font_manager.findSystemFonts():
            if _CJK_FONT.search(path):
                manager.addfont(path)
    names = sorted({font.name for font in manager.ttflist if _CJK_FONT.search(font.name)})
    return min(
        names, key=lambda name: ("Sans" not in name, "Mono" in name, "SC" not in name), default=None
    )
