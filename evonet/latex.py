"""Any text, so that every LaTeX engine sets it without further packages."""

import re
import unicodedata

_GREEK = (
    "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi o pi rho varsigma "
    "sigma tau upsilon phi chi psi omega A B Gamma Delta E Z H Theta I K Lambda M N Xi O Pi P "
    "Sigma T Upsilon Phi X Psi Omega"
)
_SIGNS = "leq geq neq approx infty surd partial rightarrow cdot Delta phi prime sum"
_LETTERS = "αβγδεζηθικλμνξοπρςστυφχψωΑΒΓΔΕΖΗΘΙΚΛΜΝΞΟΠΡΣΤΥΦΧΨΩ≤≥≠≈∞√∂→⋅∆ϕ′∑"
_COMMANDS = (
    {sign: "\\" + sign for sign in "#$%&_{}"}
    | {chr(code): " " for code in [*range(32), 127]}
    | {
        letter: name if len(name) == 1 else rf"\ensuremath{{\{name}}}"
        for letter, name in zip(_LETTERS, f"{_GREEK} {_SIGNS}".split(), strict=True)
    }
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": r"\ensuremath{-}",
        "°": r"\ensuremath{^\circ}",
    }
)
# What LaTeX's usual fonts have, once an accent is parted from its letter.
_SETTABLE = re.compile("[ -~ßæÆøØœŒłŁ±×÷·£€§‰–—‘’“”]|[A-Za-z][\u0300-\u0304\u0306-\u030c\u0327]")


def escaped(text: str) -> str:
    return "".join(map(_character, unicodedata.normalize("NFC", text)))


def _character(character: str) -> str:
    if character in _COMMANDS:
        return _COMMANDS[character]
    usual = character < "\u0180" or not character.isalpha()
    if usual and _SETTABLE.fullmatch(unicodedata.normalize("NFD", character)):
        return character
    if (plain := unicodedata.normalize("NFKC", character)) != character:  # such as ², ₂, µ and ℃
        form = unicodedata.decomposition(character)
        raised = {"<supe": r"\textsuperscript", "<sub>": r"\textsubscript"}.get(form[:5], "")
        return f"{raised}{{{escaped(plain)}}}"
    # XeTeX and LuaTeX can set the rest; pdfTeX would stop, so it gets the character's code.
    return rf"\ifdefined\Umathcode {character}\else [U+{ord(character):04X}]\fi{{}}"
